// What the writer is told when dnsguard itself falls short.
import { CapacityError } from '../kube/reservations/index.js';
import { ShapeError } from '../meta/schema.js';
import type { Failure } from '../engine/finding.js';
import { CLEAN, type Lapse, type Outcome } from './outcome.js';

export function unread(error: unknown): Lapse {
  const message = 'The API server could not be asked again, so a very recent change may have been missed.';
  return { cause: 'fresh-read', message, refuses: false, error };
}

export function unreserved(error: unknown, refuses: boolean): Lapse {
  const [cause, why] =
    error instanceof CapacityError
      ? (['reservation-limit', `${error.message}. Add them in smaller steps`] as const)
      : (['reservation', 'the API server did not confirm it'] as const);
  const message = `The newly named addresses could not be reserved: ${why}.${refuses ? ' Try again shortly.' : ''}`;
  return { cause, message, refuses, error };
}

export function bug({ id, error, failClosed }: Failure, closed: boolean): Lapse {
  const message = `${id} failed on this object. That is a bug in dnsguard, and its log has the details.`;
  return { cause: 'internal-error', message, refuses: closed && failClosed, error };
}

export function unreadable(error: unknown, refuses: boolean): Outcome {
  const lapse: Lapse =
    error instanceof ShapeError
      ? { cause: 'invalid-object', message: `The object can't be read: ${error.message}.`, refuses }
      : bug({ id: 'The review', error, failClosed: true }, refuses);
  return { ...CLEAN, lapses: [lapse] };
}
