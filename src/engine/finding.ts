import type { Unknown } from '../cache/cache.js';
import { type ObjectRef, refOf } from '../meta/object.js';
import type { Mode } from '../policy/schema.js';
import type { Severity, Violation } from '../rules/rule.js';
import { messageOf } from '../text/error.js';

export type Action = 'deny' | 'warn' | 'audit';

/** A violation, with what the policy makes of it. */
export interface Finding
  extends ObjectRef, Pick<Violation, 'key' | 'field' | 'fieldLine' | 'fix' | 'address' | 'restsOn' | 'errorIfFinal'> {
  readonly rule: string;
  readonly action: Action;
  readonly severity: Severity;
  /** The rule, the field, the description and the fix. It quotes objects, so an output must escape it. */
  readonly message: string;
  readonly description: string;
  /** Set even where the message hides it: keep it from tenants. */
  readonly other?: ObjectRef;
  /** The rule calls it a new error, even if the ruleset or an unknown input makes a warning of it. */
  readonly isNewError: boolean;
  /** The pinned ruleset is all that keeps it from being an error or a denial. */
  readonly beyondRuleset: boolean;
}

/** Why a violation is at most a warning, in every mode. */
export type Leniency = 'latent' | 'pre-existing' | 'repair' | 'unknown-input' | 'ruleset';

export interface Circumstances {
  readonly rule: string;
  readonly mode: Exclude<Mode, 'off'>;
  readonly object: ObjectRef;
  readonly isAudit: boolean;
}

export function findingOf(violation: Violation, leniency: Leniency | undefined, circumstances: Circumstances): Finding {
  const { rule, mode, object, isAudit } = circumstances;
  const { key, field, fieldLine, fix, address, restsOn, errorIfFinal } = violation;
  const isError = violation.severity === 'error';
  const wouldDeny = mode === 'strict' || (mode === 'enforce' && isError);
  const beyondRuleset = leniency === 'ruleset' && (isAudit ? isError : wouldDeny);

  let description = violation.message;
  if (leniency === 'pre-existing')
    description += violation.preExisting ? ' This change makes it no worse.' : ' It was there before this update.';
  if (beyondRuleset)
    description += isAudit ? ' With ruleset latest, this is an error.' : ' Ruleset latest would deny this.';
  const other = violation.other ?? violation.conflictsWith;
  return {
    rule,
    action: wouldDeny && !leniency ? 'deny' : mode === 'audit' ? 'audit' : 'warn',
    severity: leniency ? 'warning' : violation.severity,
    kind: object.kind,
    namespace: object.namespace,
    name: object.name,
    key,
    field,
    fieldLine,
    description,
    fix,
    address,
    restsOn,
    errorIfFinal,
    beyondRuleset,
    other: other && refOf(other),
    isNewError: isError && leniency !== 'latent' && leniency !== 'pre-existing',
    message: `dnsguard: [${rule}] ${field}: ${description} ${fix}`,
  };
}

export const isDenial = ({ action }: Finding): boolean => action === 'deny';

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

/** A rule or a mutation that needed inputs which are unknown. */
export interface Skipped {
  readonly id: string;
  readonly missing: readonly string[];
  readonly reason: Unknown;
  /** Only a later ruleset than the pinned one needs them, so the run still counts as complete. */
  readonly beyondRuleset?: true;
}

/** Adds to `all`, which has one entry for each rule or mutation. */
export function mergeSkipped(all: Map<string, Skipped>, more: readonly Skipped[]): void {
  for (const skip of more) {
    const known = all.get(skip.id) ?? skip;
    const missing = [...new Set([...known.missing, ...skip.missing])];
    all.set(skip.id, { ...(known.beyondRuleset ? skip : known), missing });
  }
}
