import { ManifestError, type Position, type SourcePosition } from './error.js';
import { describeSize, LIMITS } from './limits.js';

/**
 * Text that parses on its own. A List is cut into a head, its items and a tail, so that it is never held whole.
 * A YAML item keeps its dash, and so parses as a sequence of one.
 */
export interface Piece {
  role: 'document' | 'list-head' | 'list-item' | 'list-tail';
  syntax: 'json' | 'yaml';
  text: string;
  start: SourcePosition;
  /** Shared by the pieces of a YAML document, since one item may refer to an anchor in another. */
  anchors?: object;
}

export function newAnchors(): object {
  return Object.create(null) as object;
}

/** Cuts a stream of text into pieces. */
export interface Splitter {
  write(text: string): Iterable<Piece>;
  end(): Iterable<Piece>;
}

/** Where an offset into a text lies in its file. */
export function positionAt(start: Position, text: string, offset: number): Position {
  let line = start.line;
  let lineStart = 1 - start.column;
  for (let end = text.indexOf('\n'); end !== -1 && end < offset; end = text.indexOf('\n', end + 1)) {
    line++;
    lineStart = end + 1;
  }
  return { line, column: offset - lineStart + 1 };
}

export function requireDocumentLength(start: SourcePosition, length: number): void {
  if (length <= LIMITS.documentLength) return;
  throw ManifestError.at(start, `larger than the limit of ${describeSize(LIMITS.documentLength)} for one object`);
}

export const TOO_DEEP = `nested deeper than the limit of ${LIMITS.depth} levels`;
