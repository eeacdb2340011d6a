import type { KindName, RecordOf } from '../resources/index.js';
import type { Listing } from '../resources/endpoint-address.js';
import type { NodeRecord } from '../resources/core/node.js';
import type { PodRecord } from '../resources/core/pod.js';
import type { ServicePort, ServiceRecord } from '../resources/core/service.js';
import { hasLabels, type Labels } from '../meta/selectors.js';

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
  /** Listings come last. */
  holders(address: string): readonly Holder[];
  /** The Nodes whose pod ranges hold the address. */
  nodesAssigning(address: string): readonly NodeRecord[];
}

/** The holders that have the address, and don't just list it. It doesn't walk the listings, which can be thousands. */
export function ownersAmong(holders: readonly Holder[]): readonly Holder[] {
  const end = holders.findIndex((holder) => holder.kind === 'Listing');
  return end < 0 ? holders : holders.slice(0, end);
}

/** The pods that own an address. One that is being deleted yields to any that isn't. */
export function owningPods(holders: readonly Holder[]): PodRecord[] {
  const live = ownersAmong(holders).filter(
    (holder): holder is PodRecord => holder.kind === 'Pod' && !holder.hostNetwork,
  );
  return live.length > 1 && live.some((pod) => !pod.deleting) ? live.filter((pod) => !pod.deleting) : live;
}

export function namespaceLabels(view: ClusterView, name: string): Labels {
  return { ...view.get('Namespace', '', name)?.labels, 'kubernetes.io/metadata.name': name };
}

export function selectsPod(
  { namespace, selector }: Pick<ServiceRecord, 'namespace' | 'selector'>,
  pod: PodRecord,
): boolean {
  return selector !== undefined && pod.namespace === namespace && !pod.finished && hasLabels(pod.labels, selector);
}

export function podsOf(service: Pick<ServiceRecord, 'namespace' | 'selector'>, view: ClusterView): PodRecord[] {
  return [...view.list('Pod', service.namespace)].filter((pod) => selectsPod(service, pod));
}

/** The number behind a Service's target port, which may be a name. */
export function targetPortOn(
  { namedPorts }: Pick<PodRecord, 'namedPorts'>,
  { targetPort, protocol }: ServicePort,
): number | undefined {
  if (typeof targetPort === 'number') return targetPort;
  return namedPorts.find((named) => named.name === targetPort && named.protocol === protocol)?.port;
}
