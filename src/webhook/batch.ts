/** A turn that takes longer has other work in it, such as a relist, and a review should not wait for that. */
const LONG_TURN_MS = 2;
/** In proportion to the turn, so that one garbage collection ends batching only briefly. */
const PAUSE_FACTOR = 10;

let batch: Promise<void> | undefined;
let pausedUntil = 0;

/**
 * Resolves once the event loop has read all that has arrived, for every caller at once. Reviews that came together then
 * take each step together, while its code is in the processor's caches. Undefined while that wait would be long.
 */
export function nextBatch(now: number): Promise<void> | undefined {
  if (now < pausedUntil) return undefined;
  return (batch ??= new Promise((resolve) => {
    setImmediate(() => {
      const end = performance.now();
      if (end - now > LONG_TURN_MS) pausedUntil = end + PAUSE_FACTOR * (end - now);
      batch = undefined;
      resolve();
    });
  }));
}
