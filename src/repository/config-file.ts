import { readFile } from 'node:fs/promises';
import { asManifestError, ManifestError } from '../manifest/error.js';
import { PieceParser } from '../manifest/parse.js';
import type { Piece } from '../manifest/piece.js';
import { Source } from '../manifest/source.js';
import { describeType, list, nullable, read, type Schema, typeOf } from '../meta/schema.js';
import { decodeWhole } from '../text/files.js';

/** Empty where the file leaves it out. */
export const listOf = <T>(item: Schema<T>): Schema<readonly T[]> => ({ ...nullable(list(item)), default: [] });

export async function readTextFile(file: string): Promise<string> {
  const bytes = await readFile(file).catch((error: unknown) => {
    throw asManifestError(file, error);
  });
  return decodeWhole(bytes);
}

export function yamlDocument(file: string, text: string): Piece {
  return { role: 'document', syntax: 'yaml', text, start: { file, line: 1, column: 1 } };
}

/** Reads a file of one YAML document, such as Chart.yaml. Throws a ManifestError that points at what is wrong. */
export async function readConfigFile<T>(file: string, schema: Schema<T>): Promise<T> {
  const piece = yamlDocument(file, await readTextFile(file));
  return read(new PieceParser().parse(piece) ?? {}, schema, ({ path, keyword, params }) => {
    const problem = keyword === 'required' ? 'is missing' : `must be ${describeType(typeOf(params))}`;
    return ManifestError.at(Source.of(piece).locate(path), `${path.join('.') || 'the document'} ${problem}`);
  });
}
