import { posix } from 'node:path';
import type { Container } from './container.js';
import { code, CorefileError, MissingFileError } from './diagnostic.js';
import type { Token } from './tokens.js';

export interface ImportedFile {
  readonly path: string;
  /** Undefined if the file, or which files there are, can't be told. */
  readonly text: string | undefined;
}

/** A relative pattern starts from the directory of the file that has the import. */
export function importPath(pattern: Token): string {
  return posix.resolve('/', posix.dirname(pattern.file), pattern.text);
}

/** The files that `import PATTERN` reads, in order. */
export function importedFiles(pattern: Token, container: Container): ImportedFile[] {
  const path = importPath(pattern);
  const refuse = (message: string, fix: string): never => {
    throw new CorefileError(pattern, message, fix);
  };
  const count = (character: string): number => path.split(character).length - 1;
  if (count('*') > 1 || count('?') > 1 || count('[') > 0) {
    refuse(
      `${code(pattern.text)} has more than the one \`*\` that an import may have`,
      'Use one import for each directory.',
    );
  }
  const paths = /[*?]/.test(path) ? expand(path, container) : [path];
  if (!paths) return [{ path, text: undefined }];

  return paths.map((match) => {
    const entry = container.read(match);
    if (entry === 'missing') {
      throw new MissingFileError(
        pattern,
        `${pattern.text.includes('/') ? '' : `no snippet ${code(pattern.text)} stands above this line, and `}the DNS pods have no file ${code(match)}`,
        `Add it, or write ${code(`import ${pattern.text}*`)}, which may match nothing.`,
        match,
      );
    }
    if (entry === 'directory') {
      return refuse(
        `${code(pattern.text)} matches the directory ${code(match)}, which can't be imported`,
        `Match only files, as in ${code(`import ${posix.join(match === path ? match : posix.dirname(match), '*.server')}`)}.`,
      );
    }
    return { path: match, text: entry === 'unknown' ? undefined : entry.text };
  });
}

function expand(pattern: string, container: Container): string[] | undefined {
  const { dir, base } = posix.parse(pattern);
  if (/[*?]/.test(dir) || base.includes('\\')) return undefined;
  return container
    .list(dir)
    ?.filter((name) => matches(base, name))
    .sort()
    .map((name) => posix.join(dir, name));
}

function matches(pattern: string, name: string): boolean {
  const fits = (part: string, text: string): boolean =>
    part.length === text.length && part.split('').every((character, i) => character === '?' || character === text[i]);
  const [head = '', tail] = pattern.split('*');
  if (tail === undefined) return fits(head, name);
  const tailStart = name.length - tail.length;
  return tailStart >= head.length && fits(head, name.slice(0, head.length)) && fits(tail, name.slice(tailStart));
}
