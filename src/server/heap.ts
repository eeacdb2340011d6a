import { setFlagsFromString } from 'node:v8';

/**
 * Makes memory follow the size of the cache. Left alone, V8 takes a large first list as a sign to grow its young
 * generation to the limit, and lets the old one reach several times what is live. V8 reads both flags at each use.
 */
export function keepHeapSmall(): void {
  setFlagsFromString('--semi-space-growth-factor=1');
  setFlagsFromString('--heap-growing-percent=15');
}
