import { mutations } from '../mutations/index.js';
import { loadPolicyFile } from '../policy/load.js';
import type { Policy } from '../policy/policy.js';
import type { KnownIds } from '../policy/schema.js';
import { rules } from '../rules/index.js';

export const knownIds: KnownIds = { rules: rules.map(({ id }) => id), mutations: mutations.map(({ id }) => id) };

/** Reads a policy file against the registered rules and mutations. Without a file, gives the built-in policy. */
export function loadPolicy(file: string | undefined): Promise<Policy> {
  return loadPolicyFile(file, knownIds);
}
