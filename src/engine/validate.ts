import { isOlder, type ObjectRecord } from '../meta/object.js';
import type { Change, Context } from '../model/context.js';
import { withTrackedReads } from '../model/memoize.js';
import { findExemption, namespaceFor } from '../policy/exemptions.js';
import { isEnforcing, modeOf, rulesetFor } from '../policy/modes.js';
import type { Mode } from '../policy/schema.js';
import type { Rule, Violation } from '../rules/rule.js';
import { SIZE_LIMIT } from '../rules/size-limit.js';
import { type Catalog, wholeCatalog } from './catalog.js';
import { type Failure, type Finding, findingOf, type Leniency, type Skipped } from './finding.js';
import { ratchetAgainst, repairFrom } from './ratchet.js';
import { shortfallOf } from './unknown-inputs.js';

export interface Validation {
  readonly findings: Finding[];
  /** The rules whose findings an exemption dropped, each with the exemption's reason. */
  readonly exempted: { readonly rule: string; readonly reason: string }[];
  readonly skipped: Skipped[];
  readonly failures: Failure[];
}

export interface ValidateOptions {
  /** The rules to run. By default, all. */
  readonly catalog?: Catalog;
  /** Whether a stored object comes before one that it conflicts with. By default only an audit asks, and goes by age. */
  readonly precedes?: (record: ObjectRecord, other: ObjectRecord) => boolean;
  /** No further write will follow, so what one could have mended is an error. */
  readonly isFinal?: boolean;
}

export const emptyValidation = (): Validation => ({ findings: [], exempted: [], skipped: [], failures: [] });

/** Runs every rule that matches the changes of one write, under the policy's ruleset, modes and exemptions. */
export function validate(changes: readonly Change[], context: Context, options: ValidateOptions = {}): Validation {
  const result = emptyValidation();
  for (const change of changes) {
    for (const rule of (options.catalog ?? wholeCatalog).rulesOn(change.resource)) {
      if (!matches(rule, change)) continue;
      // An object that no rule can read must not get past the address rules.
      const isForced =
        change.record.leftOut !== undefined && change.operation !== 'AUDIT' && failsClosed(change, context);
      const mode = isForced ? 'enforce' : modeOf(context.policy, rule.id, namespaceFor(change.record));
      if (mode === 'off') continue;
      try {
        evaluate({ rule, change, mode, isForced }, context, options, result);
      } catch (error) {
        result.failures.push({ id: rule.id, error, failClosed: canRefuse(rule, change, context) });
      }
    }
  }
  return result;
}

function matches(rule: Rule, { operation, record }: Change): boolean {
  const isReadable = record.leftOut === undefined || operation === 'DELETE' || rule.id === SIZE_LIMIT;
  return isReadable && rule.operations.includes(operation);
}

interface Evaluation {
  readonly rule: Rule;
  readonly change: Change;
  readonly mode: Exclude<Mode, 'off'>;
  readonly isForced: boolean;
}

function evaluate(evaluation: Evaluation, context: Context, options: ValidateOptions, result: Validation): void {
  const { rule, change, mode, isForced } = evaluation;
  const { cache, policy, now } = context;
  const { record, previous } = change;
  const { required } = rule.inputs;
  // Nearly always every input is known, and there is nothing to track.
  const tracked = required.every((input) => cache.knows(input)) ? undefined : withTrackedReads(context);
  const found = rule.check(change, tracked ?? context);
  if (found.length === 0 && !tracked) return;

  const ruleset = rulesetFor(policy, rule, namespaceFor(record));
  // An address rule that reads at all stands on all its inputs together.
  const read = required.filter((input) =>
    rule.failClosed ? tracked?.cache.read.size : tracked?.cache.read.has(input),
  );
  const { skipped, mayWarn, mayDeny } = shortfallOf(rule, read, cache, ruleset, change.resource);
  if (skipped) result.skipped.push(skipped);
  const violations = mayWarn ? blame(found, change, options) : [];
  if (violations.length === 0) return;

  const exemption = isForced ? undefined : findExemption(policy, rule.id, record, change.user, now);
  if (exemption) return void result.exempted.push({ rule: rule.id, reason: exemption.reason });

  const circumstances = { rule: rule.id, mode, object: record, isAudit: change.operation === 'AUDIT' };
  const isFinal = options.isFinal ?? circumstances.isAudit;
  // Once later writes are stored, the cluster no longer shows how things stood before this one.
  const becomesError = (violation: Violation): boolean => isFinal && violation.errorIfFinal === true;
  const ruleSays = (violation: Violation): boolean | undefined =>
    becomesError(violation) ? undefined : violation.preExisting;

  const isRatcheted = previous && violations.some((violation) => ruleSays(violation) === undefined);
  const before = isRatcheted
    ? rule.check({ ...change, operation: 'CREATE', record: previous, previous: undefined }, context)
    : [];
  const wasThere = ratchetAgainst(before);
  // An address is never the writer's own affair.
  const comesWithRepair = repairFrom(rule.failClosed ? [] : before, found, record.namespace);
  // Limits hold for every kind that the server is sent, since they keep it alive.
  const isLimit = rule.id === SIZE_LIMIT && change.resource.matchCondition !== false;
  const introduced = isLimit ? rule.ruleset : Math.max(rule.ruleset, change.resource.ruleset);
  const leniencyFor = (violation: Violation): Leniency | undefined => {
    if (violation.latent) return 'latent';
    if (ruleSays(violation) ?? wasThere(violation)) return 'pre-existing';
    if (violation.preExisting === undefined && !becomesError(violation) && comesWithRepair(violation)) return 'repair';
    if (!mayDeny) return 'unknown-input';
    return Math.max(introduced, violation.ruleset ?? 1) > ruleset ? 'ruleset' : undefined;
  };

  for (const violation of violations) {
    const settled: Violation = becomesError(violation) ? { ...violation, severity: 'error' } : violation;
    result.findings.push(findingOf(settled, leniencyFor(violation), circumstances));
  }
}

/** Where both objects of a conflict are stored, it is reported once: on the later one. */
function blame(
  found: readonly Violation[],
  { record, operation }: Change,
  options: ValidateOptions,
): readonly Violation[] {
  const precedes = options.precedes ?? (operation === 'AUDIT' ? isOlder : undefined);
  if (!precedes) return found;
  return found.flatMap((violation): Violation | [] => {
    const { conflictsWith, ifOlder } = violation;
    if (!conflictsWith || !precedes(record, conflictsWith)) return violation;
    return ifOlder && !violation.latent ? { ...violation, ...ifOlder, severity: 'warning', latent: true } : [];
  });
}

/** Whether an address rule is enforced on this change, so that it must not pass unjudged. */
export function failsClosed(change: Change, context: Context): boolean {
  return wholeCatalog
    .rulesOn(change.resource)
    .some((rule) => rule.operations.includes(change.operation) && canRefuse(rule, change, context));
}

function canRefuse(rule: Rule, { record, user }: Change, { policy, now }: Context): boolean {
  return (
    rule.failClosed === true &&
    isEnforcing(modeOf(policy, rule.id, namespaceFor(record))) &&
    !findExemption(policy, rule.id, record, user, now)
  );
}
