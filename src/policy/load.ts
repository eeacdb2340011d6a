import { createReadStream } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { buildPolicy, type Policy } from './policy.js';
import type { KnownIds } from './schema.js';

/** What a ConfigMap can hold. */
const MAX_BYTES = 1024 * 1024;

/** Reads a policy file, or gives the built-in policy. Its errors name the file and the cause. */
export async function loadPolicyFile(file: string | undefined, ids: KnownIds): Promise<Policy> {
  if (file === undefined) return buildPolicy();
  const bytes = await buffer(createReadStream(file, { end: MAX_BYTES })).catch((error: unknown) => {
    throw new Error(`${file}: cannot read the policy: ${error instanceof Error ? error.message : String(error)}`);
  });
  if (bytes.length > MAX_BYTES) throw new Error(`${file}: a policy may be at most 1 MiB`);
  // Imported late: the schema validator is slow to load, and the built-in policy needs none.
  const { parsePolicy } = await import('./parse.js');
  return parsePolicy(decode(bytes), file, ids);
}

function decode(bytes: Buffer): string {
  const mark = bytes.subarray(0, 2).toString('hex');
  const encoding = mark === 'fffe' ? 'utf-16le' : mark === 'feff' ? 'utf-16be' : 'utf-8';
  return new TextDecoder(encoding).decode(bytes).replace(/\r\n?/g, '\n');
}
