// The pods that send queries: those that run, those that templates will make, and those that a policy is written for.
import type { ObjectRef } from '../../meta/object.js';
import type { Labels } from '../../meta/selectors.js';
import { type PodRecord, pods } from '../../resources/core/pod.js';
import { DEFAULT_POD_DNS, type PodDns } from '../../resources/pod-dns.js';
import type { PodIdentity } from '../../resources/pod-template.js';
import type { WorkloadRecord } from '../../resources/workload.js';
import { workloads } from '../../resources/workloads.js';
import { labelsOfNamespace } from '../pods.js';
import { workloadsIn } from '../workloads.js';
import type { Peer, IPFamily } from './peer.js';
import type { TrafficContext } from './inputs.js';
import type { TrafficPolicy } from './policy.js';
import { type Attribute, NAMESPACE_NAME } from './selector.js';

export interface Client {
  /** A Pod, or the workload that has the template. Undefined for a pod that is only presumed. */
  readonly ref: ObjectRef | undefined;
  readonly endpoint: Peer;
  readonly dns: PodDns;
  /** No policy applies to it, yet it shows for which pods a policy that selects it was written. */
  readonly hostNetwork: boolean;
}

export function isOnPodNetwork(pod: PodRecord): boolean {
  return !pod.finished && !pod.hostNetwork;
}

/** One client for each set of replicas. A pod whose labels were left out for their size can't be judged. */
export function* clientsIn(namespace: string, family: IPFamily, context: TrafficContext): Iterable<Client> {
  const namespaceLabels = labelsOfNamespace(namespace, context);
  const clientOf = (
    ref: ObjectRef,
    { labels, serviceAccount, dns, hostNetwork }: PodIdentity,
    isTemplate: boolean,
  ): Client => ({
    ref,
    dns,
    hostNetwork,
    endpoint: { role: 'pod', family, namespace, namespaceLabels, labels, serviceAccount, isTemplate },
  });
  for (const pod of context.cache.derive(pods, distinctPods, namespace)) yield clientOf(pod, pod, false);
  for (const workload of workloadsIn(namespace, context)) {
    if (workload.leftOut === undefined) yield clientOf(workload, workload.template, true);
  }
}

/** The cache gives replicas one and the same `labels` object. */
function distinctPods(all: Iterable<PodRecord>): PodRecord[] {
  const lastWith = new Map<Labels, PodRecord>();
  const distinct: PodRecord[] = [];
  for (const pod of all) {
    if (pod.finished || pod.leftOut !== undefined) continue;
    const last = lastWith.get(pod.labels);
    if (last?.serviceAccount === pod.serviceAccount && last.dns === pod.dns && last.hostNetwork === pod.hostNetwork)
      continue;
    lastWith.set(pod.labels, pod);
    distinct.push(pod);
  }
  return distinct;
}

/** The namespaces that have pods or templates of their own network. */
export function clientNamespaces({ cache }: TrafficContext): Set<string> {
  const withTemplates = workloads.flatMap((resource) => [...cache.derive(resource, namespacesOfTemplates)]);
  return new Set([...cache.derive(pods, namespacesOfPods), ...withTemplates]);
}

function namespacesOfPods(all: Iterable<PodRecord>): Set<string> {
  const found = new Set<string>();
  for (const pod of all) if (isOnPodNetwork(pod)) found.add(pod.namespace);
  return found;
}

function namespacesOfTemplates(all: Iterable<WorkloadRecord>): Set<string> {
  const found = new Set<string>();
  for (const { namespace, template } of all) if (!template.hostNetwork) found.add(namespace);
  return found;
}

/** A pod with just the labels that a policy asks for. It stands in where the policy selects none that is known. */
export function presumedClient({ source, subject }: TrafficPolicy, family: IPFamily, context: TrafficContext): Client {
  const required = (of: Attribute['of']): Labels =>
    Object.fromEntries(
      subject.requirements.filter((one) => one.of === of).map(({ key, values }) => [key, values?.[0] ?? '']),
    );
  const namespace = source.namespace || (required('namespace')[NAMESPACE_NAME.key] ?? 'default');
  const known = labelsOfNamespace(namespace, context);
  const presumed = { ...known, ...required('namespace'), [NAMESPACE_NAME.key]: namespace };
  return {
    ref: undefined,
    dns: DEFAULT_POD_DNS,
    hostNetwork: false,
    endpoint: {
      role: 'pod',
      family,
      namespace,
      namespaceLabels: source.namespace === '' ? presumed : known,
      labels: required('pod'),
      serviceAccount: required('service-account').name,
    },
  };
}
