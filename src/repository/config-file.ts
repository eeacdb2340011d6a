import { readFile } from 'node:fs/promises';
import * as v from 'valibot';
import { asManifestError, ManifestError } from '../manifest/error.js';
import { PieceParser } from '../manifest/parse.js';
import type { Piece } from '../manifest/piece.js';
import { Source } from '../manifest/source.js';
import { decodeWhole } from '../text/files.js';

export const optionalText = v.nullish(v.string());
export const listOf = <Item extends v.GenericSchema>(
  item: Item,
): v.NullishSchema<v.ArraySchema<Item, undefined>, readonly []> => v.nullish(v.array(item), []);

export async function readTextFile(file: string): Promise<string> {
  const bytes = await readFile(file).catch((error: unknown) => {
    throw asManifestError(file, error);
  });
  return decodeWhole(bytes);
}

/** Reads a file of one YAML document, such as Chart.yaml. Throws a ManifestError that points at what is wrong. */
export async function readConfigFile<Schema extends v.GenericSchema>(
  file: string,
  schema: Schema,
): Promise<v.InferOutput<Schema>> {
  const text = await readTextFile(file);
  const piece: Piece = { role: 'document', syntax: 'yaml', text, start: { file, line: 1, column: 1 } };
  const result = v.safeParse(schema, new PieceParser().parse(piece) ?? {});
  if (result.success) return result.output;
  const [issue] = result.issues;
  const field = v.getDotPath(issue) ?? '';
  const expected = issue.type === 'array' ? 'a list' : issue.type === 'string' ? 'a string' : 'a mapping';
  throw ManifestError.at(Source.of(piece).locate(field), `${field || 'the document'} must be ${expected}`);
}
