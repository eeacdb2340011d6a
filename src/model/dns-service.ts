// Where the cluster's resolver is.
import { canonicalAddresses } from '../dns/address.js';
import type { ObjectRef } from '../meta/object.js';
import type { Policy } from '../policy/policy.js';
import type { pods } from '../resources/core/pod.js';
import { looksLikeResolver, type ServiceRecord, services } from '../resources/core/service.js';
import type { Context } from './context.js';
import { podsOf, targetPortOn } from './pods.js';
import type { Port, Workload } from './traffic/traffic.js';

export const DNS_PORT = 53;

export function isResolver(service: ServiceRecord, { dnsService }: Policy): boolean {
  if (dnsService.name === undefined) return looksLikeResolver(service);
  return service.name === dnsService.name && service.namespace === dnsService.namespace;
}

/** The Service that pods send their queries to. Others may stand beside it, such as a node-local cache's upstream. */
export function findResolver({ cache, policy }: Context<typeof services>): ServiceRecord | undefined {
  const { namespace, name } = policy.dnsService;
  if (namespace !== undefined && name !== undefined) return cache.get(services, namespace, name);
  const found = cache.byIndex(services, 'role', 'resolver');
  return found.find((service) => service.name === 'kube-dns') ?? found[0];
}

/** Whether an object of this namespace could concern the resolver, as far as can be told without a cache. */
export function mayHostResolver({ namespace }: ObjectRef, { dnsService }: Policy): boolean {
  return dnsService.namespace === undefined
    ? namespace === 'kube-system' || namespace === 'openshift-dns'
    : namespace === dnsService.namespace;
}

/** The addresses that pods have in their resolv.conf. They stay there when the Service is deleted. */
export function resolverAddresses(context: Context<typeof services>): string[] {
  const { cache, policy } = context;
  const lastSeen = [...cache.tombstones(services)].filter((service) => isResolver(service, policy));
  const known = [findResolver(context) ?? [], lastSeen].flat();
  return canonicalAddresses([...policy.dnsService.clusterIPs, ...known.flatMap(({ clusterIPs }) => clusterIPs)]);
}

export interface DnsServer {
  readonly workload: Workload;
  /** Where it takes queries: one port for each protocol that the Service offers. */
  readonly ports: readonly Port[];
  /** No pod is running, so this is only what the Service tells of one. */
  readonly presumed: boolean;
}

export function dnsServers(service: ServiceRecord, { cache }: Context<typeof pods>): DnsServer[] {
  const dnsPorts = service.ports.filter(({ port }) => port === DNS_PORT);
  const serverOf = (workload: Workload, presumed: boolean): DnsServer => ({
    workload,
    presumed,
    ports: dnsPorts.map((port) => ({ protocol: port.protocol, port: targetPortOn(workload, port) ?? DNS_PORT })),
  });
  const running = podsOf(service, cache);
  if (running.length > 0 || !service.selector) return running.map((pod) => serverOf(pod, false));
  const namedPorts = dnsPorts.map(({ name, protocol, targetPort }) =>
    typeof targetPort === 'number'
      ? { name, protocol, port: targetPort }
      : { name: targetPort, protocol, port: DNS_PORT },
  );
  const { namespace, selector: labels } = service;
  return [serverOf({ namespace, labels, namedPorts, addresses: [], hostNetwork: false }, true)];
}
