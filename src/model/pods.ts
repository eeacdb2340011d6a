// Which pods a Service selects, and where it sends their traffic.
import type { Cache } from '../cache/cache.js';
import { hasLabels, type Labels } from '../meta/selectors.js';
import { namespaces } from '../resources/core/namespace.js';
import { type PodRecord, pods } from '../resources/core/pod.js';
import type { ServicePort, ServiceRecord } from '../resources/core/service.js';

type Selecting = Pick<ServiceRecord, 'namespace' | 'selector'>;

export function namespaceLabels(cache: Cache<typeof namespaces>, name: string): Labels {
  return { ...cache.get(namespaces, '', name)?.labels, 'kubernetes.io/metadata.name': name };
}

/** Undefined where the Namespace is not known. */
export function labelsOfNamespace(name: string, { cache }: { cache: Cache<typeof namespaces> }): Labels | undefined {
  return cache.knows(namespaces) && cache.get(namespaces, '', name) ? namespaceLabels(cache, name) : undefined;
}

export function selectsPod({ namespace, selector }: Selecting, pod: PodRecord): boolean {
  return selector !== undefined && pod.namespace === namespace && !pod.finished && hasLabels(pod.labels, selector);
}

export function podsOf(service: Selecting, cache: Cache<typeof pods>): PodRecord[] {
  return [...cache.list(pods, service.namespace)].filter((pod) => selectsPod(service, pod));
}

/** The number behind a Service's target port, which may be a name. */
export function targetPortOn(
  { namedPorts }: Pick<PodRecord, 'namedPorts'>,
  { targetPort, protocol }: ServicePort,
): number | undefined {
  if (typeof targetPort === 'number') return targetPort;
  return namedPorts.find((named) => named.name === targetPort && named.protocol === protocol)?.port;
}
