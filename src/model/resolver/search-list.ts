// The queries that a C library makes for a name, and when it gives up. Go's own resolver behaves as glibc does.
import { canonicalName } from '../../dns/names.js';
import type { ResolvConf } from './kubelet.js';

/** Alpine's images have musl, and nearly all others glibc. */
export type Libc = 'glibc' | 'musl';

/** How a query can fail. NODATA says that the name exists, but has no record of the type. */
export type Failure = 'NXDOMAIN' | 'NODATA' | 'SERVFAIL' | 'REFUSED' | 'timeout';

const MAX_NDOTS = 15;
const MAX_NAME_LENGTH = 253;
/** musl reads resolv.conf through a buffer of 256 bytes, and skips a line that doesn't fit. */
export const MUSL_MAX_SEARCH_LENGTH = 255 - 'search \n'.length;

export function ndotsOf({ options }: ResolvConf): number {
  const [, digits = '1'] = options.map((option) => /^ndots:(\d+)/.exec(option)).findLast(Boolean) ?? [];
  return Math.min(Number(digits), MAX_NDOTS);
}

export function dotsIn(name: string): number {
  return name.split('.').length - 1;
}

/** Every name that the library may ask for, in order and in canonical form. */
export function queriesFor(name: string, conf: ResolvConf, libc: Libc): string[] {
  const asItStands = canonicalName(name);
  if (name.endsWith('.')) return [asItStands];
  const searched = conf.searches
    .map((domain) => (domain === '.' ? asItStands : `${asItStands}.${canonicalName(domain)}`))
    .filter((query) => query.length <= MAX_NAME_LENGTH);
  const hasEnoughDots = dotsIn(name) >= ndotsOf(conf);
  if (libc === 'glibc') return [...new Set(hasEnoughDots ? [asItStands, ...searched] : [...searched, asItStands])];
  const skipsSearch = hasEnoughDots || conf.searches.join(' ').length > MUSL_MAX_SEARCH_LENGTH;
  return skipsSearch ? [asItStands] : [...new Set([...searched, asItStands])];
}

/** Whether the library tries the next search domain. Even when glibc doesn't, it still asks for the name as it stands. */
export function searchesOn(failure: Failure, libc: Libc): boolean {
  return failure === 'NXDOMAIN' || (libc === 'glibc' && (failure === 'NODATA' || failure === 'SERVFAIL'));
}
