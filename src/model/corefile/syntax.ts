// Reads a plugin's words against a table of what it takes. CoreDNS's plugins each read their own, a word at a time,
// and differ in what they do with words to spare. The table says which, because that decides whether a file loads.
import { isStockPlugin } from './catalog.js';
import { code, CorefileError, lineOf, nearest } from './diagnostic.js';
import { formatLine, isOnSameLine, type Token } from './tokens.js';
import type { Value } from './values.js';
import type { Lifetime, Release } from './version.js';

export interface LineSyntax extends Lifetime {
  /** A correct line, for messages. */
  readonly example: string;
  readonly required?: readonly Value[];
  readonly optional?: readonly Value[];
  /** Further words on the line: values of one kind, or the next option. Without this they are refused. */
  readonly more?: Value | 'options';
}

export interface PluginSyntax extends LineSyntax {
  /** What becomes of a second use in one server block. */
  readonly repeats: 'read' | 'refused' | 'ignored';
  /** Without these, the plugin does not look for a block. */
  readonly options?: Readonly<Record<string, LineSyntax>>;
  /** Takes a line of the block that starts with no option's name. */
  readonly otherLines?: LineSyntax;
}

export interface Line {
  readonly name: Token;
  readonly args: readonly Token[];
}

/** One use of a plugin. */
export interface Directive extends Line {
  readonly options: readonly Line[];
}

/** @throws CorefileError */
export function readDirectives(
  words: readonly [Token, ...Token[]],
  syntax: PluginSyntax,
  release: Release,
): Directive[] {
  const plugin = words[0].text;
  const cursor = new Cursor(words);
  const directives: Directive[] = [];
  for (let name = cursor.next(); name; name = cursor.next()) {
    try {
      if (directives[0] && syntax.repeats === 'refused') throw repeated(name, directives[0]);
      const { args } = readLine(name, cursor, syntax, release);
      directives.push({ name, args, options: syntax.options ? readBlock(plugin, cursor, syntax, release) : [] });
    } catch (error) {
      // Whatever a use leaves unread is taken for the start of another.
      throw error instanceof CorefileError && name.text !== plugin ? leftOver(name, plugin, syntax) : error;
    }
    if (syntax.repeats === 'ignored') break;
  }
  return directives;
}

function readBlock(plugin: string, cursor: Cursor, syntax: PluginSyntax, release: Release): Line[] {
  if (cursor.peekOnLine()?.text !== '{') return [];
  cursor.next();
  const { options = {} } = syntax;
  const names = Object.keys(options);
  const lines: Line[] = [];
  for (let name = cursor.next(); name && name.text !== '}'; name = cursor.next()) {
    const option = names.includes(name.text) ? options[name.text] : undefined;
    const line = option && release.has(option) ? option : syntax.otherLines;
    if (!line) throw option ? notInRelease(name, option, release) : unknownOption(name, plugin, options, lines.at(-1));
    lines.push(readLine(name, cursor, line, release));
  }
  return lines;
}

function readLine(name: Token, cursor: Cursor, syntax: LineSyntax, release: Release): Line {
  const { required = [], more } = syntax;
  const line = { name, args: cursor.takeArguments(more === 'options' ? required.length : Infinity) };
  checkLine(line, syntax, release);
  return line;
}

/** @throws CorefileError */
export function checkLine(line: Line, syntax: LineSyntax, release: Release): void {
  const { name, args } = line;
  const { required = [], optional = [], more, example } = syntax;
  if (args.length < required.length) {
    throw new CorefileError(
      name,
      `${code(formatLine([name, ...args]))} lacks an argument`,
      `Write it as in ${code(example)}.`,
    );
  }
  for (const [index, arg] of args.entries()) {
    const value = required[index] ?? optional[index - required.length] ?? more;
    if (value === undefined || value === 'options') throw surplus(line, index);
    if (!release.has(value)) throw notInRelease(arg, value, release);
    if (!value.accepts(arg.text, release)) throw wrongValue(line, arg, value, example, release);
  }
}

/** The line with one word replaced, as a fix. */
export function rewritten({ name, args }: Line, word: Token, replacement: string): string {
  return `Write ${code(formatLine([name, ...args].map((other) => (other === word ? replacement : other))))}.`;
}

/** The last line for an option, which is the one that counts. */
export function optionOf({ options }: Directive, name: string): Line | undefined {
  return options.findLast((option) => option.name.text === name);
}

export function optionsOf({ options }: Directive, name: string): Line[] {
  return options.filter((option) => option.name.text === name);
}

