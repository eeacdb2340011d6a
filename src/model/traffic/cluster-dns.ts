// Cluster DNS as network policies see it: after the Service's address and port have been translated to a pod's.
import { groupBy } from '../../collections/group-by.js';
import { canonicalAddresses } from '../../dns/address.js';
import { formatRef } from '../../meta/object.js';
import { hasLabels, type Labels } from '../../meta/selectors.js';
import { CILIUM_CONFIG } from '../../policy/scopes.js';
import { ciliumConfigs } from '../../resources/cilium/config.js';
import { namespaces } from '../../resources/core/namespace.js';
import { podIPsOf, type PodRecord, pods } from '../../resources/core/pod.js';
import { type ServiceRecord, services } from '../../resources/core/service.js';
import type { PodIdentity } from '../../resources/pod-template.js';
import { workloads } from '../../resources/workloads.js';
import { DNS_PORT, findResolver, resolverAddresses } from '../dns-service.js';
import { memoize } from '../memoize.js';
import { podsOf, targetPortOn } from '../pods.js';
import { labelsOfNamespace, workloadsIn } from './clients.js';
import { deriveFrom, versionsOf } from './derive.js';
import { addressNumbers, type BackedService, type Endpoint, familyOf, type IPFamily } from './endpoint.js';
import type { TrafficContext } from './inputs.js';
import type { NamedPort } from './policy.js';
import { NAMESPACE_NAME } from './selector.js';

/** Pods that answer queries, and that no policy can tell apart but by address. */
export interface DnsServer {
  readonly endpoint: Endpoint;
  /** One for each protocol that the Service offers. */
  readonly ports: readonly NamedPort[];
  readonly addresses: readonly string[];
  /** What it rests on: a pod that runs, a workload's template, or only the Service's selector. */
  readonly evidence: 'pod' | 'template' | 'selector';
}

export interface ClusterDns {
  readonly service: ServiceRecord | undefined;
  readonly family: IPFamily;
  /** Empty where the Service is unknown, or has no selector. */
  readonly servers: readonly DnsServer[];
  /** The Service's addresses, and those that a node-local cache has beside them. */
  readonly serviceAddresses: readonly string[];
  readonly nodeLocalAddresses: readonly string[];
  /** A cache on the host's network takes every query before a policy's selectors could match it. */
  readonly hasHostCache: boolean;
  /** A cache on the pod network, to which Cilium redirects queries. */
  readonly podCaches: readonly DnsServer[];
  /** Cilium matches no pod by its address, not even for a core NetworkPolicy. */
  readonly runsCilium: boolean;
}

const SYSTEM_NAMESPACE = 'kube-system';
const CACHE_NAMES = ['node-local-dns', 'nodelocaldns'];

export const clusterDnsOf = memoize((context: TrafficContext): ClusterDns => {
  const service = findResolver(context);
  const serviceAddresses = resolverAddresses(context);
  const namespace = service?.namespace ?? SYSTEM_NAMESPACE;
  const resources = [services, pods, ...workloads];
  const inputs = [
    context.policy,
    service,
    serviceAddresses,
    systemLabels(namespace, context),
    ...versionsOf(resources, SYSTEM_NAMESPACE, context),
  ];
  // In a large cluster, kube-system has too many pods to go through for each object of an audit.
  return deriveFrom({ resources, namespace, inputs }, findClusterDns, context, () =>
    findClusterDns(service, serviceAddresses, context),
  );
});

/** Why policies may drop nothing yet, as a sentence. */
export function whyUnenforced({ cache }: TrafficContext): string | undefined {
  const config = cache.get(ciliumConfigs, CILIUM_CONFIG.namespace, CILIUM_CONFIG.name);
  return (
    config?.unenforcedBy && `Cilium may not enforce that yet: ${formatRef(config)} has \`${config.unenforcedBy}\`.`
  );
}

function findClusterDns(
  service: ServiceRecord | undefined,
  serviceAddresses: readonly string[],
  context: TrafficContext,
): ClusterDns {
  const running = service ? podsOf(service, context.cache) : [];
  const family = familyOf(serviceAddresses[0] ?? running[0]?.podIP ?? '');
  const templates = workloadsIn(SYSTEM_NAMESPACE, context).map(({ template }) => template);
  const agents = [...context.cache.derive(pods, distinctAgents, SYSTEM_NAMESPACE), ...templates];
  const caches = agents.filter(({ labels }) => CACHE_NAMES.includes(labels['k8s-app'] ?? ''));
  return {
    service,
    family,
    servers: service ? serversOf(service, running, family, context) : [],
    serviceAddresses,
    nodeLocalAddresses: canonicalAddresses(context.policy.dnsService.nodeLocalIPs),
    hasHostCache: caches.some(({ hostNetwork }) => hostNetwork),
    podCaches: caches.filter(({ hostNetwork }) => !hostNetwork).map((pod) => podCache(pod, family, context)),
    runsCilium: agents.some(({ labels }) => labels['k8s-app'] === 'cilium'),
  };
}

