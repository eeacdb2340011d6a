import { getHeapStatistics, setFlagsFromString } from 'node:v8';

/** How much the heap may grow between two full collections. With less, one large review would cause a dozen. */
const HEADROOM_BYTES = 12 * 1024 * 1024;
const LEAST_GROWTH_PERCENT = 10;

/**
 * Makes memory follow the size of the cache. Left alone, V8 takes a large first list as a sign to grow its young
 * generation to the limit, and lets the old one reach several times what is live. V8 reads both flags at each use.
 */
export function keepHeapSmall(): void {
  setFlagsFromString('--semi-space-growth-factor=1');
  const setGrowth = (): void => {
    const percent = Math.max(
      Math.round((100 * HEADROOM_BYTES) / getHeapStatistics().used_heap_size),
      LEAST_GROWTH_PERCENT,
    );
    setFlagsFromString(`--heap-growing-percent=${percent}`);
  };
  setGrowth();
  setInterval(setGrowth, 250).unref();
}
