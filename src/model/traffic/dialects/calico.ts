// Calico's NetworkPolicy and GlobalNetworkPolicy.
import type { FieldPath } from '../../../meta/field-path.js';
import type { CalicoEntity, CalicoPolicyRecord, CalicoRule } from '../../../resources/calico/policies.js';
import type { BackedService, Peer } from '../peer.js';
import {
  type Action,
  type Allowance,
  type Dialect,
  type Direction,
  type Flow,
  type PortRange,
  type TrafficPolicy,
  type TrafficRule,
} from '../policy.js';
import {
  allOf,
  anyOf,
  byRole,
  EVERYTHING,
  inNamespace,
  inRange,
  type Match,
  matchIf,
  NAMESPACE_NAME,
  not,
  NOTHING,
  type Selector,
  SERVICE_ACCOUNT_NAME,
  UNKNOWN,
  valueIn,
  where,
} from '../selector.js';
import { type LabelReader, parseCalicoSelector } from './calico-selector.js';

const ACTIONS = new Map<unknown, Action>([
  ['Allow', 'allow'],
  ['Deny', 'deny'],
  ['Pass', 'pass'],
]);
const PROTOCOL_NUMBERS = new Map([
  ['6', 'TCP'],
  ['17', 'UDP'],
  ['132', 'SCTP'],
]);
const NAME_LABEL = 'projectcalico.org/name';

const podLabel: LabelReader = (label) => {
  if (label === 'projectcalico.org/namespace') return NAMESPACE_NAME;
  if (label === 'projectcalico.org/serviceaccount') return SERVICE_ACCOUNT_NAME;
  if (label === 'projectcalico.org/orchestrator') return { always: 'k8s' };
  // A pod inherits the labels of its namespace and its service account under these prefixes.
  if (label.startsWith('pcns.')) return namespaceLabel(label.slice('pcns.'.length));
  if (label.startsWith('pcsa.')) return serviceAccountLabel(label.slice('pcsa.'.length));
  return { of: 'pod', key: label };
};
const namespaceLabel: LabelReader = (key) => (key === NAME_LABEL ? NAMESPACE_NAME : { of: 'namespace', key });
const serviceAccountLabel: LabelReader = (key) => (key === NAME_LABEL ? SERVICE_ACCOUNT_NAME : undefined);

function selector(text: string | null | undefined, read: LabelReader): Selector {
  return text ? (parseCalicoSelector(text, read) ?? UNKNOWN) : EVERYTHING;
}

/** Here `global()` stands for what has no namespace, so for no pod. */
function namespaces(text: string | null | undefined): Selector {
  return text ? (parseCalicoSelector(text, namespaceLabel, NOTHING) ?? UNKNOWN) : EVERYTHING;
}

export function translateCalico(source: CalicoPolicyRecord, direction: Direction): TrafficPolicy[] {
  const { namespace, spec, tier, shortName } = source;
  const subject = allOf([
    selector(spec.selector, podLabel),
    namespaces(spec.namespaceSelector),
    selector(spec.serviceAccountSelector, serviceAccountLabel),
  ]);
  const rules = (spec[direction] ?? [])
    .map((rule, index) => translateRule(rule, direction, namespace, ['spec', direction, index]))
    .filter((rule) => rule !== undefined);
  return [
    {
      source,
      field: ['spec', direction],
      subject,
      tier,
      order: spec.order ?? Infinity,
      tieBreak: `${shortName}/${namespace}`,
      isolates: true,
      rules,
      dialect: CALICO,
    },
  ];
}

export function calicoRestricts({ spec }: CalicoPolicyRecord, direction: Direction): boolean {
  // These two apply to host endpoints alone.
  if (spec.doNotTrack || spec.preDNAT) return false;
  if (spec.types?.length) return spec.types.includes(direction === 'ingress' ? 'Ingress' : 'Egress');
  const hasEgress = Boolean(spec.egress?.length);
  return direction === 'egress' ? hasEgress : !hasEgress || Boolean(spec.ingress?.length);
}

function translateRule(
  rule: CalicoRule,
  direction: Direction,
  namespace: string,
  field: FieldPath,
): TrafficRule | undefined {
  if (rule.action === 'Log') return undefined;
  const { source, destination, ipVersion } = rule;
  const action = ACTIONS.get(rule.action);
  // A client picks its own port, and HTTP is not modelled.
  const isInDoubt = !action || [rule.http, source?.ports?.length, source?.notPorts?.length].some(Boolean);
  const subject = entitySelector(direction === 'egress' ? source : destination, namespace);
  const protocol = protocolOf(rule.protocol);
  const notProtocol = protocolOf(rule.notProtocol);
  const notPorts = destination?.notPorts?.map((port) => portRange(port, protocol));
  const service = direction === 'egress' ? destination?.services : undefined;
  return {
    action: action ?? 'allow',
    field,
    peers: allOf([
      entitySelector(direction === 'egress' ? destination : source, namespace),
      ipVersion ? where(({ family }) => matchIf(family === `IPv${ipVersion}`)) : EVERYTHING,
      isInDoubt ? UNKNOWN : EVERYTHING,
    ]),
    subject: subject === EVERYTHING ? undefined : subject,
    ports: destination?.ports?.length ? destination.ports.map((port) => portRange(port, protocol)) : [{ protocol }],
    exceptPorts: notProtocol === undefined ? notPorts : [...(notPorts ?? []), { protocol: notProtocol }],
    servicePorts: service ? (flow) => isServicePort(flow, service, namespace) : undefined,
  };
}

