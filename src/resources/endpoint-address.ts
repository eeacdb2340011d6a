import { canonicalAddress } from '../dns/address.js';
import type { FieldPath } from '../meta/field-path.js';
import type { Limit } from './resource.js';

const FIELDS = {
  addresses: (outer: number, inner: number) => ['subsets', outer, 'addresses', inner],
  notReadyAddresses: (outer: number, inner: number) => ['subsets', outer, 'notReadyAddresses', inner],
  endpoints: (outer: number, inner: number) => ['endpoints', outer, 'addresses', inner],
  externalIPs: (outer: number) => ['spec', 'externalIPs', outer],
  loadBalancer: (outer: number) => ['status', 'loadBalancer', 'ingress', outer, 'ip'],
};

/** Where and how an object lists an address. The field is kept in parts, since its path is needed only for a finding. */
interface Position {
  readonly list: keyof typeof FIELDS;
  readonly outer: number;
  readonly inner: number;
  readonly ready: boolean;
  /** False where the object spells the address in another way than the canonical one. */
  readonly canonical: boolean;
}

/** One address that Endpoints, a slice or a Service list. The cache has two for each pod, so it is kept small. */
export interface EndpointAddress {
  readonly address: string;
  readonly hostname: string | undefined;
  readonly at: Position;
}

// Nearly every address is a ready one in the first subset, or an endpoint's first. Those share their positions.
const SHARED_POSITIONS = 1000;
const inFirstSubset: Position[] = [];
const firstOfEndpoint: Position[] = [];

function shared(at: Position): Position {
  const { list, outer, inner } = at;
  if (!at.ready || !at.canonical || outer + inner >= SHARED_POSITIONS) return at;
  if (list === 'addresses' && outer === 0) return (inFirstSubset[inner] ??= at);
  return list === 'endpoints' && inner === 0 ? (firstOfEndpoint[outer] ??= at) : at;
}

/** Adds an entry to `addresses`, unless its text is no IP address. */
export function addAddress(
  addresses: EndpointAddress[],
  text: string | null | undefined,
  hostname: string | null | undefined,
  { list, outer, inner, ready }: Omit<Position, 'canonical'>,
): void {
  const address = canonicalAddress(text ?? '');
  if (address === undefined) return;
  const at = shared({ list, outer, inner, ready, canonical: address === text });
  addresses.push({ address, hostname: hostname ? hostname : undefined, at });
}

interface Joined {
  readonly list: 'addresses' | 'endpoints';
  readonly joined: string;
}

const JOINED = {
  get addresses(): EndpointAddress[] {
    const { list, joined } = this as unknown as Joined;
    return joined
      .split(' ')
      .map((address, index) => ({ address, hostname: undefined, at: usualPosition(list, index) }));
  },
};

function usualPosition(list: Joined['list'], index: number): Position {
  const [outer, inner] = list === 'addresses' ? [0, index] : [index, 0];
  return shared({ list, outer, inner, ready: true, canonical: true });
}

/** Nearly all that controllers write is ready addresses without hostnames. As one string, those take a sixth of the room. */
export function joinAddresses<R extends WithAddresses>(record: R, list: Joined['list']): R {
  const { addresses, ...others } = record;
  const isUsual = addresses.every(({ hostname, at }, index) => !hostname && at === usualPosition(list, index));
  if (addresses.length === 0 || !isUsual) return record;
  const joined = addresses.map(({ address }) => address).join(' ');
  return Object.assign(Object.create(JOINED) as R, others, { list, joined });
}

export function fieldOf({ at: { list, outer, inner } }: EndpointAddress): FieldPath {
  return FIELDS[list](outer, inner);
}

/** More than 5,000 dual-stack Nodes need in one object, and more than a cluster's 150,000 pods in one namespace. */
export const ADDRESS_LIMIT = {
  unit: 'addresses',
  perObject: 12_500,
  perNamespace: 200_000,
  shortText: true,
} satisfies Limit;

interface WithAddresses {
  readonly addresses: readonly EndpointAddress[];
  readonly silencing: boolean;
}

function where(fits: (entry: EndpointAddress, silencing: boolean) => boolean): (record: WithAddresses) => string[] {
  return ({ addresses, silencing }) => addresses.filter((one) => fits(one, silencing)).map(({ address }) => address);
}

/** By what each entry does to the address's PTR records, so that finding one object that names it takes one look-up. */
export const addressIndexes = {
  named: where(({ at, hostname }, silencing) => at.ready && !silencing && hostname !== undefined),
  unnamed: where(({ at, hostname }, silencing) => at.ready && !silencing && hostname === undefined),
  silenced: where(({ at }, silencing) => at.ready && silencing),
  notReady: where(({ at }) => !at.ready),
};
