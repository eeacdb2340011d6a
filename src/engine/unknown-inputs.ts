// What follows for a rule that needs inputs which are unknown.
import type { Change, Context } from '../model/context.js';
import { withTrackedReads } from '../model/memoize.js';
import { namespaceFor } from '../policy/exemptions.js';
import { rulesetFor } from '../policy/modes.js';
import type { Resource } from '../resources/resource.js';
import type { Rule } from '../rules/rule.js';
import type { Skipped } from './finding.js';

/** What `run` gives, and the rule's required inputs that it read while they were unknown. */
export function trackingUnknowns<T>(rule: Rule, context: Context, run: (context: Context) => T): [T, Resource[]] {
  const unknown = rule.inputs.required.filter((input) => !context.cache.knows(input));
  // Nearly always every input is known, and there is nothing to track.
  if (unknown.length === 0) return [run(context), unknown];
  const tracked = withTrackedReads(context);
  const { read } = tracked.cache;
  // An address rule that reads at all stands on all its inputs together.
  return [run(tracked), unknown.filter((input) => (rule.failClosed ? read.size > 0 : read.has(input)))];
}

/** `unknown` are the resources that the rule lacked to judge a change or, without one, for an audit. */
export function skippedFor(
  rule: Rule,
  unknown: readonly Resource[],
  { cache, policy }: Context,
  change?: Change,
): Skipped | undefined {
  if (unknown.length === 0) return undefined;
  const reason = unknown.map((input) => cache.whyUnknown(input)).find((why) => why !== 'omitted') ?? 'omitted';
  const missing = [...unknown, ...rule.inputs.required.filter((input) => !cache.knows(input))].map(({ id }) => id);
  const ruleset = rulesetFor(policy, rule, change && namespaceFor(change.record));
  // Whatever the rule might have found there could not have been denied.
  const isBeyond = (change ? [change.resource] : unknown).every((one) => Math.max(rule.ruleset, one.ruleset) > ruleset);
  return { id: rule.id, missing: [...new Set(missing)], reason, ...(isBeyond && { beyondRuleset: true }) };
}

export const mayWarn = (skipped: Skipped | undefined): boolean => !skipped || skipped.reason === 'omitted';

/** The address rules fail closed. */
export const mayDeny = (rule: Rule, skipped: Skipped | undefined): boolean => !skipped || rule.failClosed === true;
