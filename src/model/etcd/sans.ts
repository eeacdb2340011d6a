// The SANs that an etcd cluster's certificates need.
import type { Cache } from '../../cache/cache.js';
import { serviceName } from '../../dns/names.js';
import { hasLabels } from '../../meta/selectors.js';
import type { pods } from '../../resources/core/pod.js';
import { type ServiceRecord, services } from '../../resources/core/service.js';
import { ETCD_SERVICES_KEY, type ListedServices } from '../../resources/etcd-services.js';
import { podsOf, selectsPod } from '../pods.js';

type Inputs = typeof services | typeof pods;

export const PEER_PORT = 2380;
export const CLIENT_PORT = 2379;

/** etcd advises at most 7 members. Of a Service with more pods or addresses than this, the rest are not looked at. */
export const MAX_MEMBERS = 20;

export type Role = 'peer' | 'server';
export type PeerService = Pick<ServiceRecord, 'namespace' | 'name' | 'selector'>;

export interface Sans {
  readonly dnsNames: readonly string[];
  readonly ipAddresses: readonly string[];
}

export function hasPort({ ports }: ServiceRecord, wanted: number): boolean {
  return ports.some(({ port, targetPort }) => port === wanted || targetPort === wanted);
}

export function isPeerService(service: ServiceRecord): boolean {
  return service.headless && hasPort(service, PEER_PORT);
}

const onlyPeerServices = (all: Iterable<ServiceRecord>): ServiceRecord[] => [...all].filter(isPeerService);

export function peerServicesIn(namespace: string, cache: Cache<typeof services>): readonly ServiceRecord[] {
  return cache.derive(services, onlyPeerServices, namespace);
}

/** The other Services that select its pods or, going by their selectors, will. Each adds a reverse name. */
export function servicesOnSamePods(peer: PeerService, cache: Cache<Inputs>): string[] {
  const { selector } = peer;
  if (!selector) return [];
  const members = podsOf(peer, cache).slice(0, MAX_MEMBERS);
  const sharesPods = (other: ServiceRecord): boolean =>
    other.selector !== undefined &&
    (hasLabels(selector, other.selector) ||
      hasLabels(other.selector, selector) ||
      members.some((pod) => selectsPod(other, pod)));
  return [...cache.list(services, peer.namespace)]
    .filter((other) => other.name !== peer.name && sharesPods(other))
    .map(({ name }) => name)
    .sort();
}

/** Those that are found on its pods, and those that it lists. */
export function otherServices(peer: ServiceRecord, cache: Cache<Inputs>): string[] {
  return [...servicesOnSamePods(peer, cache), ...(peer.etcdServices?.names ?? [])];
}

export function listingWarnings(listed: ListedServices | undefined): { warn: string }[] {
  return (listed?.invalid ?? []).map((entry) => ({
    warn: `${ETCD_SERVICES_KEY}: "${entry}" was left out: give the plain name of a Service in this namespace.`,
  }));
}

/** The one SAN that covers every reverse name under a Service. Without the domain it would match none. */
export function wildcardFor(service: string, namespace: string, clusterDomain: string): string {
  return `*.${serviceName(service, namespace, clusterDomain)}`;
}

/** `others` are the other Services on the members. Where none is known, operators' usual `NAME-client` is assumed. */
export function sansFor(
  role: Role,
  { namespace, name }: Omit<PeerService, 'selector'>,
  others: readonly string[],
  clusterDomain: string,
): Sans {
  const known = [...new Set(others)].filter((other) => other !== name);
  const assumed = `${name}-client`.length <= 63 ? [`${name}-client`] : [];
  const all = [name, ...(known.length > 0 ? known : assumed)];
  const wildcards = [`*.${name}.${namespace}.svc`, ...all.map((one) => wildcardFor(one, namespace, clusterDomain))];
  if (role === 'peer') return { dnsNames: wildcards, ipAddresses: [] };
  const ownNames = all.flatMap((one) => [
    one,
    `${one}.${namespace}`,
    `${one}.${namespace}.svc`,
    serviceName(one, namespace, clusterDomain),
  ]);
  return { dnsNames: [...wildcards, ...ownNames, 'localhost'], ipAddresses: ['127.0.0.1', '::1'] };
}
