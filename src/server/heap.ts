import { getHeapStatistics, setFlagsFromString } from 'node:v8';

const LEAST_GROWTH_PERCENT = 12;
/** A small heap may still grow by this much between collections, or one large review would cause a dozen of them. */
const HEADROOM_BYTES = 48 * 1024 * 1024;
/** Past this, the cache is what fills the heap, and memory counts for more than collections do. */
const SMALL_HEAP_BYTES = 96 * 1024 * 1024;

/**
 * Makes memory follow the size of the cache. Left alone, V8 takes a large first list as a sign to grow its young
 * generation to the limit, and lets the old one reach several times what is live. V8 reads both flags at each use.
 */
export function keepHeapSmall(): void {
  setFlagsFromString('--semi-space-growth-factor=1');
  const setGrowth = (): void => {
    const used = getHeapStatistics().used_heap_size;
    const percent = used < SMALL_HEAP_BYTES ? Math.round((100 * HEADROOM_BYTES) / used) : LEAST_GROWTH_PERCENT;
    setFlagsFromString(`--heap-growing-percent=${percent}`);
  };
  setGrowth();
  setInterval(setGrowth, 250).unref();
}
