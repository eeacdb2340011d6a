import { type ApiClient, listInBatches } from './index.js';
import { SharedReads } from './shared-reads.js';
import { collectionPath, type KindName, kinds } from '../resources/index.js';
import type { KubeObject } from '../meta/object.js';
import { type Replacement, withReplaced } from '../cache/overlay.js';
import type { ClusterView } from '../cache/cache.js';

const LIMITS = { concurrent: 4, waiting: 1000, spacingMs: 100 };
const PAGE_TIMEOUT_MS = 7000;

/** One kind's objects in one namespace. */
export type Collection = Pick<Replacement, 'kind' | 'namespace'>;

/**
 * Reads from the API server itself, for when a watch may not have delivered an object yet. It lists whole namespaces:
 * the `status.podIP` selector misses a pod's second address, and across the cluster it scans every pod.
 */
export class FreshReads {
  readonly #reads: SharedReads<Replacement>;

  constructor(
    client: ApiClient,
    private readonly watched: ClusterView,
  ) {
    this.#reads = new SharedReads(async (key) => {
      const [kind, namespace] = key.split('/') as [KindName, string];
      const records = [];
      const batches = listInBatches<KubeObject>(client, collectionPath(kinds[kind], namespace), {
        timeoutMs: PAGE_TIMEOUT_MS,
      });
      for await (const { items } of batches) records.push(...items.map((item) => kinds[kind].slim(item)));
      return { kind, namespace, records };
    }, LIMITS);
  }

  /** The watched view, with these collections as they are at some moment after this call. */
  async view(collections: readonly Collection[]): Promise<ClusterView> {
    const keys = new Set(collections.map(({ kind, namespace }) => `${kind}/${namespace}`));
    return withReplaced(this.watched, await Promise.all([...keys].map((key) => this.#reads.read(key))));
  }
}
