import { posix } from 'node:path';
import type { Container, FileEntry } from '../container.js';
import { code, CorefileError, MissingFileError } from '../diagnostic.js';
import type { Pattern, Patterns } from '../patterns.js';
import { type Directive, type LineSyntax, optionOf, type PluginSyntax } from '../syntax.js';
import { textsOf, type Token } from '../tokens.js';
import { word } from '../values.js';
import type { Release } from '../version.js';
import { ROOT, zonesOf } from '../zones.js';

/** What a plugin knows as it reads its lines. */
export interface Setup {
  readonly release: Release;
  readonly container: Container;
  readonly patterns: Patterns;
  /** The zones of the server block. */
  readonly zones: readonly string[];
  /** What the `root` plugin names. */
  readonly root: string | undefined;
}

export interface Plugin<Loaded extends object = object> {
  syntax(release: Release): PluginSyntax;
  /**
   * Checks what the table can't say. Returns its settings and, if it answers, refuses or changes queries, its `serve`.
   * @throws CorefileError
   */
  setUp?(directives: readonly [Directive, ...Directive[]], setup: Setup): Loaded;
}

/** A plugin that names no zones has those of its server block. */
export function zonesOrBlock(args: readonly Token[], { zones, release }: Setup): readonly string[] {
  return args.length > 0 ? zonesOf(textsOf(args), release) : zones;
}

export const FALLTHROUGH: LineSyntax = { example: 'fallthrough', more: word };

/** The zones in which a name that the plugin lacks goes on to the next plugin. */
export function fallthroughOf(directive: Directive): string[] {
  const line = optionOf(directive, 'fallthrough');
  if (!line) return [];
  return line.args.length === 0 ? [ROOT] : zonesOf(textsOf(line.args));
}

/** A relative path starts from `root`, if the block has one. */
export function pathOf({ text }: Token, { root }: Setup): string {
  return root === undefined || posix.isAbsolute(text) ? text : posix.join(root, text);
}

export function fileAt(path: Token, setup: Setup): FileEntry {
  return setup.container.read(pathOf(path, setup));
}

export function requireFile(path: Token, setup: Setup): void {
  if (fileAt(path, setup) !== 'missing') return;
  const message = `the DNS pods have no file ${code(path.text)}`;
  throw new MissingFileError(path, message, 'Correct the path, or mount the file.', pathOf(path, setup));
}

/** A file that a plugin does without. */
export interface MissingFile {
  readonly written: Token;
  readonly path: string;
}

const LONGEST_PATTERN = 10_000;

export function compile(source: Token, { patterns, release }: Setup): Pattern {
  const isTooLong = source.text.length > LONGEST_PATTERN && release.since('1.14.0');
  const pattern = isTooLong ? `more than ${LONGEST_PATTERN} characters` : patterns.compile(source.text);
  if (typeof pattern !== 'string') return pattern;
  const fix = source.text.startsWith('*.')
    ? `Write ${code(`(.*)${source.text.slice(1).replaceAll('.', '\\.')}`)} in its place.`
    : 'Write it in RE2 syntax, which has no look-ahead, look-behind or back-references.';
  throw new CorefileError(source, `${code(source.text)} is not a regular expression (${pattern})`, fix);
}