/** Whether a later release could give it a meaning as an argument. */
export function canBeKeyword(text: string): boolean {
  return /^[a-z][\w-]*$/i.test(text);
}

function wrongValue(line: Line, arg: Token, value: Value, example: string, release: Release): CorefileError {
  if (arg.text === '}') return braceAsArgument(line, arg);
  const mended = [arg.text.replace(/[;,]$/, ''), value.mend?.(arg.text)].find(
    (text) => text !== undefined && value.accepts(text, release),
  );
  const fix = mended === undefined ? `Write it as in ${code(example)}.` : rewritten(line, arg, mended);
  const message = `${code(line.name.text)} has ${code(arg.text)} where it needs ${value.what}`;
  return new CorefileError(
    arg,
    message,
    fix,
    canBeKeyword(arg.text) && mended?.toLowerCase() !== arg.text.toLowerCase(),
  );
}

function surplus(line: Line, index: number): CorefileError {
  const { name, args } = line;
  const brace = args.find(({ text }) => text === '}');
  if (brace) return braceAsArgument(line, brace);
  const message = `${code(name.text)} does not take ${code(formatLine(args.slice(index)))}`;
  const fix = `Write ${code(formatLine([name, ...args.slice(0, index)]))}.`;
  // Releases have added both keywords and amounts to the end of a line, as with `serve_stale`.
  const text = args[index]?.text ?? '';
  return new CorefileError(name, message, fix, canBeKeyword(text) || /^\d+[a-z%]*$/.test(text));
}

function braceAsArgument({ name }: Line, brace: Token): CorefileError {
  return new CorefileError(
    brace,
    `the \`}\` is read as an argument of ${code(name.text)}`,
    'Put it on a line of its own.',
  );
}

export function notInRelease(word: Token, { since, until }: Lifetime, release: Release): CorefileError {
  return since && !release.since(since)
    ? new CorefileError(word, `${code(word.text)} came with CoreDNS ${since}`, 'Remove it, or upgrade CoreDNS.')
    : new CorefileError(
        word,
        `${code(word.text)} was removed in CoreDNS ${until ?? release.version}`,
        'Remove the line.',
      );
}

function unknownOption(name: Token, plugin: string, options: Record<string, LineSyntax>, before?: Line): CorefileError {
  if (before && isOnSameLine(before.args.at(-1) ?? before.name, name)) {
    return surplus({ name: before.name, args: [...before.args, name] }, before.args.length);
  }
  const message = `${code(name.text)} is not an option of ${code(plugin)}`;
  if (isStockPlugin(name.text)) {
    const fix = `It is a plugin: close the block of ${code(plugin)} with \`}\` above this line, or move the line out of it.`;
    return new CorefileError(name, message, fix);
  }
  const meant = nearest(name.text, Object.keys(options));
  const fix = meant ? `Write ${code(meant)} in its place.` : 'Remove the line.';
  return new CorefileError(name, message, fix, /^[a-z][a-z0-9_]*$/.test(name.text));
}

function repeated(name: Token, first: Directive): CorefileError {
  return new CorefileError(
    name,
    `${code(name.text)} can be used only once in a server block, and ${lineOf(first.name, name)} has it too`,
    'Merge the two, or move one to a server block for another zone.',
  );
}

function leftOver(word: Token, plugin: string, { options, example }: PluginSyntax): CorefileError {
  if (word.text !== '{') {
    return new CorefileError(
      word,
      `${code(word.text)} is left over after ${code(plugin)}`,
      'Remove it, or give it its own line.',
    );
  }
  return options
    ? new CorefileError(
        word,
        `the block of ${code(plugin)} must open on the plugin's own line`,
        'Move the `{` to the end of that line.',
      )
    : new CorefileError(word, `${code(plugin)} takes no block`, `Write it as in ${code(example)}.`, true);
}

class Cursor {
  #at = 0;

  constructor(private readonly words: readonly Token[]) {}

  next(): Token | undefined {
    return this.words[this.#at++];
  }

  peekOnLine(): Token | undefined {
    const [last, next] = [this.words[this.#at - 1], this.words[this.#at]];
    return last && next && isOnSameLine(last, next) ? next : undefined;
  }

  /** The words up to the end of the line or to a `{`. A `}` is a word like any other. */
  takeArguments(most: number): Token[] {
    const args: Token[] = [];
    for (let next = this.peekOnLine(); next && next.text !== '{' && args.length < most; next = this.peekOnLine()) {
      args.push(next);
      this.#at++;
    }
    return args;
  }
}
