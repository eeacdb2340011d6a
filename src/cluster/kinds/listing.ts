import { canonicalAddress } from '../../dns/address.js';
import type { EndpointsRecord } from './endpoints.js';
import type { SliceRecord } from './endpoint-slice.js';
import type { ServiceRecord } from './service.js';

export type ListingSource = EndpointsRecord | SliceRecord | ServiceRecord;

const FIELDS = {
  addresses: (outer: number, inner: number) => `subsets[${outer}].addresses[${inner}]`,
  notReadyAddresses: (outer: number, inner: number) => `subsets[${outer}].notReadyAddresses[${inner}]`,
  endpoints: (outer: number, inner: number) => `endpoints[${outer}].addresses[${inner}]`,
  externalIPs: (outer: number) => `spec.externalIPs[${outer}]`,
  loadBalancer: (outer: number) => `status.loadBalancer.ingress[${outer}].ip`,
};

/** One address that an object lists. A ready listing is a claim. */
export interface Listing {
  readonly kind: 'Listing';
  readonly source: ListingSource;
  readonly address: string;
  /** False where the object spells the address in another way than `address`. */
  readonly canonical: boolean;
  readonly hostname: string | undefined;
  readonly ready: boolean;
  // The field is kept in parts, since its text is needed only for a finding.
  readonly place: keyof typeof FIELDS;
  readonly outer: number;
  readonly inner: number;
}

interface Entry extends Pick<Listing, 'ready' | 'place' | 'outer' | 'inner'> {
  readonly text: string | null | undefined;
  readonly hostname?: string | null;
}

/** Adds the entry to its source, unless it is no IP address. */
export function addListing(source: ListingSource, { text, hostname, ready, place, outer, inner }: Entry): void {
  const address = canonicalAddress(text ?? '');
  if (address === undefined) return;
  source.listings.push({
    kind: 'Listing',
    source,
    address,
    canonical: address === text,
    hostname: hostname ? hostname : undefined,
    ready,
    place,
    outer,
    inner,
  });
}

export function fieldOf({ place, outer, inner }: Listing): string {
  return FIELDS[place](outer, inner);
}
