import type { Place } from './diagnostic.js';

export interface Token extends Place {
  readonly text: string;
  /** Later than `line` if the token is quoted and has line breaks. */
  readonly lastLine: number;

  /** It names an environment variable whose value is not known. */
  readonly isUnknown?: boolean;
}

// What Go takes for white space, which includes the no-break spaces that come with text copied from a web page.
const SPACE = /[\t-\r \x85\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000]/;
const PLAIN_RUN = /[!$-~]+/y;

/**
 * Splits a file into words as CoreDNS does. A brace is a word like any other, so it needs space around it. A quote
 * counts only at the start of a word, and `#` starts a comment even inside one.
 */
export function* tokenize(source: string, file: string): Generator<Token> {
  let line = 1;
  let word = '';
  let inComment = false;
  for (let at = source.startsWith('\ufeff') ? 1 : 0; at < source.length; at++) {
    const character = source.charAt(at);
    if (character === '\r') continue;
    if (SPACE.test(character)) {
      if (word !== '') yield { text: word, file, line, lastLine: line };
      word = '';
      if (character === '\n') [line, inComment] = [line + 1, false];
    } else if (inComment || character === '#') {
      inComment = true;
    } else if (character === '"' && word === '') {
      const end = closingQuote(source, at);
      const text = source.slice(at + 1, end).replace(/\\[^]/g, (pair) => (pair === '\\"' ? '"' : pair));
      const lastLine = line + text.split('\n').length - 1;
      if (text !== '' || end < source.length) yield { text, file, line, lastLine };
      [at, line] = [end, lastLine];
    } else {
      PLAIN_RUN.lastIndex = at;
      const end = PLAIN_RUN.test(source) ? PLAIN_RUN.lastIndex : at + 1;
      word += source.slice(at, end);
      at = end - 1;
    }
  }
  if (word !== '') yield { text: word, file, line, lastLine: line };
}

/** A quote that is never closed runs to the end of the file. */
function closingQuote(source: string, opening: number): number {
  let at = opening + 1;
  while (at < source.length && source[at] !== '"') at += source[at] === '\\' ? 2 : 1;
  return Math.min(at, source.length);
}

export function isOnSameLine(first: Token, second: Token): boolean {
  return first.file === second.file && first.lastLine === second.line;
}

/** Words as a line of a Corefile. */
export function formatLine(words: readonly (Token | string)[]): string {
  const format = (text: string): string => (/^$|[\s#]/.test(text) ? `"${text.replaceAll('"', '\\"')}"` : text);
  return words.map((word) => (typeof word === 'string' ? word : format(word.written ?? word.text))).join(' ');
}

export function textsOf(tokens: readonly Token[]): string[] {
  return tokens.map(({ text }) => text);
}
