import type { Operation } from 'fast-json-patch';
import type { Finding, Skipped } from '../engine/finding.js';
import type { Result } from '../telemetry/metrics.js';

/** What dnsguard was unable to do for a write. */
export interface EvaluationError {
  readonly cause:
    | 'stale-view'
    | 'fresh-read'
    | 'reservation'
    | 'reservation-limit'
    | 'internal-error'
    | 'invalid-object'
    | 'quarantine'
    | 'late'
    | 'too-many-reviews'
    | 'worker-down'
    | 'left-out';
  /** For the writer, in whole sentences. */
  readonly message: string;
  /** Whether the write is refused for it. Otherwise it gets a warning. */
  readonly refuses: boolean;
  /** For the log alone. */
  readonly error?: unknown;
}

/** All that came of one review. */
export interface Outcome<F = Pick<Finding, 'rule' | 'action' | 'message' | 'other'>> {
  readonly findings: readonly F[];
  readonly exempted: readonly { readonly rule: string; readonly reason: string }[];
  /** The rules that an input which is forbidden or stale kept from judging. */
  readonly skipped: readonly Skipped[];
  readonly errors: readonly EvaluationError[];
  readonly patch: readonly Operation[];
  /** The mutations behind the patch, and what they have to tell the writer. */
  readonly applied: readonly string[];
  readonly warnings: readonly string[];
}

/** Nothing to say. Most reviews end with this very object, and the code that reports them looks for it. */
export const CLEAN: Outcome = {
  findings: [],
  exempted: [],
  skipped: [],
  errors: [],
  patch: [],
  applied: [],
  warnings: [],
};

/** What several parts make of one review. No two parts mutate one kind, so their patches can't conflict. */
export function merged(outcomes: readonly Outcome[]): Outcome {
  const [first = CLEAN, ...others] = outcomes.filter((one) => one !== CLEAN);
  return others.reduce(
    (a, b) => ({
      findings: [...a.findings, ...b.findings],
      exempted: [...a.exempted, ...b.exempted],
      skipped: [...a.skipped, ...b.skipped],
      errors: [...a.errors, ...b.errors],
      patch: [...a.patch, ...b.patch],
      applied: [...a.applied, ...b.applied],
      warnings: [...a.warnings, ...b.warnings],
    }),
    first,
  );
}

export function resultOf({ findings, errors }: Outcome): Result {
  if (findings.some((finding) => finding.action === 'deny')) return 'denied';
  if (errors.length === 0) return 'allowed';
  return errors.some((one) => one.refuses) ? 'refused' : 'unjudged';
}
