// NetworkPolicy of networking.k8s.io.
import type { NetworkPolicyPeer, NetworkPolicyRecord } from '../../../resources/networking/network-policy.js';
import {
  type Allowance,
  DEFAULT_TIER,
  type Dialect,
  type Direction,
  NETWORK_POLICY_ORDER,
  type TrafficPolicy,
  type TrafficRule,
} from '../policy.js';
import {
  allOf,
  ANY_POD,
  anyOf,
  EVERYTHING,
  inBlock,
  inNamespace,
  labelOf,
  labelSelector,
  NAMESPACE_NAME,
  type Selector,
} from '../selector.js';

export function translateCore(source: NetworkPolicyRecord, direction: Direction): TrafficPolicy[] {
  const { namespace, spec } = source;
  const written =
    direction === 'ingress'
      ? (spec.ingress ?? []).map(({ from, ports }) => ({ peers: from, ports }))
      : (spec.egress ?? []).map(({ to, ports }) => ({ peers: to, ports }));
  const rules = written.map(({ peers, ports }, index): TrafficRule => ({
    action: 'allow',
    field: ['spec', direction, index],
    peers: peers?.length ? anyOf(peers.map((peer) => peerSelector(peer, namespace))) : EVERYTHING,
    ports: ports?.length
      ? ports.map(({ protocol, port, endPort }) => ({
          protocol: protocol ? protocol : 'TCP',
          port: port ?? undefined,
          endPort: endPort ?? undefined,
        }))
      : undefined,
  }));
  return [
    {
      source,
      field: ['spec', direction],
      subject: labelSelector(spec.podSelector, labelOf('pod')),
      tier: DEFAULT_TIER.name,
      order: NETWORK_POLICY_ORDER,
      isolates: true,
      rules,
      dialect: CORE,
    },
  ];
}

export function coreRestricts({ spec }: NetworkPolicyRecord, direction: Direction): boolean {
  if (spec.policyTypes?.length) return spec.policyTypes.includes(direction === 'ingress' ? 'Ingress' : 'Egress');
  return direction === 'ingress' || Boolean(spec.egress?.length);
}

function peerSelector(peer: NetworkPolicyPeer, namespace: string): Selector {
  const { ipBlock, namespaceSelector, podSelector } = peer;
  if (ipBlock) return inBlock(ipBlock.cidr ?? '', ipBlock.except);
  const namespaces = namespaceSelector
    ? labelSelector(namespaceSelector, labelOf('namespace'))
    : inNamespace(namespace);
  return allOf([ANY_POD, namespaces, labelSelector(podSelector, labelOf('pod'))]);
}

export const CORE: Dialect = {
  precedence: 'allow-only',
  allow: ({ peer, ports }) => [{ ...peersOf(peer), ports: ports.map(({ port, protocol }) => ({ port, protocol })) }],
};

function peersOf(peer: Allowance['peer']): object {
  if (peer.type === 'node-local-cache') return { to: peer.ranges.map((cidr) => ({ ipBlock: { cidr } })) };
  // The API server's addresses change, and some plugins match no Node by address. So the others go by port alone.
  if (peer.type !== 'pods') return {};
  const namespaceSelector = { matchLabels: { [NAMESPACE_NAME.key]: peer.namespace } };
  const pods = Object.keys(peer.labels).length > 0 ? { podSelector: { matchLabels: peer.labels } } : {};
  return { to: [{ namespaceSelector, ...pods }] };
}
