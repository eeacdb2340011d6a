import { canonicalName } from '../../dns/names.js';
import { targetsFrom } from '../../dns/targets.js';
import { ANY_HOST } from '../../dns/wildcards.js';
import { metadata, record } from '../../meta/object.js';
import { fields, list, number, type Parsed, pruned, text } from '../../meta/schema.js';
import { type LabelSelector, labelSelector } from '../../meta/selectors.js';
import { Annotations, countAnnotated } from '../external-dns/requests.js';
import { type LoadBalancer, movesByStatus } from '../load-balancer.js';
import { changes } from '../match-conditions.js';
import { type Publisher, publisherIndexes, withoutAnnotations } from '../public-names.js';
import { defineResource, sumOf } from '../resource.js';

export const GATEWAY_GROUP = 'gateway.networking.k8s.io';

export interface Listener {
  readonly name: string;
  /** `ANY_HOST` if it has none. */
  readonly hostname: string;
  readonly port: number;
  /** The kinds of route that its protocol and `allowedRoutes` leave. */
  readonly kinds: readonly string[];
  /** The namespaces whose routes it takes: `Same`, `All`, or those that match the `Selector`. */
  readonly from: string;
  readonly selector: LabelSelector | undefined;
}

/** Its record sets have no names, only the targets that it gives to its routes. */
export interface GatewayRecord extends Publisher<'Gateway'> {
  /** The key under which its routes have it among their parents. */
  readonly key: string;
  readonly listeners: readonly Listener[];
  readonly loadBalancer: LoadBalancer;
  /** If not, none of its routes is published. */
  readonly isForExternalDns: boolean;
}

const listenerSchema = fields({
  name: text,
  hostname: text,
  port: number,
  protocol: text,
  allowedRoutes: fields({
    namespaces: fields({ from: text, selector: labelSelector }),
    kinds: list(fields({ group: text, kind: text })),
  }),
});
const addresses = list(fields({ type: text, value: text }));

export const gateways = defineResource({
  group: GATEWAY_GROUP,
  kind: 'Gateway',
  versions: ['v1', 'v1beta1'],
  plural: 'gateways',
  namespaced: true,
  ruleset: 2,
  custom: true,
  matchCondition: changes('spec', 'metadata.annotations'),
  schema: fields({
    metadata,
    spec: fields({ gatewayClassName: text, listeners: list(listenerSchema), addresses }),
    status: fields({ addresses }),
  }),
  transform({ metadata, spec, status }): GatewayRecord {
    const reported = targetsFrom((status?.addresses ?? []).map(({ value }) => value));
    const requested = (spec?.addresses ?? []).filter(({ type }) => (type ?? 'IPAddress') === 'IPAddress');
    const read = Annotations.orDefaults(metadata?.annotations).filter((one) => one.isForExternalDns);
    return record('Gateway', metadata, {
      key: parentKey('Gateway', metadata?.namespace ?? '', metadata?.name ?? ''),
      listeners: (spec?.listeners ?? []).map(listenerOf),
      loadBalancer: {
        targets: reported.size > 0 ? reported : targetsFrom(requested.map(({ value }) => value)),
        className: spec?.gatewayClassName ?? '',
        moves: movesByStatus(reported),
      },
      isForExternalDns: read.length > 0,
      recordSets: read.map((annotations) => annotations.recordSet([])).filter(({ targets }) => targets.size > 0),
      ignored: [],
    });
  },
  indexes: {
    ...publisherIndexes,
    publicName: ({ listeners }) => listeners.map(({ hostname }) => hostname).filter((name) => name !== ANY_HOST),
  },
  provides: { publicNames: { throughRoutes: true } },
  limit: {
    unit: 'listeners, selector terms and targets',
    perObject: 1000,
    perNamespace: 10_000,
    count: ({ metadata, spec }) =>
      sumOf(spec?.listeners, ({ allowedRoutes }) => 1 + countTerms(allowedRoutes?.namespaces?.selector)) +
      countAnnotated(metadata?.annotations),
    without: withoutAnnotations,
  },
});

export function hasListeners(one: Publisher): one is GatewayRecord {
  return 'listeners' in one;
}

export function parentKey(kind: string, namespace: string, name: string): string {
  return `${kind} ${namespace}/${name}`;
}

function countTerms(selector: LabelSelector | null | undefined): number {
  const expressions = sumOf(selector?.matchExpressions, ({ values }) => 1 + (values?.length ?? 0));
  return Object.keys(selector?.matchLabels ?? {}).length + expressions;
}

const KINDS_BY_PROTOCOL = new Map([
  ['HTTP', ['HTTPRoute', 'GRPCRoute']],
  ['HTTPS', ['HTTPRoute', 'GRPCRoute']],
  ['TLS', ['TLSRoute']],
]);

function listenerOf({ name, hostname, port, protocol, allowedRoutes }: Parsed<typeof listenerSchema>): Listener {
  const allowed = allowedRoutes?.kinds ?? [];
  const isAllowed = (kind: string): boolean =>
    allowed.length === 0 || allowed.some((one) => one.kind === kind && (one.group ?? GATEWAY_GROUP) === GATEWAY_GROUP);
  return {
    name: name ?? '',
    hostname: hostname ? canonicalName(hostname) : ANY_HOST,
    port: port ?? 0,
    kinds: (KINDS_BY_PROTOCOL.get(protocol ?? '') ?? []).filter(isAllowed),
    from: allowedRoutes?.namespaces?.from ?? 'Same',
    selector: pruned<LabelSelector | undefined>(allowedRoutes?.namespaces?.selector ?? undefined, labelSelector),
  };
}
