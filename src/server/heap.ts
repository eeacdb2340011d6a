import { getHeapSpaceStatistics, getHeapStatistics, setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';

const MIB = 1024 * 1024;
/**
 * How much the heap may grow between two full collections. With only the `usual`, a flood or a dear review runs into one
 * after another, and takes two to three times the CPU.
 */
const HEADROOM_BYTES = { usual: 12 * MIB, extra: 32 * MIB };
const EXTRA_FOR_MS = 10_000;
const LEAST_GROWTH_PERCENT = 10;
const CHECK_MS = { growth: 250, buffers: 50 };

/**
 * Makes memory follow the size of the cache. Left alone, V8 takes a large first list as a sign to grow its young
 * generation to the limit, and lets the old one reach several times what is live. V8 reads both flags at each use.
 * Call the result when a flood or a dear review is in sight, to give the heap more room for a while.
 */
export function keepHeapSmall(): () => void {
  setFlagsFromString('--semi-space-growth-factor=1');
  let extra: { readonly freeing: NodeJS.Timeout; readonly ending: NodeJS.Timeout } | undefined;
  const setGrowth = (): void => {
    const percent = Math.round((100 * HEADROOM_BYTES[extra ? 'extra' : 'usual']) / getHeapStatistics().used_heap_size);
    setFlagsFromString(`--heap-growing-percent=${Math.max(percent, LEAST_GROWTH_PERCENT)}`);
  };
  const endExtra = (): void => {
    clearInterval(extra?.freeing);
    extra = undefined;
  };
  setGrowth();
  setInterval(setGrowth, CHECK_MS.growth).unref();
  return () => {
    if (extra) return void extra.ending.refresh();
    extra = { freeing: freeBuffersEarly(), ending: setTimeout(endExtra, EXTRA_FOR_MS).unref() };
    setGrowth();
  };
}

let collect: ((options: { type: 'minor' }) => void) | undefined;

/**
 * Buffers count towards a full collection, but lie outside the young generation, and so bring on no minor one. That
 * frees the bodies of a flood in a fraction of the time.
 */
function freeBuffersEarly(): NodeJS.Timeout {
  setFlagsFromString('--expose-gc');
  collect ??= runInNewContext('gc') as typeof collect;
  let least = Infinity;
  return setInterval(() => {
    const bytes = getHeapStatistics().external_memory;
    least = Math.min(least, bytes);
    if (bytes - least < HEADROOM_BYTES.usual) return;
    collect?.({ type: 'minor' });
    least = Infinity;
  }, CHECK_MS.buffers).unref();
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