function protocolOf(written: string | number | null | undefined): string | undefined {
  return written == null ? undefined : (PROTOCOL_NUMBERS.get(String(written)) ?? String(written).toUpperCase());
}

/** A number, a range such as `1:1024`, or a name. */
function portRange(written: string | number, protocol: string | undefined): PortRange {
  const [, first, last] = /^(\d+)(?::(\d+))?$/.exec(String(written)) ?? [];
  return first === undefined
    ? { protocol, port: written }
    : { protocol, port: Number(first), endPort: Number(last ?? first) };
}

function entitySelector(entity: CalicoEntity | null | undefined, namespace: string): Selector {
  if (!entity) return EVERYTHING;
  const { nets, notNets, services, domains } = entity;
  return allOf([
    selectedEndpoints(entity, namespace),
    nets?.length ? anyOf(nets.map(inRange)) : EVERYTHING,
    notNets?.length ? not(anyOf(notNets.map(inRange))) : EVERYTHING,
    services ? where((endpoint) => isBehind(endpoint, services, namespace), 10) : EVERYTHING,
    domains?.length ? byRole({ outside: 'unknown', 'api-server': 'unknown' }) : EVERYTHING,
  ]);
}

/** Any selector confines a rule to the policy's namespace, unless a namespaceSelector names others. */
function selectedEndpoints(entity: CalicoEntity, namespace: string): Selector {
  const { selector: own, notSelector, namespaceSelector, serviceAccounts } = entity;
  const names = serviceAccounts?.names ?? [];
  const isPositive = [own, namespaceSelector, serviceAccounts?.selector, names[0]].some(Boolean);
  if (!isPositive && !notSelector) return EVERYTHING;
  const excluded = notSelector ? [not(orNetworkSets(selector(notSelector, podLabel), true))] : [];
  if (!isPositive && namespace === '') return allOf(excluded);
  const pods = allOf([
    namespaceSelector || namespace === '' ? namespaces(namespaceSelector) : inNamespace(namespace),
    selector(own, podLabel),
    selector(serviceAccounts?.selector, serviceAccountLabel),
    names.length > 0 ? valueIn(SERVICE_ACCOUNT_NAME, names) : EVERYTHING,
  ]);
  return allOf([orNetworkSets(pods, Boolean(own) || Boolean(namespaceSelector?.includes('global('))), ...excluded]);
}

/**
 * A selector also finds network sets and host endpoints, which dnsguard does not read. So it may always find a Node, and
 * may find any other address unless it plainly means pods: by their namespace alone, their account, or `k8s-app`.
 */
function orNetworkSets(pods: Selector, testsLabels: boolean): Selector {
  const meansPods =
    !testsLabels || pods.requirements.some(({ of, key }) => of === 'service-account' || key === 'k8s-app');
  return where((endpoint) => {
    if (endpoint.role === 'pod') return pods.matches(endpoint);
    return meansPods && endpoint.role !== 'node' ? 'no' : 'unknown';
  }, pods.cost + 1);
}

type ServiceMatch = NonNullable<CalicoEntity['services']>;

function findService({ services }: Peer, { name, namespace }: ServiceMatch, own: string): BackedService | undefined {
  return services?.find((service) => service.name === name && service.namespace === (namespace ? namespace : own));
}

function isBehind(endpoint: Peer, service: ServiceMatch, namespace: string): Match {
  if (service.name === 'kubernetes' && service.namespace === 'default') return matchIf(endpoint.role === 'api-server');
  return endpoint.services ? matchIf(findService(endpoint, service, namespace) !== undefined) : 'unknown';
}

function isServicePort({ peer, port }: Flow, service: ServiceMatch, namespace: string): Match {
  if (peer.role === 'api-server' && port) return 'yes';
  const targetPorts = findService(peer, service, namespace)?.targetPorts;
  if (!port || !targetPorts) return 'unknown';
  return matchIf(targetPorts.some((target) => target.protocol === port.protocol && target.port === port.port));
}

const CALICO: Dialect = {
  precedence: 'first-match',
  allow({ peer, ports }) {
    if (peer.type === 'api-server') {
      return [{ action: 'Allow', destination: { services: { name: 'kubernetes', namespace: 'default' } } }];
    }
    return ports.map(({ protocol, port }) => ({
      action: 'Allow',
      protocol,
      destination: { ...entityOf(peer), ports: [port] },
    }));
  },
};

function entityOf(peer: Allowance['peer']): object {
  if (peer.type === 'node-local-cache') return { nets: peer.ranges };
  if (peer.type !== 'pods') return {};
  const terms = Object.entries(peer.labels).map(([key, value]) => `${key} == '${value}'`);
  return { namespaceSelector: `${NAME_LABEL} == '${peer.namespace}'`, selector: terms.join(' && ') || 'all()' };
}
