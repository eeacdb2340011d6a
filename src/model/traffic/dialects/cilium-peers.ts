// Whom a Cilium policy selects: endpoints, entities, ranges and Services.
import { type LabelSelector, selects } from '../../../meta/selectors.js';
import type { CiliumRule } from '../../../resources/cilium/policies.js';
import { CONTROLLER_LABELS } from '../peer.js';
import type { Direction } from '../policy.js';
import {
  allOf,
  ANY_POD,
  anyOf,
  byRole,
  EVERYTHING,
  has,
  inBlock,
  inNamespace,
  inRange,
  keysOf,
  labelOf,
  labelSelector,
  MATCHED_BY_NAME,
  matchIf,
  NAMESPACE_NAME,
  NOTHING,
  type Selector,
  SERVICE_ACCOUNT_NAME,
  type TermReader,
  UNKNOWN,
  valueIn,
  where,
} from '../selector.js';

export const NAMESPACE_KEY = 'io.kubernetes.pod.namespace';
const NAMESPACE_LABEL_PREFIX = 'io.cilium.k8s.namespace.labels.';
const SERVICE_ACCOUNT_KEY = 'io.cilium.k8s.policy.serviceaccount';
const CLUSTER_KEY = 'io.cilium.k8s.policy.cluster';
const SOURCE = /^(?:k8s|any):/;

// The API server may be on a Node or outside. A node-local cache's address is `host` or `world`, by how it is set up.
const WORLD = byRole({ outside: 'yes', 'api-server': 'unknown', 'node-local-cache': 'unknown' });
const CLUSTER = byRole({ pod: 'yes', node: 'yes', 'api-server': 'yes', 'node-local-cache': 'unknown' });
const SOME_NODES = byRole({ node: 'unknown', 'api-server': 'unknown' });
const ENTITIES = new Map<string, Selector>([
  ['all', EVERYTHING],
  ['world', WORLD],
  ['world-ipv4', allOf([WORLD, where(({ family }) => matchIf(family === 'IPv4'))])],
  ['world-ipv6', allOf([WORLD, where(({ family }) => matchIf(family === 'IPv6'))])],
  ['cluster', CLUSTER],
  ['cluster-mesh', CLUSTER],
  ['host', byRole({ node: 'unknown', 'api-server': 'unknown', 'node-local-cache': 'unknown' })],
  ['remote-node', byRole({ node: 'yes', 'api-server': 'unknown' })],
  ['kube-apiserver', byRole({ 'api-server': 'yes', node: 'unknown' })],
  ...['health', 'ingress', 'init', 'none', 'unmanaged'].map((name) => [name, NOTHING] as const),
]);

/** Ranges never match a pod, and match a Node only where the agent is configured so. */
const MATCHED_BY_RANGE = byRole({
  outside: 'yes',
  'node-local-cache': 'yes',
  node: 'unknown',
  'api-server': 'unknown',
});

function entity(name: string): Selector {
  return ENTITIES.get(name) ?? UNKNOWN;
}

const term: TermReader = (written, values) => {
  const key = written.replace(SOURCE, '');
  if (key.startsWith('reserved:')) return entity(key.slice('reserved:'.length));
  if (key === NAMESPACE_KEY) return values ? valueIn(NAMESPACE_NAME, values) : ANY_POD;
  if (key === SERVICE_ACCOUNT_KEY) return values ? valueIn(SERVICE_ACCOUNT_NAME, values) : has(SERVICE_ACCOUNT_NAME);
  if (key === CLUSTER_KEY) return values ? UNKNOWN : ANY_POD;
  if (key.startsWith(NAMESPACE_LABEL_PREFIX))
    return labelOf('namespace')(key.slice(NAMESPACE_LABEL_PREFIX.length), values);
  // By default an identity leaves out the labels that differ between replicas. Other sources are not Kubernetes.
  return CONTROLLER_LABELS.has(key) || key.includes(':') ? UNKNOWN : labelOf('pod')(key, values);
};

function isReserved(selector: LabelSelector): boolean {
  return keysOf(selector).some((key) => key.startsWith('reserved:'));
}

/** A policy of a namespace selects only pods there. Cilium overwrites a label that names another. */
export function subjectSelector(selector: LabelSelector, namespace: string): Selector {
  return labelSelector(selector, (key, values) => {
    const isOverwritten =
      namespace !== '' && key === `k8s:${NAMESPACE_KEY}` && selector.matchLabels?.[key] !== undefined;
    return isOverwritten ? EVERYTHING : term(key, values);
  });
}

