// Turns some of an object's addresses not-ready, and keeps everything else.
import { canonicalAddress } from '../dns/address.js';
import type { KubeObject } from '../meta/object.js';

const MAX_ENDPOINTS = 1000;

// As the API server returns them, with further fields that are kept.
interface Address {
  readonly ip: string;
  readonly hostname?: string;
}

interface Subset {
  readonly addresses?: readonly Address[];
  readonly notReadyAddresses?: readonly Address[];
}

interface Endpoint {
  readonly addresses?: readonly string[];
  readonly hostname?: string;
  readonly conditions?: { readonly ready?: boolean };
}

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
    const value = ((object.subsets ?? []) as Subset[]).map((subset) => {
      const withdrawn = subset.addresses?.filter(({ ip, hostname }) => goes(ip, hostname)) ?? [];
      if (withdrawn.length === 0) return subset;
      const addresses = subset.addresses?.filter((entry) => !withdrawn.includes(entry));
      return { ...subset, addresses, notReadyAddresses: [...(subset.notReadyAddresses ?? []), ...withdrawn] };
    });
    return { field: 'subsets', value };
  }

  const entries = (object.endpoints ?? []) as Endpoint[];
  let room = MAX_ENDPOINTS - entries.length;
  const value = entries.flatMap((endpoint) => {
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
