import { createReadStream } from 'node:fs';
import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { decodeText, tooLarge, type Bytes } from './decode.js';
import { asManifestError, ManifestError } from './error.js';
import { LIMITS } from './limits.js';
import { ObjectReader, type ReadResult } from './objects.js';
import { splitInput } from './split.js';

const STANDARD_INPUT = '<stdin>';
const MANIFEST_NAME = /\.(json|ya?ml)$/i;

/** Reads the objects of one input, in order. What is broken is yielded as an error, and reading goes on if it can. */
export async function* readBytes(file: string, bytes: Bytes): AsyncGenerator<ReadResult> {
  const objects = new ObjectReader();
  try {
    for await (const piece of splitInput(file, decodeText(file, bytes))) yield* objects.read(piece);
  } catch (error) {
    yield asManifestError(file, error);
  }
}

/** Hidden entries, such as .github, hold YAML that is not for Kubernetes. Links to folders are not followed. */
async function findManifests(folder: string): Promise<string[]> {
  const files: string[] = [];
  const entries = await readdir(folder, { withFileTypes: true });
  for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
    if (entry.name.startsWith('.')) continue;
    if (entry.isDirectory()) files.push(...(await findManifests(join(folder, entry.name))));
    else if (MANIFEST_NAME.test(entry.name)) files.push(join(folder, entry.name));
  }
  return files;
}

async function* fileBytes(file: string): AsyncGenerator<Uint8Array> {
  if ((await stat(file)).size > LIMITS.inputBytes) throw tooLarge(file);
  yield* createReadStream(file) as AsyncIterable<Uint8Array>;
}

async function* readPath(path: string): AsyncGenerator<ReadResult> {
  let files: string[];
  try {
    files = (await stat(path)).isDirectory() ? await findManifests(path) : [path];
  } catch (error) {
    yield asManifestError(path, error);
    return;
  }
  if (files.length === 0) yield new ManifestError(path, 'the folder has no .yaml, .yml or .json file');
  for (const file of files) yield* readBytes(file, fileBytes(file));
}

/** Reads files, folders and `-` for standard input, as `kubectl apply --recursive --filename` does. */
export async function* readManifests(paths: readonly string[]): AsyncGenerator<ReadResult> {
  for (const path of paths) yield* path === '-' ? readBytes(STANDARD_INPUT, process.stdin) : readPath(path);
}
