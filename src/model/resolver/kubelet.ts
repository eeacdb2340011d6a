// The two files that the kubelet writes for a pod's resolver: resolv.conf and /etc/hosts.
import type { HostsEntry, PodDns } from '../../resources/pod-dns.js';

export const MAX_NAMESERVERS = 3;
export const MAX_SEARCHES = 32;
export const MAX_SEARCH_LENGTH = 2048;

/** A pod, or one that a template will make. */
export interface ClientPod {
  readonly namespace: string;
  /** `spec.hostname`, or else the pod's name. Undefined where a controller will make one up. */
  readonly hostname: string | undefined;
  readonly subdomain: string | undefined;
  readonly hostNetwork: boolean;
  readonly addresses: readonly string[];
  readonly dns: PodDns;
}

export interface ResolvConf {
  readonly nameservers: readonly string[];
  readonly searches: readonly string[];
  readonly options: readonly string[];
}

export interface KubeletConfig {
  readonly clusterDomain: string;
  readonly clusterDns: readonly string[];
  /** The Node's own resolv.conf. */
  readonly node: ResolvConf;
}

export interface PodResolvConf extends ResolvConf {
  /** What the kubelet starts from, before it adds `dnsConfig`. */
  readonly base: 'cluster' | 'node' | 'none';
  /** What did not fit within its limits. */
  readonly dropped: Omit<ResolvConf, 'options'>;
}

export function resolvConfOf(pod: ClientPod, kubelet: KubeletConfig): PodResolvConf {
  const base = baseOf(pod);
  const inherited = baseConf(base, pod.namespace, kubelet);
  const nameservers = [...new Set([...inherited.nameservers, ...pod.dns.nameservers])];
  const searches = [...new Set([...inherited.searches, ...pod.dns.searches])];
  const options = new Map([...inherited.options, ...pod.dns.options].map((option) => [option.split(':')[0], option]));
  const kept = searches.slice(0, MAX_SEARCHES);
  while (kept.join(' ').length > MAX_SEARCH_LENGTH) kept.pop();
  return {
    base,
    nameservers: nameservers.slice(0, MAX_NAMESERVERS),
    searches: kept,
    options: [...options.values()],
    dropped: { nameservers: nameservers.slice(MAX_NAMESERVERS), searches: searches.slice(kept.length) },
  };
}

function baseOf({ dns: { policy }, hostNetwork }: ClientPod): PodResolvConf['base'] {
  if (policy === 'None') return 'none';
  return policy === 'Default' || (hostNetwork && policy !== 'ClusterFirstWithHostNet') ? 'node' : 'cluster';
}

function baseConf(base: PodResolvConf['base'], namespace: string, kubelet: KubeletConfig): ResolvConf {
  const { clusterDomain, clusterDns, node } = kubelet;
  if (base === 'none') return { nameservers: [], searches: [], options: [] };
  if (base === 'node') return node;
  const { searches, options } = clusterResolvConf(namespace, clusterDomain);
  return { nameservers: clusterDns, searches: [...searches, ...node.searches], options };
}

/** The search list and options of an ordinary pod in the namespace. */
export function clusterResolvConf(namespace: string, clusterDomain: string): ResolvConf {
  return {
    nameservers: [],
    searches: [`${namespace}.svc.${clusterDomain}`, `svc.${clusterDomain}`, clusterDomain],
    options: ['ndots:5'],
  };
}

/** Undefined unless the pod has a subdomain. */
export function fullHostname(
  { namespace, hostname, subdomain }: Pick<ClientPod, 'namespace' | 'hostname' | 'subdomain'>,
  clusterDomain: string,
): string | undefined {
  if (hostname === undefined || subdomain === undefined) return undefined;
  return `${shortHostname(hostname)}.${subdomain}.${namespace}.svc.${clusterDomain}`;
}

function shortHostname(hostname: string): string {
  return hostname.length > 63 ? hostname.slice(0, 63).replace(/[-.]+$/, '') : hostname;
}

const LOOPBACK: readonly HostsEntry[] = [
  { address: '127.0.0.1', names: ['localhost'] },
  { address: '::1', names: ['localhost', 'ip6-localhost', 'ip6-loopback'] },
];

/** A pod on the host's network gets the Node's file, of which only the loopback lines can be known, and its aliases. */
export function etcHostsOf(pod: ClientPod, clusterDomain: string): HostsEntry[] {
  const { hostname, hostNetwork, addresses, dns } = pod;
  const usual = hostname === undefined ? [] : [fullHostname(pod, clusterDomain) ?? [], shortHostname(hostname)].flat();
  const names = dns.hostnameOverride === undefined ? usual : [dns.hostnameOverride];
  if (hostNetwork || names.length === 0) return [...LOOPBACK, ...dns.hostAliases];
  const own = (addresses.length > 0 ? addresses : [undefined]).map((address) => ({ address, names }));
  return [...LOOPBACK, ...own, ...dns.hostAliases];
}
