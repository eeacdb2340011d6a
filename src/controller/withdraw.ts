// Turns some of an object's addresses not-ready, and keeps everything else.
import { endpointsShape } from '../resources/core/endpoints.js';
import { sliceShape } from '../resources/discovery/endpoint-slice.js';
import type { KubeObject } from '../meta/object.js';
import { conform } from '../meta/schema.js';
import { canonicalAddress } from '../dns/address.js';

const MAX_ENDPOINTS = 1000;

export interface Withdrawal {
  readonly field: 'subsets' | 'endpoints';
  readonly value: readonly object[];
}

/** `isBad` gets an address in canonical form, and its hostname if it has one. */
export function withdraw(
  kind: 'Endpoints' | 'EndpointSlice',
  object: KubeObject,
  isBad: (address: string, hostname: string) => boolean,
): Withdrawal {
  const goes = (text: string | null | undefined, hostname: string | null | undefined): boolean =>
    isBad(canonicalAddress(text ?? '') ?? '', hostname ?? '');
  if (kind === 'Endpoints') {
    const value = (conform(object, endpointsShape).subsets ?? []).map((subset) => {
      const withdrawn = subset.addresses?.filter(({ ip, hostname }) => goes(ip, hostname)) ?? [];
      if (withdrawn.length === 0) return subset;
      const addresses = subset.addresses?.filter((entry) => !withdrawn.includes(entry));
      return { ...subset, addresses, notReadyAddresses: [...(subset.notReadyAddresses ?? []), ...withdrawn] };
    });
    return { field: 'subsets', value };
  }

  const endpoints = conform(object, sliceShape).endpoints ?? [];
  let room = MAX_ENDPOINTS - endpoints.length;
  const value = endpoints.flatMap((endpoint) => {
    const withdrawn = endpoint.addresses?.filter((text) => goes(text, endpoint.hostname)) ?? [];
    if (withdrawn.length === 0 || endpoint.conditions?.ready === false) return endpoint;
    const notReady = { ...endpoint, conditions: { ...endpoint.conditions, ready: false, serving: false } };
    const others = endpoint.addresses?.filter((text) => !withdrawn.includes(text)) ?? [];
    // Readiness belongs to a whole endpoint, so its other addresses need one of their own. A full slice has no room.
    if (others.length === 0 || room-- <= 0) return notReady;
    return [
      { ...endpoint, addresses: others },
      { ...notReady, addresses: withdrawn },
    ];
  });
  return { field: 'endpoints', value };
}
