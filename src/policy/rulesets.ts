/** Ruleset 1 is what the first release denied. Whatever can deny more belongs to a later one. */
export const RULESETS = [1, 2, 3] as const;
export type Ruleset = (typeof RULESETS)[number];

export const LATEST_RULESET: Ruleset = 3;

export function pinnedRuleset({ ruleset }: { readonly ruleset: Ruleset | 'latest' }): Ruleset {
  return ruleset === 'latest' ? LATEST_RULESET : ruleset;
}
