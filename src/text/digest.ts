import { createHash } from 'node:crypto';

/** A short stand-in for a value, to tell later whether it has changed. */
export function digestOf(value: unknown): string {
  return createHash('sha256').update(JSON.stringify(value)).digest('hex').slice(0, 24);
}
