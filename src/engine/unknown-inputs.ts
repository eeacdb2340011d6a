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

/**
 * `needed` are the required inputs that the rule read to judge a `subject`. Without a subject, they are the kinds that
 * an audit would judge. `ruleset` is the one that the rule runs under.
 */
export function shortfallOf(
  rule: Rule,
  needed: Iterable<Resource>,
  cache: Cache,
  ruleset: Ruleset,
  subject?: Resource,
): Shortfall {
  const isUnknown = (input: Resource): boolean => !cache.knows(input);
  const unknown = [...needed].filter(isUnknown);
  if (unknown.length === 0) return NONE;

  const reason = unknown.map((input) => cache.whyUnknown(input)).find((why) => why !== 'omitted') ?? 'omitted';
  const missing = new Set([...unknown, ...rule.inputs.required.filter(isUnknown)].map(({ id }) => id));
  // Whatever the rule might have found there could not have been denied.
  const isBeyond = (subject ? [subject] : unknown).every((one) => Math.max(rule.ruleset, one.ruleset) > ruleset);
  return {
    skipped: { id: rule.id, missing: [...missing], reason, ...(isBeyond && { beyondRuleset: true }) },
    mayWarn: reason === 'omitted',
    // The address rules fail closed.
    mayDeny: rule.failClosed === true,
  };
}
