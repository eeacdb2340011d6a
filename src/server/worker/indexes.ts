import type { Cache } from '../../cache/cache.js';
import { resources } from '../../engine/catalog.js';
import { endpoints } from '../../resources/core/endpoints.js';
import { pods } from '../../resources/core/pod.js';
import { endpointSlices } from '../../resources/discovery/endpoint-slice.js';
import type { Resource } from '../../resources/resource.js';

/** Most indexes of these kinds are by address. They are large, and serve the main process's rules. */
const ONLY = new Map<Resource, readonly string[]>([
  [pods, ['uses']],
  [endpoints, []],
  [endpointSlices, ['service']],
]);

/**
 * Asks an empty cache for the worker's indexes, so that they grow with each object. Otherwise the first review that needs
 * one would build it for the whole cluster, and tenants could make that long enough for the worker to count as hung.
 */
export function prepareWorkerIndexes(cache: Cache): void {
  for (const resource of resources)
    for (const index of ONLY.get(resource) ?? Object.keys(resource.indexes)) cache.byIndex(resource, index, '');
}
