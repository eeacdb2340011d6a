import { setTimeout as sleep } from 'node:timers/promises';

/** Thrown from a condition to end the wait at once. */
export class GiveUp extends Error {}

/**
 * Polls until `condition` gives something truthy, and returns that. A throw counts as "not yet".
 * `what` completes the sentence "timed out waiting for ...".
 */
export async function waitFor(what, condition, { timeout = 120_000, interval = 100 } = {}) {
  const deadline = Date.now() + timeout;
  for (;;) {
    let cause;
    try {
      const result = await condition();
      if (result) return result;
    } catch (error) {
      if (error instanceof GiveUp) throw error;
      cause = error;
    }
    if (Date.now() > deadline) {
      throw new Error(`timed out waiting for ${what}${cause ? `: ${cause.message}` : ''}`, { cause });
    }
    await sleep(interval);
  }
}
