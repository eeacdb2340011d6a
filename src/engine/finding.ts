import type { ObjectRef } from '../meta/object.js';
import type { Mode } from '../policy/settings.js';
import type { Problem, Severity } from '../rules/rule.js';
import { messageOf } from '../text/error.js';

export type Action = 'deny' | 'warn' | 'audit';

export interface Finding extends ObjectRef {
  readonly rule: string;
  readonly action: Action;
  readonly severity: Severity;
  readonly field: string;
  /** The rule, the field, the harm and the fix. It quotes objects, so an output must escape it. */
  readonly message: string;
  readonly harm: string;
  readonly fix: string;
  readonly address?: string;
  /** Set even where the message hides it: keep it from tenants. */
  readonly other?: ObjectRef;
  readonly restsOn?: Problem['restsOn'];
}

export function findingOf(rule: string, mode: Exclude<Mode, 'off'>, object: ObjectRef, problem: Problem): Finding {
  const { advisory = false, ...details } = problem;
  const severity = advisory ? 'warning' : problem.severity;
  const denied = !advisory && (mode === 'strict' || (mode === 'enforce' && severity === 'error'));
  return {
    rule,
    action: denied ? 'deny' : mode === 'audit' ? 'audit' : 'warn',
    kind: object.kind,
    namespace: object.namespace,
    name: object.name,
    ...details,
    severity,
    message: `dnsguard: [${rule}] ${problem.field}: ${problem.harm} ${problem.fix}`,
  };
}

/** A rule or a mutation that threw. That is a bug, and its silence is no verdict. */
export interface Failure {
  readonly id: string;
  readonly error: unknown;
  /** The write must be refused if it came by the fail-closed path. */
  readonly failClosed: boolean;
}

export function bugIn({ id, error }: Failure): Error {
  return new Error(`${id} failed, which is a bug in dnsguard: ${messageOf(error)}`, { cause: error });
}

/** A rule or a mutation that ran without some of the state that it needs. */
export interface Skipped {
  readonly id: string;
  readonly missing: readonly string[];
}

/** Adds to `all`, which has one entry for each rule or mutation. */
export function mergeSkipped(all: Map<string, Skipped>, more: readonly Skipped[]): void {
  for (const { id, missing } of more)
    all.set(id, { id, missing: [...new Set([...(all.get(id)?.missing ?? []), ...missing])] });
}
