import type { KindName, RecordOf } from './kinds/index.js';
import type { Listing } from './kinds/listing.js';
import type { NodeRecord } from './kinds/node.js';
import type { PodRecord } from './kinds/pod.js';
import type { ServiceRecord } from './kinds/service.js';
import { MultiMap } from './multimap.js';
import type { Labels } from './selectors.js';

/** An unfinished pod, a Node or a Service that has an address, or an object's listing of it. */
export type Holder = PodRecord | NodeRecord | ServiceRecord | Listing;

/** What rules may know of a cluster, whether it comes from watches or from a snapshot. */
export interface ClusterView {
  /** False where the kind was never read, so that finding none of it proves nothing. */
  knows(kind: KindName): boolean;
  get<K extends KindName>(kind: K, namespace: string, name: string): RecordOf<K> | undefined;
  /** Without a namespace this walks the whole cluster, which admission can't afford for pods or endpoints. */
  list<K extends KindName>(kind: K, namespace?: string): Iterable<RecordOf<K>>;
  /** The records whose kind gives them this key. */
  find<K extends KindName>(kind: K, key: string): readonly RecordOf<K>[];
  /** The last state of deleted objects whose kind asks for it, until their name is used again. */
  departed<K extends KindName>(kind: K): Iterable<RecordOf<K>>;
  holders(address: string): readonly Holder[];
  /** The Nodes whose pod ranges hold the address. */
  nodesAssigning(address: string): readonly NodeRecord[];
}

/** The pods that own an address. One that is being deleted yields to any that isn't. */
export function owningPods(holders: readonly Holder[]): PodRecord[] {
  const live = holders.filter((holder): holder is PodRecord => holder.kind === 'Pod' && !holder.hostNetwork);
  return live.length > 1 && live.some((pod) => !pod.deleting) ? live.filter((pod) => !pod.deleting) : live;
}

export function namespaceLabels(view: ClusterView, name: string): Labels {
  return { ...view.get('Namespace', '', name)?.labels, 'kubernetes.io/metadata.name': name };
}

/** The view with the pods of some namespaces replaced by those that were just read. */
export function withPods(view: ClusterView, fresh: ReadonlyMap<string, readonly PodRecord[]>): ClusterView {
  const byAddress = new MultiMap<PodRecord>();
  for (const pod of [...fresh.values()].flat()) {
    if (!pod.finished) for (const address of pod.addresses) byAddress.add(address, pod);
  }
  return {
    knows: (kind) => view.knows(kind),
    get: (kind, namespace, name) => view.get(kind, namespace, name),
    list<K extends KindName>(kind: K, namespace?: string) {
      const pods = kind === 'Pod' && namespace !== undefined ? fresh.get(namespace) : undefined;
      return (pods as readonly RecordOf<K>[] | undefined) ?? view.list(kind, namespace);
    },
    find: (kind, key) => view.find(kind, key),
    departed: (kind) => view.departed(kind),
    holders: (address) => [
      ...byAddress.get(address),
      ...view.holders(address).filter((holder) => holder.kind !== 'Pod' || !fresh.has(holder.namespace)),
    ],
    nodesAssigning: (address) => view.nodesAssigning(address),
  };
}
