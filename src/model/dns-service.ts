// Where the cluster's resolver is.
import { isOlder, type ObjectRef } from '../meta/object.js';
import type { PodRecord } from '../resources/core/pod.js';
import { looksLikeResolver, RESOLVER_KEY, type ServiceRecord } from '../resources/core/service.js';
import { podsOf, targetPortOn } from '../cache/cache.js';
import { canonicalAddresses } from '../dns/address.js';
import type { Policy } from '../policy/policy.js';
import type { Context } from './context.js';
import type { Port, Workload } from './traffic/traffic.js';

export const DNS_PORT = 53;

export function isResolver(service: ServiceRecord, { dnsService }: Policy): boolean {
  if (dnsService.name === undefined) return looksLikeResolver(service);
  return service.name === dnsService.name && service.namespace === dnsService.namespace;
}

/** The Service that pods send their queries to. Others may stand beside it, such as a node-local cache's upstream. */
export function findResolver({ view, policy }: Context): ServiceRecord | undefined {
  const { namespace, name } = policy.dnsService;
  if (namespace !== undefined && name !== undefined) return view.get('Service', namespace, name);
  const found = view.find('Service', RESOLVER_KEY).toSorted((a, b) => (isOlder(a, b) ? -1 : 1));
  return found.find((service) => service.name === 'kube-dns') ?? found[0];
}

/** Whether an object of this namespace could concern the resolver, as far as can be told without a view. */
export function mayHostResolver({ namespace }: ObjectRef, { dnsService }: Policy): boolean {
  return dnsService.namespace === undefined
    ? namespace === 'kube-system' || namespace === 'openshift-dns'
    : namespace === dnsService.namespace;
}

/** The addresses that pods have in their resolv.conf. They stay there when the Service is deleted. */
export function resolverAddresses(context: Context): string[] {
  const { view, policy } = context;
  const lastSeen = [...view.departed('Service')].filter((service) => isResolver(service, policy));
  const services = [findResolver(context) ?? [], lastSeen].flat();
  return canonicalAddresses([...policy.dnsService.clusterIPs, ...services.flatMap(({ clusterIPs }) => clusterIPs)]);
}

export interface DnsServer {
  readonly workload: Workload;
  /** Where it takes queries: one port for each protocol that the Service offers. */
  readonly ports: readonly Port[];
  /** No pod is running, so this is only what the Service tells of one. */
  readonly presumed: boolean;
}

export function dnsServers(service: ServiceRecord, { view }: Context): DnsServer[] {
  const dnsPorts = service.ports.filter(({ port }) => port === DNS_PORT);
  const serverOf = (workload: Workload, presumed: boolean): DnsServer => ({
    workload,
    presumed,
    ports: dnsPorts.map((port) => ({ protocol: port.protocol, port: targetPortOn(workload, port) ?? DNS_PORT })),
  });
  const pods: PodRecord[] = podsOf(service, view);
  if (pods.length > 0 || !service.selector) return pods.map((pod) => serverOf(pod, false));
  const namedPorts = dnsPorts.map(({ name, protocol, targetPort }) =>
    typeof targetPort === 'number'
      ? { name, protocol, port: targetPort }
      : { name: targetPort, protocol, port: DNS_PORT },
  );
  const { namespace, selector: labels } = service;
  return [serverOf({ namespace, labels, namedPorts, addresses: [], hostNetwork: false }, true)];
}
