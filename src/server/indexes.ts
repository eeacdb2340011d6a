import type { Cache } from '../cache/cache.js';
import { resources } from '../engine/catalog.js';
import { endpoints } from '../resources/core/endpoints.js';
import { nodes } from '../resources/core/node.js';
import { pods } from '../resources/core/pod.js';
import { services } from '../resources/core/service.js';
import { endpointSlices } from '../resources/discovery/endpoint-slice.js';
import { addressIndexes } from '../resources/endpoint-address.js';
import type { Resource } from '../resources/resource.js';

type Indexes = ReadonlyMap<Resource, readonly string[]>;

const ADDRESS_RULES: Indexes = new Map<Resource, string[]>([
  [pods, ['address', 'hostAddress', 'terminatingIn']],
  [nodes, ['address']],
  [services, ['clusterIP', 'externalIP']],
  [endpoints, Object.keys(addressIndexes)],
  [endpointSlices, [...Object.keys(addressIndexes), 'service']],
]);

const OTHER_RULES: Indexes = new Map<Resource, string[]>([
  ...resources.map((one): [Resource, string[]] => [one, Object.keys(one.indexes)]),
  // Most of these kinds' indexes are by address, and too large to keep in both processes.
  [pods, ['uses']],
  [endpoints, []],
  [endpointSlices, ['service']],
]);

/**
 * Asks an empty cache for the indexes that one part of the catalog reads, so that they grow with each object. Otherwise the
 * first review that needs one would build it for the whole cluster, and hold up all the others.
 */
export function prepareIndexes(cache: Cache, failClosed: boolean): void {
  for (const [resource, indexes] of failClosed ? ADDRESS_RULES : OTHER_RULES)
    for (const index of indexes) cache.byIndex(resource, index, '');
}