/** One pod of each add-on. */
function distinctAgents(all: Iterable<PodRecord>): PodRecord[] {
  const running = [...all].filter(({ finished }) => !finished);
  const groups = groupBy(running, ({ labels, hostNetwork }) => `${labels['k8s-app'] ?? ''} ${String(hostNetwork)}`);
  return [...groups.values()].map(([first]) => first);
}

function serversOf(
  service: ServiceRecord,
  running: readonly PodRecord[],
  family: IPFamily,
  context: TrafficContext,
): DnsServer[] {
  const { namespace, selector } = service;
  if (!selector) return [];
  const serverOf = (pod: ServingPod, addresses: readonly string[], evidence: DnsServer['evidence']): DnsServer => ({
    evidence,
    addresses,
    ports: service.ports
      .filter(({ port }) => port === DNS_PORT)
      .map((servicePort) => namedPort(servicePort.protocol, targetPortOn(pod, servicePort) ?? DNS_PORT, pod, evidence)),
    endpoint: {
      ...podEndpoint(pod, namespace, family, context),
      role: pod.hostNetwork ? 'node' : 'pod',
      addresses: addressNumbers(addresses, family),
      isTemplate: evidence !== 'pod',
      services: servicesOn(pod, namespace, context),
    },
  });
  if (running.length > 0) {
    const alike = groupBy(running, (pod) =>
      JSON.stringify([pod.labels, pod.serviceAccount, pod.hostNetwork, pod.namedPorts]),
    );
    return [...alike.values()].map((group) => serverOf(group[0], group.flatMap(podIPsOf), 'pod'));
  }
  const templates = workloadsIn(namespace, context).filter(({ template }) => hasLabels(template.labels, selector));
  if (templates.length > 0) return templates.map(({ template }) => serverOf(template, [], 'template'));
  return [serverOf({ labels: selector, hostNetwork: false, namedPorts: [] }, [], 'selector')];
}

type ServingPod = Pick<PodIdentity, 'labels' | 'hostNetwork' | 'namedPorts'> & { readonly serviceAccount?: string };

function namedPort(
  protocol: string,
  port: number,
  { namedPorts }: ServingPod,
  evidence: DnsServer['evidence'],
): NamedPort {
  const names = namedPorts
    .filter((named) => named.protocol === protocol && named.port === port)
    .map(({ name }) => name);
  return { protocol, port, names: evidence === 'selector' ? undefined : names };
}

function podEndpoint(
  { labels, serviceAccount }: ServingPod,
  namespace: string,
  family: IPFamily,
  context: TrafficContext,
): Endpoint {
  return { role: 'pod', family, namespace, namespaceLabels: systemLabels(namespace, context), labels, serviceAccount };
}

/** Files that define other Namespaces but not this one leave it as Kubernetes made it, with only its name for a label. */
function systemLabels(namespace: string, context: TrafficContext): Labels | undefined {
  const asMade = context.cache.knows(namespaces) ? { [NAMESPACE_NAME.key]: namespace } : undefined;
  return labelsOfNamespace(namespace, context) ?? asMade;
}

function servicesOn(pod: ServingPod, namespace: string, { cache }: TrafficContext): BackedService[] {
  return [...cache.list(services, namespace)]
    .filter(({ selector }) => selector && hasLabels(pod.labels, selector))
    .map(({ name, labels, ports }) => ({
      namespace,
      name,
      labels,
      targetPorts: ports.map((port) => ({ protocol: port.protocol, port: targetPortOn(pod, port) ?? port.port })),
    }));
}

function podCache(pod: ServingPod, family: IPFamily, context: TrafficContext): DnsServer {
  return {
    evidence: 'pod',
    addresses: [],
    endpoint: podEndpoint(pod, SYSTEM_NAMESPACE, family, context),
    ports: ['UDP', 'TCP'].map((protocol) => namedPort(protocol, DNS_PORT, pod, 'pod')),
  };
}

/** The DNS pods don't ask themselves. What they must reach is another question. */
export function isDnsPod({ namespace, labels }: Endpoint, { service }: ClusterDns): boolean {
  return (
    service?.selector !== undefined && namespace === service.namespace && hasLabels(labels ?? {}, service.selector)
  );
}
