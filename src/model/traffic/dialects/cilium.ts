// CiliumNetworkPolicy and CiliumClusterwideNetworkPolicy.
import { canonicalName } from '../../../dns/names.js';
import { type FieldPath, formatField } from '../../../meta/field-path.js';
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
import { allOf, EVERYTHING, type Selector, UNKNOWN } from '../selector.js';
import { NAMESPACE_KEY, peerSelector, subjectSelector, writtenPeers } from './cilium-peers.js';

type PortRule = NonNullable<CiliumRule['toPorts']>[number];

export function translateCilium(source: CiliumPolicyRecord, direction: Direction): TrafficPolicy[] {
  // The agent ignores an object that it finds invalid, or goes on with its last valid version.
  const isInDoubt = source.specs.some(({ spec }) => mayBeRejected(spec));
  const policies: TrafficPolicy[] = [];
  for (const { field: path, spec } of source.specs) {
    const [allows, denies] =
      direction === 'ingress' ? [spec.ingress, spec.ingressDeny] : [spec.egress, spec.egressDeny];
    // One with a nodeSelector is a host policy.
    if (!spec.endpointSelector || (!allows?.length && !denies?.length)) continue;
    const field = path.concat(direction);
    const subject = allOf([subjectSelector(spec.endpointSelector, source.namespace), isInDoubt ? UNKNOWN : EVERYTHING]);
    const dialect = allows?.some(({ toFQDNs }) => toFQDNs?.length) ? WITH_DNS_PROXY : CILIUM;
    const add = (order: number, isolates: boolean, rules: TrafficRule[], optOut?: string): void => {
      policies.push({ source, field, subject, tier: DEFAULT_TIER.name, order, isolates, optOut, rules, dialect });
    };
    const translate = (written: CiliumSpec['egress'], action: Action, list: FieldPath): TrafficRule[] => {
      const rules: TrafficRule[] = [];
      written?.forEach((rule, index) => {
        const peers = peerSelector(writtenPeers(rule, direction), source.namespace);
        for (const one of translateRule(rule, peers, action, list.concat(index))) rules.push(one);
      });
      return rules;
    };
    // A deny rule goes before the allow rules of every policy, core NetworkPolicies included.
    const denyRules = translate(denies, 'deny', [...path, `${direction}Deny`]).concat(
      requirements(allows ?? [], field),
    );
    if (denyRules.length > 0) add(-Infinity, false, denyRules);
    const asked = spec.enableDefaultDeny?.[direction];
    const optOut =
      !asked && !allows?.length && denyRules.length > 0
        ? formatField([...path, 'enableDefaultDeny', direction])
        : undefined;
    add(NETWORK_POLICY_ORDER, asked ?? true, translate(allows, 'allow', field), optOut);
  }
  return policies;
}

function translateRule(rule: CiliumRule, peers: Selector | undefined, action: Action, field: FieldPath): TrafficRule[] {
  if (rule.icmps?.length) return [];
  // `{}` matches nothing: it is how a policy asks for default deny alone.
  if (!rule.toPorts?.length) return peers ? [{ action, field, peers, ports: undefined }] : [];
  return rule.toPorts.map((portRule, index) => {
    const dnsPatterns = patternsOf(portRule);
    const place = dnsPatterns ? field.concat('toPorts', index, 'rules', 'dns') : field;
    return { action, field: place, peers: peers ?? EVERYTHING, ports: portsOf(portRule), dnsPatterns };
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
  const written = [
    ...rules.dns.map(({ matchName }) => matchName),
    ...rules.dns.map(({ matchPattern }) => matchPattern),
  ];
  return written.filter((pattern) => typeof pattern === 'string').map((pattern) => canonicalName(pattern.trim()));
}

/** `fromRequires` and `toRequires` narrowed the rules of all policies until Cilium 1.19 removed them. */
function requirements(rules: readonly CiliumRule[], list: FieldPath): TrafficRule[] {
  return rules.flatMap(({ fromRequires, toRequires }, index) =>
    (fromRequires ?? toRequires)?.length
      ? { action: 'deny', field: list.concat(index), peers: UNKNOWN, ports: undefined }
      : [],
  );
}

function mayBeRejected(spec: CiliumSpec): boolean {
  const ingress = [...(spec.ingress ?? []), ...(spec.ingressDeny ?? [])];
  const egress = [...(spec.egress ?? []), ...(spec.egressDeny ?? [])];
  return (
    ingress.length + egress.length === 0 ||
    Boolean(spec.endpointSelector) === Boolean(spec.nodeSelector) ||
    ingress.some((rule) => mixesKinds(rule, 'ingress') || rule.toPorts?.some(({ rules }) => rules?.dns?.length)) ||
    egress.some((rule) => mixesKinds(rule, 'egress'))
  );
}

/** A rule may have one kind of peer, and either ports or ICMP types. */
function mixesKinds(rule: CiliumRule, direction: Direction): boolean {
  const lists = Object.values(writtenPeers(rule, direction)) as (readonly unknown[] | null | undefined)[];
  return lists.filter((list) => list?.length).length > 1 || Boolean(rule.icmps?.length && rule.toPorts?.length);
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
