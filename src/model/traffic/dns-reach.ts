// How much of cluster DNS a set of NetworkPolicies leaves working.
import type { Cache } from '../../cache/cache.js';
import { canonicalAddresses } from '../../dns/address.js';
import { parseRange } from '../../dns/ranges.js';
import { nodes } from '../../resources/core/node.js';
import { pods } from '../../resources/core/pod.js';
import type { NetworkPolicyRecord } from '../../resources/networking/network-policy.js';
import type { Context } from '../context.js';
import { DNS_PORT, type DnsServer, dnsServers, findResolver, resolverAddresses } from '../dns-service.js';
import {
  admitsEveryPod,
  hostAt,
  opensPort,
  type Peer,
  peerMatcher,
  rulesFor,
  type TrafficInputs,
  type Workload,
} from './traffic.js';

/** In order of harm. */
export const LOSS = { none: 0, some: 1, all: 2 } as const;
export type Loss = (typeof LOSS)[keyof typeof LOSS];

type Policies = readonly NetworkPolicyRecord[];

function overall(losses: readonly Loss[]): Loss {
  const [first = LOSS.none] = losses;
  return losses.every((loss) => loss === first) ? first : LOSS.some;
}

/** The queries of one protocol that the DNS pods no longer get, judged by the pods and Nodes that there are. */
export function queriesLost(
  servers: readonly DnsServer[],
  protocol: string,
  policies: Policies,
  cache: Cache<TrafficInputs>,
): Loss {
  // Replicas mostly come under the same rules, and the cluster's pods are then walked only once.
  const known = new Map<string, Loss>();
  const lossAt = ({ workload, ports }: DnsServer): Loss | [] => {
    const port = ports.find((one) => one.protocol === protocol);
    if (!port) return [];
    const rules = rulesFor(workload, 'ingress', policies).filter((rule) => opensPort(rule, port, workload));
    if (rules.length === 0) return LOSS.all;
    if (rules.some(admitsEveryPod)) return LOSS.none;
    const key = JSON.stringify(rules);
    const matchers = rules.map((rule) => peerMatcher(rule, workload.namespace, cache));
    const loss = known.get(key) ?? clientsLost((client) => matchers.some((matches) => matches(client)), cache);
    known.set(key, loss);
    return loss;
  };
  return overall(servers.flatMap(lossAt));
}

function clientsLost(isAdmitted: (client: Workload) => boolean, cache: Cache<TrafficInputs>): Loss {
  let [admitted, refused] = [false, false];
  for (const pod of cache.list(pods)) {
    if (pod.finished || pod.hostNetwork || pod.addresses.length === 0) continue;
    if (isAdmitted(pod)) admitted = true;
    else refused = true;
    if (admitted && refused) return LOSS.some;
  }
  if (admitted) return LOSS.none;
  // A node-local cache asks from its Node's address.
  const fromNodes = [...cache.list(nodes)].some(({ addresses }) => isAdmitted(hostAt(addresses)));
  return fromNodes || !refused ? LOSS.some : LOSS.all;
}

/** Whether the DNS pods are left unable to reach anything: the API server, or an upstream resolver. */
export function egressLost(servers: readonly DnsServer[], policies: Policies, cache: Cache<TrafficInputs>): Loss {
  const reachesSomething = ({ workload }: DnsServer): boolean =>
    rulesFor(workload, 'egress', policies).some((rule) => {
      if (rule.peers.length === 0 || rule.peers.some(({ ipBlock }) => ipBlock)) return true;
      const matches = peerMatcher(rule, workload.namespace, cache);
      for (const pod of cache.list(pods)) if (!pod.finished && matches(pod)) return true;
      return false;
    });
  return overall(servers.map((server) => (reachesSomething(server) ? LOSS.none : LOSS.all)));
}

const UDP_53 = { protocol: 'UDP', port: DNS_PORT };

/** Tells whether a pod's own namespace lets it send a query to the DNS pods, or to a node-local cache. */
export function canReachDns(context: Context<TrafficInputs>): (pod: Workload, policies: Policies) => boolean {
  const { cache, policy } = context;
  const resolver = findResolver(context);
  const caches = [...cache.list(pods, 'kube-system')].filter(({ labels }) => labels['k8s-app'] === 'node-local-dns');
  const servers = [
    ...(resolver ? dnsServers(resolver, context) : []),
    ...caches.filter((pod) => !pod.hostNetwork).map((workload) => ({ workload, ports: [UDP_53], presumed: false })),
  ];
  const local = hostAt([...canonicalAddresses(policy.dnsService.nodeLocalIPs), ...resolverAddresses(context)]);
  // "Everything but the private ranges" takes in a cache's address by accident, which is no help without a cache.
  const meansLocal = ({ ipBlock }: Peer): boolean =>
    caches.length > 0 || (parseRange(ipBlock?.cidr ?? '')?.prefix ?? 0) > 8;

  return (pod, policies) =>
    rulesFor(pod, 'egress', policies).some((rule) => {
      const matches = peerMatcher(rule, pod.namespace, cache);
      const reaches = ({ workload, ports, presumed }: DnsServer): boolean =>
        ports.some((port) => port.protocol === 'UDP' && opensPort(rule, port, workload)) &&
        (presumed || matches(workload));
      if (servers.some(reaches)) return true;
      // Where the resolver is unknown, any peer may be it.
      if (servers.length === 0) return opensPort(rule, UDP_53, { ...local, namedPorts: [{ name: 'dns', ...UDP_53 }] });
      const peers = rule.peers.filter(meansLocal);
      const isMeant =
        peers.length > 0
          ? peerMatcher({ ...rule, peers }, pod.namespace, cache)(local)
          : rule.peers.length === 0 && caches.length > 0;
      return isMeant && opensPort(rule, UDP_53, local);
    });
}
