import type { Change, Context } from '../model/context.js';
import { findExemption, scopeOf } from '../policy/exemptions.js';
import { isEnforcing, modeOf } from '../policy/modes.js';
import { rules as allRules } from '../rules/index.js';
import type { Rule } from '../rules/rule.js';
import { type Failure, type Finding, findingOf, type Skipped } from './finding.js';

export interface Validation {
  readonly findings: Finding[];
  /** The rules whose findings an exemption dropped, each with the exemption's reason. */
  readonly exempted: { readonly rule: string; readonly reason: string }[];
  readonly skipped: Skipped[];
  readonly failures: Failure[];
}

/** Runs every rule that matches the change, under the policy's modes and exemptions. */
export function validate(change: Change, context: Context, rules: readonly Rule[] = allRules): Validation {
  const result: Validation = { findings: [], exempted: [], skipped: [], failures: [] };
  const { view, policy, now } = context;
  for (const rule of rules) {
    if (!rule.matches[change.kind]?.includes(change.operation)) continue;
    const mode = modeOf(policy, rule.id, scopeOf(change.record));
    if (mode === 'off') continue;
    try {
      const needs = rule.needs(change, context);
      if (!needs.every((kind) => view.knows(kind))) {
        result.skipped.push({ id: rule.id, missing: needs.filter((kind) => !view.knows(kind)) });
      }
      const problems = rule.check(change, context);
      if (problems.length === 0) continue;
      const exemption = findExemption(policy, rule.id, change.record, change.user, now);
      if (exemption) result.exempted.push({ rule: rule.id, reason: exemption.reason });
      else for (const problem of problems) result.findings.push(findingOf(rule.id, mode, change.record, problem));
    } catch (error) {
      result.failures.push({ id: rule.id, error, failClosed: canRefuse(rule, change, context) });
    }
  }
  return result;
}

/** Whether an address rule is enforced on this change, so that it must not pass unjudged. */
export function failsClosed(change: Change, context: Context): boolean {
  return allRules.some(
    (rule) => rule.matches[change.kind]?.includes(change.operation) && canRefuse(rule, change, context),
  );
}

function canRefuse(rule: Rule, { record, user }: Change, { policy, now }: Context): boolean {
  return (
    rule.failClosed === true &&
    isEnforcing(modeOf(policy, rule.id, scopeOf(record))) &&
    !findExemption(policy, rule.id, record, user, now)
  );
}
