// AdminNetworkPolicy, BaselineAdminNetworkPolicy, and ClusterNetworkPolicy, which succeeds both.
import type { FieldPath } from '../../../meta/field-path.js';
import type { AdminPeer, AdminPolicyRecord, AdminRule } from '../../../resources/network-policy-api/policies.js';
import type { Port } from '../peer.js';
import {
  type Action,
  ADMIN_TIER,
  type Allowance,
  BASELINE_TIER,
  type Dialect,
  type Direction,
  type PortRange,
  type TrafficPolicy,
  type TrafficRule,
} from '../policy.js';
import {
  allOf,
  ANY_POD,
  anyOf,
  byRole,
  inRange,
  keysOf,
  labelOf,
  labelSelector,
  MATCHED_BY_NAME,
  NAMESPACE_NAME,
  type Selector,
  UNKNOWN,
} from '../selector.js';

const ACTIONS = new Map<unknown, Action>([
  ['Allow', 'allow'],
  ['Accept', 'allow'],
  ['Deny', 'deny'],
  ['Pass', 'pass'],
]);

export function translateAdmin(source: AdminPolicyRecord, direction: Direction): TrafficPolicy[] {
  const { kind, spec } = source;
  const written = spec[direction] ?? [];
  const isBaseline = kind === 'BaselineAdminNetworkPolicy' || spec.tier === 'Baseline';
  return [
    {
      source,
      field: ['spec', direction],
      subject: podsOf(spec.subject ?? {}) ?? UNKNOWN,
      tier: (isBaseline ? BASELINE_TIER : ADMIN_TIER).name,
      order: spec.priority ?? Infinity,
      isolates: false,
      rules: written.flatMap((rule, index) => translateRule(rule, direction, ['spec', direction, index])),
      dialect: kind === 'ClusterNetworkPolicy' ? CLUSTER : ADMIN,
    },
  ];
}

function translateRule(rule: AdminRule, direction: Direction, field: FieldPath): TrafficRule[] {
  const peers = anyOf(((direction === 'ingress' ? rule.from : rule.to) ?? []).map(peerSelector));
  const ports = portsOf(rule);
  const action = ACTIONS.get(rule.action);
  if (action && ports !== 'unknown') return [{ action, field, peers, ports }];
  return (action ? [action] : (['allow', 'deny'] as const)).map((guess) => ({
    action: guess,
    field,
    peers: allOf([peers, UNKNOWN]),
    ports: undefined,
  }));
}

function podsOf({ namespaces, pods }: Pick<AdminPeer, 'namespaces' | 'pods'>): Selector | undefined {
  // Early releases nested the selector, or compared labels with the subject's.
  if (namespaces?.namespaceSelector ?? namespaces?.sameLabels ?? namespaces?.notSameLabels ?? pods?.namespaces) {
    return allOf([ANY_POD, UNKNOWN]);
  }
  if (!namespaces && !pods) return undefined;
  const inNamespaces = labelSelector(namespaces ?? pods?.namespaceSelector, labelOf('namespace'));
  return allOf([ANY_POD, inNamespaces, labelSelector(pods?.podSelector, labelOf('pod'))]);
}

function peerSelector(peer: AdminPeer): Selector {
  if (peer.networks) return anyOf(peer.networks.map(inRange));
  if (peer.nodes) return byRole({ node: keysOf(peer.nodes).length === 0 ? 'yes' : 'unknown', 'api-server': 'unknown' });
  if (peer.domainNames) return MATCHED_BY_NAME;
  return podsOf(peer) ?? UNKNOWN;
}

function portsOf({ ports, protocols }: AdminRule): PortRange[] | 'unknown' | undefined {
  const ranges = [...(ports ?? []).map(adminPort), ...(protocols ?? []).map(clusterPort)];
  if (ranges.length === 0) return undefined;
  return ranges.every((range) => range !== undefined) ? ranges : 'unknown';
}

function adminPort({
  portNumber,
  portRange,
  namedPort,
}: NonNullable<AdminRule['ports']>[number]): PortRange | undefined {
  if (namedPort) return { protocol: undefined, port: namedPort };
  if (portNumber) return { protocol: portNumber.protocol ?? 'TCP', port: portNumber.port ?? 0 };
  if (!portRange) return undefined;
  return { protocol: portRange.protocol ?? 'TCP', port: portRange.start ?? 0, endPort: portRange.end ?? 0 };
}

function clusterPort(match: NonNullable<AdminRule['protocols']>[number]): PortRange | undefined {
  if (match.destinationNamedPort) return { protocol: undefined, port: match.destinationNamedPort };
  const protocol = (['tcp', 'udp', 'sctp'] as const).find((name) => match[name]);
  if (!protocol) return undefined;
  const { number, range } = match[protocol]?.destinationPort ?? {};
  return {
    protocol: protocol.toUpperCase(),
    port: number ?? range?.start ?? undefined,
    endPort: range?.end ?? undefined,
  };
}

const ADMIN: Dialect = {
  precedence: 'first-match',
  allow: ({ peer, ports }) => [
    {
      action: 'Allow',
      ...peersOf(peer),
      ports: ports.map(({ protocol, port }) => ({ portNumber: { protocol, port } })),
    },
  ],
};

const CLUSTER: Dialect = {
  precedence: 'first-match',
  allow: ({ peer, ports }) => [{ action: 'Accept', ...peersOf(peer), protocols: ports.map(protocolMatch) }],
};

function protocolMatch({ protocol, port }: Port): object {
  return { [protocol.toLowerCase()]: { destinationPort: { number: port } } };
}

function peersOf(peer: Allowance['peer']): object {
  if (peer.type === 'clients') return { from: [{ namespaces: {} }] };
  if (peer.type === 'node-local-cache') return { to: [{ networks: peer.ranges }] };
  if (peer.type !== 'pods') return { to: [{ networks: ['0.0.0.0/0', '::/0'] }] };
  const namespaceSelector = { matchLabels: { [NAMESPACE_NAME.key]: peer.namespace } };
  return { to: [{ pods: { namespaceSelector, podSelector: { matchLabels: peer.labels } } }] };
}
