// What the DNS pods themselves must reach: the API server for the cluster's names, and a resolver for all others.
import { services } from '../../resources/core/service.js';
import { endpointSlices } from '../../resources/discovery/endpoint-slice.js';
import { DNS_PORT } from '../setup/dns-service.js';
import { clientNamespaces } from './clients.js';
import { setupOf } from '../setup/setup.js';
import { bestVerdict, PROTOCOLS } from './egress.js';
import { addressNumbers, type Peer } from './peer.js';
import type { Dropped, Verdict } from './evaluator.js';
import { nodesEndpoint, verdictsIn } from './ingress.js';
import type { TrafficContext } from './inputs.js';
import type { PodPolicies } from './network.js';
import type { Allowance, Flow } from './policy.js';

/** Those of kubeadm and k3s, of managed clusters, of minikube and of MicroK8s. */
const USUAL_API_PORTS = [6443, 443, 8443, 16443];
const DNS_OVER_TLS_PORT = 853;

function flowTo(peer: Peer, protocol: string, port: number): Flow {
  return { direction: 'egress', peer, port: { protocol, port, names: [] } };
}

/** The ports behind the Service `kubernetes`, if that is known. */
function knownApiPorts({ cache }: TrafficContext): number[] | undefined {
  const targets = cache.get(services, 'default', 'kubernetes')?.ports.map(({ targetPort }) => targetPort) ?? [];
  const numbers = targets.filter((target) => typeof target === 'number');
  return numbers.length > 0 ? numbers : undefined;
}

function apiServer(context: TrafficContext): Peer {
  const { family } = setupOf(context);
  const slices = context.cache.byIndex(endpointSlices, 'service', 'default/kubernetes');
  const texts = slices.flatMap(({ addresses }) => addresses.map(({ address }) => address));
  return { role: 'api-server', family, addresses: addressNumbers(texts, family) };
}

export function apiServerVerdict(policies: PodPolicies, context: TrafficContext): Verdict {
  const peer = apiServer(context);
  return bestVerdict(
    policies,
    (knownApiPorts(context) ?? USUAL_API_PORTS).map((port) => flowTo(peer, 'TCP', port)),
  );
}

/** The resolver's address is in the Node's resolv.conf or in the Corefile. Any address outside the cluster may be it. */
export function upstreamVerdict(policies: PodPolicies, context: TrafficContext): Verdict {
  const { family } = setupOf(context);
  const outside: Peer = { role: 'outside', family };
  const verdict = policies.verdict(flowTo(outside, 'UDP', DNS_PORT));
  if (verdict.outcome !== 'dropped') return verdict;
  // A rule that singles out such a port tells that the resolver is on the Node, or speaks TLS.
  const isSingledOut = ([peer, protocol, port]: readonly [Peer, string, number]): boolean =>
    policies.verdict(flowTo(peer, protocol, port)).outcome !== 'dropped' &&
    policies.verdict(flowTo(peer, protocol, port + 1)).outcome === 'dropped';
  const others = [
    [{ role: 'node-local-cache', family, services: [] }, 'UDP', DNS_PORT],
    [outside, 'TCP', DNS_OVER_TLS_PORT],
  ] as const;
  return others.some(isSingledOut)
    ? { outcome: 'unknown', reason: 'the resolver may be at an unusual place' }
    : verdict;
}

/** Where UDP is dropped too, that is the verdict to report. */
export function upstreamTcpVerdict(policies: PodPolicies, context: TrafficContext): Verdict {
  const outside: Peer = { role: 'outside', family: setupOf(context).family };
  if (policies.verdict(flowTo(outside, 'UDP', DNS_PORT)).outcome === 'dropped') return { outcome: 'allowed' };
  return policies.verdict(flowTo(outside, 'TCP', DNS_PORT));
}

/** Why the pod can reach nothing at all, on any port: no address, and no pod that exists. */
export function totalIsolation(policies: PodPolicies, context: TrafficContext): Dropped | undefined {
  const { family } = setupOf(context);
  const judge = (peer: Peer): Verdict => policies.verdict({ direction: 'egress', peer, port: undefined });
  const ofApiServer = judge({ role: 'api-server', family });
  const addresses = (['IPv4', 'IPv6'] as const).map((one): Peer => ({ role: 'outside', family: one }));
  const isDropped = (peer: Peer): boolean => judge(peer).outcome === 'dropped';
  if (ofApiServer.outcome !== 'dropped' || ![...addresses, nodesEndpoint(family, context)].every(isDropped))
    return undefined;
  if (isDropped({ role: 'pod', family })) return ofApiServer;
  for (const namespace of clientNamespaces(context)) {
    for (const { outcome } of verdictsIn(namespace, judge, context)) if (outcome !== 'dropped') return undefined;
  }
  return ofApiServer;
}

export function apiServerAllowance(context: TrafficContext): Allowance {
  const ports = knownApiPorts(context) ?? USUAL_API_PORTS.slice(0, 2);
  return { peer: { type: 'api-server' }, ports: ports.map((port) => ({ protocol: 'TCP', port })) };
}

export const UPSTREAM_ALLOWANCE: Allowance = {
  peer: { type: 'upstream' },
  ports: PROTOCOLS.map((protocol) => ({ protocol, port: DNS_PORT })),
};
