let batch: Promise<void> | undefined;

/**
 * Resolves once the event loop has read all that has arrived, for every caller at once. Reviews that came together then
 * take each step together, while its code is in the processor's caches. A lone review waits for nothing.
 */
export function nextBatch(): Promise<void> {
  return (batch ??= new Promise((resolve) => {
    setImmediate(() => {
      batch = undefined;
      resolve();
    });
  }));
}