/** A peer is in the policy's namespace, unless its selector speaks of namespaces. */
function endpointSelector(selector: LabelSelector, namespace: string): Selector {
  if (isReserved(selector)) return labelSelector(selector, reservedTerm);
  const namesNamespace = keysOf(selector)
    .map((key) => key.replace(SOURCE, ''))
    .some((key) => key === NAMESPACE_KEY || key.startsWith(NAMESPACE_LABEL_PREFIX));
  const scope = namesNamespace || namespace === '' ? [] : [inNamespace(namespace)];
  return allOf([ANY_POD, ...scope, labelSelector(selector, term)]);
}

const reservedTerm: TermReader = (key, values) =>
  key.startsWith('reserved:') ? term(key, values) : allOf([ANY_POD, term(key, values)]);

/** Since Cilium 1.17, a Service stands for the pods that it selects, on every port. */
function serviceSelector({ k8sService, k8sServiceSelector }: NonNullable<CiliumRule['toServices']>[number]): Selector {
  const namespace = (k8sServiceSelector ?? k8sService)?.namespace;
  const selector = k8sServiceSelector?.selector ?? {};
  const isApiServer = k8sService?.serviceName === 'kubernetes' && namespace === 'default';
  if (isApiServer) return byRole({ 'api-server': 'unknown' });
  const hasSources = keysOf(selector).some((key) => key.includes(':'));
  return where(
    ({ services }) => {
      if (!services || hasSources) return 'unknown';
      const inScope = services.filter((service) => !namespace || service.namespace === namespace);
      return matchIf(
        inScope.some(({ name, labels }) =>
          k8sServiceSelector ? selects(selector, labels) : name === k8sService?.serviceName,
        ),
      );
    },
    10 * JSON.stringify(selector).length,
  );
}

export interface Peers {
  readonly endpoints?: CiliumRule['toEndpoints'];
  readonly entities?: CiliumRule['toEntities'];
  readonly cidrs?: CiliumRule['toCIDR'];
  readonly cidrSets?: CiliumRule['toCIDRSet'];
  readonly nodes?: CiliumRule['toNodes'];
  readonly groups?: CiliumRule['toGroups'];
  readonly names?: CiliumRule['toFQDNs'];
  readonly services?: CiliumRule['toServices'];
}

export function writtenPeers(rule: CiliumRule, direction: Direction): Peers {
  return direction === 'ingress'
    ? {
        endpoints: rule.fromEndpoints,
        entities: rule.fromEntities,
        cidrs: rule.fromCIDR,
        cidrSets: rule.fromCIDRSet,
        nodes: rule.fromNodes,
        groups: rule.fromGroups,
      }
    : {
        endpoints: rule.toEndpoints,
        entities: rule.toEntities,
        cidrs: rule.toCIDR,
        cidrSets: rule.toCIDRSet,
        nodes: rule.toNodes,
        groups: rule.toGroups,
        names: rule.toFQDNs,
        services: rule.toServices,
      };
}

/** Undefined where the rule names no peer. */
export function peerSelector(peers: Peers, namespace: string): Selector | undefined {
  const { endpoints, entities, cidrs, cidrSets, nodes, groups, names, services } = peers;
  // An empty list of these selects nobody. An empty list of the others counts as absent.
  if ([endpoints, entities, cidrs, cidrSets, nodes].some((list) => list?.length === 0)) return NOTHING;
  const selectors: Selector[] = [];
  if (endpoints) selectors.push(anyOf(endpoints.map((selector) => endpointSelector(selector, namespace))));
  if (entities) selectors.push(anyOf(entities.map(entity)));
  if (cidrs) selectors.push(allOf([MATCHED_BY_RANGE, anyOf(cidrs.map(inRange))]));
  if (cidrSets) {
    // A set without a range of its own refers to a CiliumCIDRGroup.
    const blocks = cidrSets.map(({ cidr, except }) => (cidr ? inBlock(cidr, except) : UNKNOWN));
    selectors.push(allOf([MATCHED_BY_RANGE, anyOf(blocks)]));
  }
  if (nodes) selectors.push(SOME_NODES);
  if (groups?.length) selectors.push(allOf([MATCHED_BY_RANGE, UNKNOWN]));
  if (names?.length) selectors.push(MATCHED_BY_NAME);
  if (services?.length) selectors.push(anyOf(services.map(serviceSelector)));
  return selectors.length > 1 ? anyOf(selectors) : selectors[0];
}
