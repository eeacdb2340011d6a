import { mutations } from '../mutations/index.js';
import { loadPolicyFile } from '../policy/load.js';
import type { Policy } from '../policy/policy.js';
import type { KnownIds } from '../policy/schema.js';
import { documentedRules, resources } from './catalog.js';

export const knownIds: KnownIds = {
  rules: documentedRules.map(({ id }) => id),
  mutations: mutations.map(({ id }) => id),
  kinds: [...new Set(resources.map(({ id }) => id))],
};

/**
 * Reads a policy file against the registered rules and mutations. Without a file, gives the built-in policy.
 * `ruleset` overrides the file's.
 */
export async function loadPolicy(file: string | undefined, ruleset?: Policy['ruleset']): Promise<Policy> {
  const policy = await loadPolicyFile(file, knownIds);
  return ruleset === undefined ? policy : { ...policy, ruleset };
}
