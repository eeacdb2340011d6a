// CiliumNetworkPolicy and CiliumClusterwideNetworkPolicy.
import { canonicalName } from '../../../dns/names.js';
import type { CiliumPolicyRecord, CiliumRule, CiliumSpec } from '../../../resources/cilium/policies.js';
import {
  type Action,
  type Allowance,
  DEFAULT_TIER,
  type Dialect,
  type Direction,
  NETWORK_POLICY_ORDER,
  type PortRange,
  type TrafficPolicy,
  type TrafficRule,
} from '../policy.js';
import { allOf, EVERYTHING, UNKNOWN } from '../selector.js';
import { NAMESPACE_KEY, peerLists, peersOf, subjectSelector } from './cilium-peers.js';

type PortRule = NonNullable<CiliumRule['toPorts']>[number];

const RULE_LISTS = ['ingress', 'ingressDeny', 'egress', 'egressDeny'] as const;
const PEER_KINDS = ['Endpoints', 'Entities', 'CIDR', 'CIDRSet', 'Nodes', 'Groups'] as const;

export function translateCilium(source: CiliumPolicyRecord, direction: Direction): TrafficPolicy[] {
  // The agent ignores an object that it finds invalid, or goes on with its last valid version.
  const isInDoubt = source.specs.some(({ spec }) => mayBeRejected(spec));
  return source.specs.flatMap(({ field, spec }) => {
    const [allows, denies] = [spec[direction] ?? [], spec[`${direction}Deny`] ?? []];
    // One with a nodeSelector is a host policy.
    if (!spec.endpointSelector || allows.length + denies.length === 0) return [];
    const selector = subjectSelector(spec.endpointSelector, source.namespace);
    const shared = {
      source,
      field: `${field}.${direction}`,
      subject: isInDoubt ? allOf([selector, UNKNOWN]) : selector,
      tier: DEFAULT_TIER.name,
      dialect: allows.some(({ toFQDNs }) => toFQDNs?.length) ? WITH_DNS_PROXY : CILIUM,
    };
    const translate = (rules: readonly CiliumRule[], action: Action, list: string): TrafficRule[] =>
      rules.flatMap((rule, index) =>
        translateRule(rule, direction, source.namespace, { action, field: `${field}.${list}[${index}]` }),
      );
    const denyRules = [...translate(denies, 'deny', `${direction}Deny`), ...requirements(allows, shared.field)];
    const allowing: TrafficPolicy = {
      ...shared,
      order: NETWORK_POLICY_ORDER,
      isolates: spec.enableDefaultDeny?.[direction] ?? true,
      rules: translate(allows, 'allow', direction),
    };
    // A deny rule goes before the allow rules of every policy, core NetworkPolicies included.
    return denyRules.length > 0
      ? [{ ...shared, order: -Infinity, isolates: false, rules: denyRules }, allowing]
      : [allowing];
  });
}

function translateRule(
  rule: CiliumRule,
  direction: Direction,
  namespace: string,
  { action, field }: Pick<TrafficRule, 'action' | 'field'>,
): TrafficRule[] {
  const lists = peerLists(rule, direction, namespace);
  const portRules = rule.toPorts ?? [];
  // `{}` matches nothing: it is how a policy asks for default deny alone.
  if (rule.icmps?.length || lists.length + portRules.length === 0) return [];
  const peers = lists.length > 0 ? peersOf(lists) : EVERYTHING;
  if (portRules.length === 0) return [{ action, field, peers, ports: undefined }];
  return portRules.map((portRule, index) => {
    const [ports, dnsPatterns] = [portsOf(portRule), patternsOf(portRule)];
    return { action, field: dnsPatterns ? `${field}.toPorts[${index}].rules.dns` : field, peers, ports, dnsPatterns };
  });
}

function portsOf({ ports }: PortRule): PortRange[] {
  return (ports ?? []).map(({ port, endPort, protocol }) => {
    const upperCase = protocol?.toUpperCase() ?? '';
    const number = /^\d*$/.test(String(port ?? '')) ? Number(port ?? 0) : undefined;
    return {
      protocol: upperCase === '' || upperCase === 'ANY' ? undefined : upperCase,
      port: number === 0 ? undefined : (number ?? String(port).toLowerCase()),
      endPort: endPort ?? undefined,
    };
  });
}

function patternsOf({ rules }: PortRule): string[] | undefined {
  if (!rules?.dns?.length) return undefined;
  return rules.dns
    .flatMap(({ matchName, matchPattern }) => [matchName, matchPattern])
    .flatMap((pattern) => (pattern ? canonicalName(pattern.trim()) : []));
}

/** `fromRequires` and `toRequires` narrowed the rules of all policies until Cilium 1.19 removed them. */
function requirements(rules: readonly CiliumRule[], list: string): TrafficRule[] {
  return rules.flatMap(({ fromRequires, toRequires }, index) =>
    (fromRequires ?? toRequires)?.length
      ? { action: 'deny', field: `${list}[${index}]`, peers: UNKNOWN, ports: undefined }
      : [],
  );
}

function mayBeRejected(spec: CiliumSpec): boolean {
  const hasDnsRules = ({ toPorts }: CiliumRule): boolean => toPorts?.some(({ rules }) => rules?.dns?.length) ?? false;
  const mixesPeers = (rule: CiliumRule): boolean => {
    const lists = PEER_KINDS.flatMap((kind) => [rule[`from${kind}`], rule[`to${kind}`]]);
    return [...lists, rule.toFQDNs, rule.toServices].filter((list) => list?.length).length > 1;
  };
  const mixesPorts = ({ icmps, toPorts }: CiliumRule): boolean => Boolean(icmps?.length && toPorts?.length);
  const rules = RULE_LISTS.flatMap((list) => spec[list] ?? []);
  return (
    rules.length === 0 ||
    Boolean(spec.endpointSelector) === Boolean(spec.nodeSelector) ||
    (spec.ingress ?? []).some(hasDnsRules) ||
    rules.some((rule) => mixesPeers(rule) || mixesPorts(rule))
  );
}

const CILIUM: Dialect = { precedence: 'deny-wins', allow: (allowance) => allowRules(allowance, {}) };

/** `toFQDNs` matches only the addresses that the DNS proxy has seen, so the queries must go through it. */
const WITH_DNS_PROXY: Dialect = {
  precedence: 'deny-wins',
  allow(allowance) {
    const isQuery = allowance.peer.type === 'pods' || allowance.peer.type === 'node-local-cache';
    return allowRules(allowance, isQuery ? { rules: { dns: [{ matchPattern: '*' }] } } : {});
  },
};

function allowRules({ peer, ports }: Allowance, layer7: object): object[] {
  const toPorts = [{ ports: ports.map(({ port, protocol }) => ({ port: String(port), protocol })), ...layer7 }];
  switch (peer.type) {
    case 'pods':
      return [
        { toEndpoints: [{ matchLabels: { [`k8s:${NAMESPACE_KEY}`]: peer.namespace, ...peer.labels } }], toPorts },
      ];
    case 'node-local-cache':
      return [
        { toCIDR: peer.ranges, toPorts },
        { toEntities: ['host'], toPorts },
      ];
    case 'clients':
      return [{ fromEntities: ['cluster'], toPorts }];
    case 'api-server':
      return [{ toEntities: ['kube-apiserver'] }];
    case 'upstream':
      return [{ toEntities: ['world'], toPorts }];
  }
}
