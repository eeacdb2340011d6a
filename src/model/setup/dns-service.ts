// Where the cluster's resolver is.
import { canonicalAddresses, isIPv6 } from '../../dns/address.js';
import type { ObjectRef } from '../../meta/object.js';
import { hasLabels } from '../../meta/selectors.js';
import type { Policy } from '../../policy/policy.js';
import { looksLikeResolver, type ServiceRecord, services } from '../../resources/core/service.js';
import {
  dnsDaemonSets,
  dnsDeployments,
  type DnsWorkloadRecord,
  type DnsWorkloads,
} from '../../resources/dns-workload.js';
import type { Context } from '../context.js';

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
export function mayHostResolver({ namespace }: Pick<ObjectRef, 'namespace'>, { dnsService }: Policy): boolean {
  return dnsService.namespace === undefined
    ? namespace === 'kube-system' || namespace === 'openshift-dns'
    : namespace === dnsService.namespace;
}

/** Whether cluster DNS's own objects may be in this namespace. */
export function holdsClusterDns(namespace: string, policy: Policy): boolean {
  return (
    namespace === 'kube-system' ||
    namespace === policy.dnsService.namespace ||
    policy.clusterDns.configMaps.some((scope) => scope.namespace === namespace)
  );
}

/** The addresses that pods have in their resolv.conf. They stay there when the Service is deleted. */
export function resolverAddresses(context: Context<typeof services>): string[] {
  const { cache, policy } = context;
  const lastSeen = [...cache.tombstones(services)].filter((service) => isResolver(service, policy));
  const known = [findResolver(context) ?? [], lastSeen].flat();
  return canonicalAddresses([...policy.dnsService.clusterIPs, ...known.flatMap(({ clusterIPs }) => clusterIPs)]);
}

/**
 * Where installers put the DNS Service: at the tenth address of the Service range, whose first is the API server's.
 * Kubespray calls its Service `coredns`, and gives it the third.
 */
export function conventionalAddresses({ cache }: Context<typeof services>, name = 'kube-dns'): string[] {
  const first =
    cache.get(services, 'default', 'kubernetes')?.clusterIPs.filter((address) => /[.:]1$/.test(address)) ?? [];
  return first.flatMap((address) =>
    [isIPv6(address) ? 'a' : '10', ...(name === 'coredns' ? ['3'] : [])].map((last) => address.slice(0, -1) + last),
  );
}

/** The workloads that run CoreDNS, as cluster DNS or as a node-local cache. */
export function dnsWorkloads({ cache }: Context<DnsWorkloads>): DnsWorkloadRecord[] {
  return [...cache.list(dnsDeployments), ...cache.list(dnsDaemonSets)].filter(({ container }) => container);
}

export function selectsWorkload({ namespace, selector }: ServiceRecord, workload: DnsWorkloadRecord): boolean {
  return selector !== undefined && workload.namespace === namespace && hasLabels(workload.labels, selector);
}
