// What the writer is told when dnsguard itself falls short.
import type { Failure, Skipped } from '../engine/finding.js';
import { CapacityError } from '../kube/reservations/index.js';
import { SchemaError } from '../meta/schema.js';
import { CLEAN, type EvaluationError, type Outcome } from './outcome.js';

export function unread(error: unknown): EvaluationError {
  const message = 'The API server could not be asked again, so a very recent change may have been missed.';
  return { cause: 'fresh-read', message, refuses: false, error };
}

/** A forbidden input lasts, and no writer can mend it, so only a stale one is worth a warning. */
export function unjudged(
  skipped: readonly Skipped[],
  staleness: string | undefined,
  refuses: boolean,
): EvaluationError[] {
  const stale = skipped.filter(({ reason, beyondRuleset }) => reason === 'stale' && !beyondRuleset);
  if (stale.length === 0 && !refuses) return [];
  const kinds = new Set((refuses ? skipped : stale).flatMap(({ missing }) => missing));
  const why = staleness ?? `the cache of ${[...kinds].join(', ')} is out of date`;
  const message = refuses
    ? `New addresses can't be judged: ${why}. Try again shortly.`
    : `This write was not checked against the cluster: ${why}.`;
  return [{ cause: 'stale-view', message, refuses }];
}

export function unreserved(error: unknown, refuses: boolean): EvaluationError {
  const [cause, why] =
    error instanceof CapacityError
      ? (['reservation-limit', `${error.message}. Add them in smaller steps`] as const)
      : (['reservation', 'the API server did not confirm it'] as const);
  const message = `The addresses that get a new hostname could not be reserved: ${why}.${refuses ? ' Try again shortly.' : ''}`;
  return { cause, message, refuses, error };
}

export function late(refuses: boolean): EvaluationError {
  const message = refuses
    ? 'This write could not be judged in time. Try again shortly.'
    : 'This write could not be checked in time.';
  return { cause: 'late', message, refuses };
}

export function excess(namespace: string): EvaluationError {
  const whose = namespace === '' ? 'Cluster-scoped objects have' : `Namespace ${namespace} has`;
  const message = `${whose} more writes waiting than can be judged in time. Send fewer at once, and try again.`;
  return { cause: 'too-many-reviews', message, refuses: true };
}

export const BEING_QUARANTINED: EvaluationError = {
  cause: 'quarantine',
  message:
    "An address of this object has passed to another namespace's pod, and is being turned not-ready. Remove it, or try again shortly.",
  refuses: true,
};

export const WORKER_DOWN: EvaluationError = {
  cause: 'worker-down',
  message: "This write was not fully checked: dnsguard's worker is being replaced.",
  refuses: false,
};

export function leftOut(kind: string): EvaluationError {
  const message = `This write was not fully checked: dnsguard's worker failed on this namespace's objects, and leaves out its ${kind} objects for now.`;
  return { cause: 'left-out', message, refuses: false };
}

export function bug({ id, error, failClosed }: Failure, closed: boolean): EvaluationError {
  const message = `${id} failed on this object. That is a bug in dnsguard, and its log has the details.`;
  return { cause: 'internal-error', message, refuses: closed && failClosed, error };
}

export function unreadable(error: unknown, refuses: boolean): Outcome {
  const failure: EvaluationError =
    error instanceof SchemaError
      ? { cause: 'invalid-object', message: `The object can't be read: ${error.message}.`, refuses }
      : bug({ id: 'The review', error, failClosed: true }, refuses);
  return { ...CLEAN, errors: [failure] };
}
