import { mutations } from '../mutations/index.js';
import type { Policy } from '../policy/policy.js';
import type { KnownIds } from '../policy/schema.js';
import { decodeWhole, readSmallFile } from '../text/files.js';
import { documentedRules, resources } from './catalog.js';

export const knownIds: KnownIds = {
  rules: documentedRules.map(({ id }) => id),
  mutations: mutations.map(({ id }) => id),
  kinds: [...new Set(resources.map(({ id }) => id))],
};

/** Reads a policy file against the registered rules and mutations. Its errors name the file and the cause. */
export async function loadPolicy(file: string): Promise<Policy> {
  const text = decodeWhole(await readSmallFile(file, 'policy'));
  // Imported late: the YAML library that keeps positions is slow to load, and the built-in policy needs none.
  const { parsePolicy } = await import('../policy/parse.js');
  return parsePolicy(text, file, knownIds);
}
