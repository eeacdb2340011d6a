import type { Cache } from '../cache/cache.js';
import type { Ruleset } from '../policy/rulesets.js';
import type { Resource } from '../resources/resource.js';
import type { Rule } from '../rules/rule.js';
import type { Skipped } from './finding.js';

/** What follows for a rule that needed inputs which are unknown. */
export interface Shortfall {
  /** Undefined where there is nothing to report. */
  readonly skipped: Skipped | undefined;
  readonly mayWarn: boolean;
  readonly mayDeny: boolean;
}

const NONE: Shortfall = { skipped: undefined, mayWarn: true, mayDeny: true };

/** `needed` are the required inputs that the rule read, and `ruleset` is the one that it runs under. */
export function shortfallOf(
  rule: Rule,
  needed: Iterable<Resource>,
  cache: Cache,
  ruleset: Ruleset,
  subject?: Resource,
): Shortfall {
  const introduced = Math.max(rule.ruleset, subject?.ruleset ?? 1);
  const isBeyond = (input: Resource): boolean => Math.max(introduced, input.ruleset) > ruleset;
  // Files that were written for an earlier ruleset are as complete as they ever were.
  const counts = (input: Resource): boolean => {
    const reason = cache.whyUnknown(input);
    return reason !== undefined && !(reason === 'omitted' && isBeyond(input));
  };
  const unknown = [...needed].filter(counts);
  if (unknown.length === 0) return NONE;

  const unreadable = unknown.filter((input) => cache.whyUnknown(input) !== 'omitted');
  const missing = new Set([...unknown, ...rule.inputs.required.filter(counts)].map(({ id }) => id));
  const reason = (unreadable[0] && cache.whyUnknown(unreadable[0])) ?? 'omitted';
  return {
    skipped: { id: rule.id, missing: [...missing], reason, ...(unknown.every(isBeyond) && { beyondRuleset: true }) },
    // An old rule goes on warning without an input that only a later ruleset gave it.
    mayWarn: unreadable.every((input) => introduced <= ruleset && input.ruleset > ruleset),
    // The address rules fail closed.
    mayDeny: rule.failClosed === true,
  };
}
