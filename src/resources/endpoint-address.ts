import { canonicalAddress } from '../dns/address.js';
import type { EndpointsRecord } from './core/endpoints.js';
import type { SliceRecord } from './discovery/endpoint-slice.js';
import type { ServiceRecord } from './core/service.js';

export type ListingSource = EndpointsRecord | SliceRecord | ServiceRecord;

const FIELDS = {
  addresses: (outer: number, inner: number) => `subsets[${outer}].addresses[${inner}]`,
  notReadyAddresses: (outer: number, inner: number) => `subsets[${outer}].notReadyAddresses[${inner}]`,
  endpoints: (outer: number, inner: number) => `endpoints[${outer}].addresses[${inner}]`,
  externalIPs: (outer: number) => `spec.externalIPs[${outer}]`,
  loadBalancer: (outer: number) => `status.loadBalancer.ingress[${outer}].ip`,
};

/** Where and how an object lists an address. The field is kept in parts, since its text is needed only for a finding. */
interface Slot {
  readonly place: keyof typeof FIELDS;
  readonly outer: number;
  readonly inner: number;
  readonly ready: boolean;
  readonly canonical: boolean;
}

/** One address that an object lists. A ready listing is a claim. A view has two for each pod, so it is kept small. */
export class Listing {
  constructor(
    readonly source: ListingSource,
    /** Not readonly, so that the store can swap it for an equal string that it already holds. */
    public address: string,
    readonly hostname: string | undefined,
    readonly slot: Slot,
  ) {}

  get kind(): 'Listing' {
    return 'Listing';
  }

  get ready(): boolean {
    return this.slot.ready;
  }

  get place(): Slot['place'] {
    return this.slot.place;
  }

  /** False where the object spells the address in another way than `address`. */
  get canonical(): boolean {
    return this.slot.canonical;
  }
}

interface Entry extends Omit<Slot, 'canonical'> {
  readonly text: string | null | undefined;
  readonly hostname?: string | null;
}

// Nearly every listing is a ready one in the first subset, or an endpoint's first address. Those share their slots.
const SHARED_SLOTS = 1000;
const firstSubset: Slot[] = [];
const firstAddress: Slot[] = [];

function slotFor({ place, outer, inner, ready }: Entry, canonical: boolean): Slot {
  const shared =
    place === 'addresses' && outer === 0
      ? firstSubset
      : place === 'endpoints' && inner === 0
        ? firstAddress
        : undefined;
  if (!shared || !ready || !canonical || outer + inner >= SHARED_SLOTS)
    return { place, outer, inner, ready, canonical };
  return (shared[outer + inner] ??= { place, outer, inner, ready, canonical });
}

/** Adds the entry to its source, unless it is no IP address. */
export function addListing(source: ListingSource, entry: Entry): void {
  const { text, hostname } = entry;
  const address = canonicalAddress(text ?? '');
  if (address !== undefined)
    source.listings.push(
      new Listing(source, address, hostname ? hostname : undefined, slotFor(entry, address === text)),
    );
}

export function fieldOf({ slot: { place, outer, inner } }: Listing): string {
  return FIELDS[place](outer, inner);
}
