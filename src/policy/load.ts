import { decodeWhole, readSmallFile } from '../text/files.js';
import { buildPolicy, type Policy } from './policy.js';
import type { KnownIds } from './schema.js';

/** Reads a policy file, or gives the built-in policy. Its errors name the file and the cause. */
export async function loadPolicyFile(file: string | undefined, ids: KnownIds): Promise<Policy> {
  if (file === undefined) return buildPolicy();
  const text = decodeWhole(await readSmallFile(file, 'policy'));
  // Imported late: the YAML library that keeps positions is slow to load, and the built-in policy needs none.
  const { parsePolicy } = await import('./parse.js');
  return parsePolicy(text, file, ids);
}
