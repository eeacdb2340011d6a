// The objects that have an address, and those that list it.
import type { Cache } from '../../cache/cache.js';
import { endpoints, type EndpointsRecord } from '../../resources/core/endpoints.js';
import { type NodeRecord, nodes } from '../../resources/core/node.js';
import { type PodRecord, pods } from '../../resources/core/pod.js';
import { type ServiceRecord, services } from '../../resources/core/service.js';
import { endpointSlices, type SliceRecord } from '../../resources/discovery/endpoint-slice.js';
import type { EndpointAddress } from '../../resources/endpoint-address.js';

/** Everything that bears on an address's reverse look-up. */
export const ADDRESS_INPUTS = [pods, services, nodes, endpoints, endpointSlices] as const;
export type AddressInputs = (typeof ADDRESS_INPUTS)[number];

/** An object that lists addresses which need not be its own. */
export type AddressSource = EndpointsRecord | SliceRecord | ServiceRecord;

export interface Listed extends EndpointAddress {
  readonly source: AddressSource;
}

/** The pods of the pod network that own an address, oldest first. One that is being deleted yields to any that isn't. */
export function podsOwning(address: string, cache: Cache<typeof pods>): readonly PodRecord[] {
  const live = cache.byIndex(pods, 'address', address);
  return live.length > 1 && live.some((pod) => !pod.deleting) ? live.filter((pod) => !pod.deleting) : live;
}

/** Every unfinished pod whose status shows the address, those on the host network included. */
export function podsAt(address: string, cache: Cache<typeof pods>): PodRecord[] {
  return [...cache.byIndex(pods, 'address', address), ...cache.byIndex(pods, 'hostAddress', address)];
}

export function holdersOf(
  address: string,
  cache: Cache<typeof pods | typeof nodes | typeof services>,
): (PodRecord | NodeRecord | ServiceRecord)[] {
  return [
    ...podsAt(address, cache),
    ...cache.byIndex(nodes, 'address', address),
    ...cache.byIndex(services, 'clusterIP', address),
  ];
}

/** Every entry for the address. It walks each object that lists it, so it is for explaining, and not for reviews. */
export function entriesFor(
  address: string,
  cache: Cache<typeof services | typeof endpoints | typeof endpointSlices>,
): Listed[] {
  const sources = new Set<AddressSource>(cache.byIndex(services, 'externalIP', address));
  for (const resource of [endpoints, endpointSlices]) {
    for (const index of ['named', 'unnamed', 'silenced', 'notReady'] as const) {
      for (const source of cache.byIndex(resource, index, address)) sources.add(source);
    }
  }
  return [...sources].flatMap((source) =>
    source.addresses.filter((entry) => entry.address === address).map((entry) => ({ ...entry, source })),
  );
}
