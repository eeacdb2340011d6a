import type { Piece } from '../manifest/piece.js';
import { VARIABLE } from '../manifest/variables.js';

export type Variables = ReadonlyMap<string, string>;

/**
 * Fills in the text before it is parsed, as envsubst and Flux do, so that `port: ${PORT}` becomes a number. A variable
 * that was not given stays even if it has a default, since whatever applies the manifest may well set it.
 */
export function substitute(piece: Piece, variables: Variables): Piece {
  if (variables.size === 0) return piece;
  const text = piece.text.replace(VARIABLE, (written, name: string, operation: string | undefined) => {
    const value = variables.get(name);
    if (value === undefined || operation === undefined) return value ?? written;
    const [, ifEmpty, fallback] = /^(:?)[-=](.*)/.exec(operation) ?? [];
    if (fallback === undefined) return written;
    return ifEmpty && value === '' ? fallback : value;
  });
  return { ...piece, text };
}
