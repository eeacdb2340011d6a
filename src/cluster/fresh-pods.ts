import { type ApiClient, listPages } from './api/index.js';
import { SharedReads } from './api/shared-reads.js';
import type { KubeObject } from './kinds/kind.js';
import { pod, type PodRecord } from './kinds/pod.js';
import { collectionPath } from './live.js';
import { type ClusterView, withPods } from './view.js';

const LIMITS = { concurrent: 4, waiting: 1000, spacingMs: 100 };
const PAGE_TIMEOUT_MS = 7000;

type Pods = readonly PodRecord[];

/**
 * Reads pods from the API server itself, for when a watch may not have delivered one yet. It lists whole namespaces:
 * the `status.podIP` selector misses a pod's second address, and across the cluster it scans every pod.
 */
export class FreshPods {
  readonly #reads: SharedReads<Pods>;
  // Those who shared the reads share the index over them too, for as long as any of them needs it.
  readonly #views = new WeakMap<Pods, { lists: readonly Pods[]; view: ClusterView }>();

  constructor(
    client: ApiClient,
    private readonly watched: ClusterView,
  ) {
    this.#reads = new SharedReads(async (namespace) => {
      const pods: PodRecord[] = [];
      const pages = listPages<KubeObject>(client, collectionPath(pod, namespace), { timeoutMs: PAGE_TIMEOUT_MS });
      for await (const { items } of pages) pods.push(...items.map((item) => pod.slim(item)));
      return pods;
    }, LIMITS);
  }

  /** The watched view, with the pods of these namespaces as they are at some moment after this call. */
  async view(namespaces: readonly string[]): Promise<ClusterView> {
    const read = async (namespace: string) => [namespace, await this.#reads.read(namespace)] as const;
    const fresh = new Map(await Promise.all(namespaces.map(read)));
    const lists = [...fresh.values()];
    const [first = []] = lists;
    const known = this.#views.get(first);
    if (known?.lists.length === lists.length && known.lists.every((list, at) => list === lists[at])) return known.view;

    const view = withPods(this.watched, fresh);
    this.#views.set(first, { lists, view });
    return view;
  }
}
