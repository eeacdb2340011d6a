import { isIP } from 'node:net';
import type { Cache } from '../cache/cache.js';
import { type Replacement, withReplaced } from '../cache/overlay.js';
import { Store } from '../cache/store.js';
import { addedEntries } from '../engine/compare.js';
import type { KubeObject } from '../meta/object.js';
import { podsAt, podsOwning } from '../model/addresses/holders.js';
import { type AddressChange, mirroredFor, terminatingPodsOf } from '../model/addresses/published.js';
import { podIPsOf, type PodRecord, pods } from '../resources/core/pod.js';
import type { APIReader } from './api-reader.js';
import type { ApiClient } from './client.js';
import { collectionPath } from './paths.js';
import { SharedReads } from './shared-reads.js';

/** Each look-up makes the API server scan every pod in its cache. */
const MAX_ADDRESSES = 100;
const LIMITS = { concurrent: 4, waiting: 2 * MAX_ADDRESSES, spacingMs: 100 };
const TIMEOUT_MS = 7000;

/**
 * Asks the API server which pods have some addresses. It stands in for the cache of pods while that is being listed
 * again: a change that the watch missed can be on any page, so the cache proves nothing until the last one.
 */
export class PodLookup {
  readonly #reads = new SharedReads((address) => this.#podsAt(address), LIMITS);

  constructor(
    private readonly client: ApiClient,
    private readonly reader: Pick<APIReader, 'read'>,
  ) {}

  /** The cache, with the pods that bear on this change as they are now. If they can't be found, the cache as it is. */
  async cacheFor(change: AddressChange, cache: Cache): Promise<Cache> {
    const { namespace } = change.record;
    const own = await this.reader.read([{ resource: pods, namespace }]);
    const withOwn = withReplaced(
      cache,
      own.map((replacement) => ({ ...replacement, suffices: true })),
    );
    const isOwn = (address: string): boolean =>
      podsOwning(address, withOwn).some((pod) => pod.namespace === namespace && !pod.deleting);
    const others = [...new Set(addressesPublishedBy(change, withOwn))].filter((address) => !isOwn(address));
    if (others.length > MAX_ADDRESSES || canBeSecondAddress(others, cache, own)) return cache;

    const found = await Promise.all(others.map((address) => this.#reads.read(address)));
    // What the cache has at these addresses goes first, and comes back only if the API server still has it.
    const gone = others.flatMap((address) => podsAt(address, cache)).map((pod) => replacing(pod, undefined));
    const current = found.flat().map((pod) => replacing(pod, pod));
    return withReplaced(
      withOwn,
      [...gone, ...current].filter((one) => one.namespace !== namespace),
    );
  }

  async #podsAt(address: string): Promise<PodRecord[]> {
    // From the API server's cache, which is what a watch would have come from. etcd would have to decode every pod.
    const query = { fieldSelector: `status.podIP=${address}`, resourceVersion: '0' };
    const { items } = await this.client.get<{ items: KubeObject[] | null }>(collectionPath(pods), {
      query,
      timeoutMs: TIMEOUT_MS,
    });
    return (items ?? []).map((item) => pods.read(item)).filter((pod) => podIPsOf(pod).includes(address));
  }
}

function addressesPublishedBy(change: AddressChange, cache: Cache): string[] {
  const listed = addedEntries(change).map(({ address }) => address);
  if (change.kind !== 'Service') return listed;
  return [
    ...listed,
    ...mirroredFor(change.record, cache).map(({ address }) => address),
    ...terminatingPodsOf(change.record, cache).flatMap(podIPsOf),
  ];
}

function replacing({ namespace, name }: PodRecord, pod: PodRecord | undefined): Replacement {
  const store = new Store();
  if (pod) store.put(pods, pod);
  return { resource: pods, namespace, name, store };
}

/** The selector sees only a pod's first address. A store goes through a namespace's pods again only once they change. */
function canBeSecondAddress(addresses: readonly string[], cache: Cache, own: readonly Replacement[]): boolean {
  const families = [...new Set(addresses.map(isIP))];
  if (families.length === 0) return false;
  return [...new Set([...cache.namespaces(pods), ...own.map(({ namespace }) => namespace)])].some((namespace) => {
    const source = own.find((one) => one.namespace === namespace)?.store ?? cache;
    const found = source.derive(pods, secondFamilies, namespace);
    return families.some((family) => found.has(family));
  });
}

function secondFamilies(records: Iterable<PodRecord>): ReadonlySet<number> {
  const families = new Set<number>();
  for (const { otherIPs } of records) for (const ip of otherIPs) families.add(isIP(ip));
  return families;
}
