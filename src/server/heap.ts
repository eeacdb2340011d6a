import { getHeapSpaceStatistics, getHeapStatistics, setFlagsFromString } from 'node:v8';

const MIB = 1024 * 1024;
/**
 * How much the heap may grow between two full collections. With only the `usual`, a flood runs into one after
 * another.
 */
const HEADROOM_BYTES = { usual: 12 * MIB, extra: 32 * MIB };
const EXTRA_FOR_MS = 10_000;
const LEAST_GROWTH_PERCENT = 10;
const CHECK_MS = 250;

/**
 * Makes memory follow the size of the cache. Left alone, V8 takes a large first list as a sign to grow its young
 * generation to the limit, and lets the old one reach several times what is live. V8 reads both flags at each use.
 * Call the result during a flood, to give the heap more room for a while.
 */
export function keepHeapSmall(): () => void {
  setFlagsFromString('--semi-space-growth-factor=1');
  let extraUntil = 0;
  const setGrowth = (): void => {
    const headroom = HEADROOM_BYTES[performance.now() < extraUntil ? 'extra' : 'usual'];
    const percent = Math.round((100 * headroom) / getHeapStatistics().used_heap_size);
    setFlagsFromString(`--heap-growing-percent=${Math.max(percent, LEAST_GROWTH_PERCENT)}`);
  };
  setGrowth();
  setInterval(setGrowth, CHECK_MS).unref();
  return () => {
    const hadExtra = performance.now() < extraUntil;
    extraUntil = performance.now() + EXTRA_FOR_MS;
    if (!hadExtra) setGrowth();
  };
}

/** Both halves of it. A larger one makes the reading of a cluster no faster. */
const YOUNG_BYTES = 32 * MIB;

/** For a command, which can't be given V8's flag for this. */
export function limitYoungGeneration(): void {
  const watching = setInterval(() => {
    const young = getHeapSpaceStatistics().find(({ space_name }) => space_name === 'new_space');
    if (young && young.space_size < YOUNG_BYTES) return;
    setFlagsFromString('--semi-space-growth-factor=1');
    clearInterval(watching);
  }, 20).unref();
}
