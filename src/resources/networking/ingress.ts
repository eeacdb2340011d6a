import type { V1Ingress } from '@kubernetes/client-node';
import { canonicalName } from '../../dns/names.js';
import { boundedKey, sizeOfText } from '../../dns/sizes.js';
import { type Targets, targetsFrom } from '../../dns/targets.js';
import { type FieldPath, sharedPath } from '../../meta/field-path.js';
import { metadata, record } from '../../meta/object.js';
import { anything, fields, list, type Parsed, type SchemaOf, text } from '../../meta/schema.js';
import { quoted } from '../../text/quoted.js';
import {
  Annotations,
  countAnnotated,
  distinctNames,
  type Ignored,
  type PublicName,
  type RecordRequests,
  withUnpublished,
} from '../external-dns/requests.js';
import { solvesChallenges } from '../http-paths.js';
import { type LoadBalancer, movesByStatus } from '../load-balancer.js';
import { changes } from '../match-conditions.js';
import {
  type Controller,
  HOSTS_LIMIT,
  type Publisher,
  publisherIndexes,
  toController,
  withoutAnnotations,
} from '../public-names.js';
import { defineResource, sumOf } from '../resource.js';

const schema = fields({
  metadata,
  spec: fields({
    ingressClassName: text,
    defaultBackend: anything,
    rules: list(fields({ host: text, http: fields({ paths: list(fields({ path: text })) }) })),
    tls: list(fields({ hosts: list(text) })),
  }),
  status: fields({ loadBalancer: fields({ ingress: list(fields({ ip: text, hostname: text })) }) }),
}) satisfies SchemaOf<V1Ingress>;

type Ingress = Parsed<typeof schema>;

export const ingresses = defineResource({
  group: 'networking.k8s.io',
  kind: 'Ingress',
  versions: ['v1'],
  plural: 'ingresses',
  namespaced: true,
  ruleset: 2,
  matchCondition: changes('spec', 'metadata.annotations', 'metadata.labels'),
  schema,
  transform(ingress: Ingress): Publisher<'Ingress'> {
    const { metadata, spec, status } = ingress;
    const annotations = metadata?.annotations ?? {};
    const className = boundedKey(spec?.ingressClassName ?? annotations['kubernetes.io/ingress.class'] ?? '');
    const targets = targetsFrom((status?.loadBalancer?.ingress ?? []).flatMap(({ ip, hostname }) => [ip, hostname]));
    const paths = pathsOf(ingress);
    const canary = annotations['nginx.ingress.kubernetes.io/canary'] === 'true';
    const requests = requestsOf(ingress);
    return record('Ingress', metadata, {
      ...requests,
      loadBalancer: { targets, className, moves: moves(className, targets, ingress) },
      controller: { kind: 'ingress class', name: controllerOf(className, ingress), paths: canary ? [] : paths, canary },
      acmeSolver: solvesChallenges(metadata, paths) && requests.recordSets.every((set) => set.targets.size === 0),
    });
  },
  indexes: publisherIndexes,
  provides: { publicNames: { destinationOf: toController } },
  limit: {
    ...HOSTS_LIMIT,
    count: ({ metadata, spec }) =>
      sumOf(spec?.rules, ({ http }) => 1 + sumOf(http?.paths, ({ path }) => sizeOfText(path))) +
      sumOf(spec?.tls, ({ hosts }) => hosts?.length ?? 0) +
      countAnnotated(metadata?.annotations),
    without: withoutAnnotations,
  },
});

function moves(className: string, targets: Targets, { metadata }: Ingress): LoadBalancer['moves'] {
  // It puts a network load balancer in front, which the status shows only later.
  if (metadata?.annotations?.['alb.ingress.kubernetes.io/enable-frontend-nlb'] === 'true') return 'no';
  return targets.size === 0 && className === 'alb' ? 'perhaps' : movesByStatus(targets);
}

/** Ingresses with the same one are served together. It is the class, where that has one load balancer for all. */
function controllerOf(className: string, { metadata }: Ingress): string {
  // Google Cloud makes a load balancer for each Ingress, and AWS one for each group.
  if (className === 'gce' || className === 'gce-internal') {
    return `${className} (${metadata?.namespace ?? ''}/${metadata?.name ?? ''})`;
  }
  const group = metadata?.annotations?.['alb.ingress.kubernetes.io/group.name'];
  return group && className.includes('alb') ? `${className} (${boundedKey(group)})` : className;
}

function requestsOf({ metadata, spec }: Ingress): RecordRequests {
  const hostAt = (host: string | null | undefined, field: FieldPath, from: PublicName['from']): PublicName[] =>
    host ? [{ name: canonicalName(host), field: sharedPath(field), from }] : [];
  const served = distinctNames(
    (spec?.rules ?? []).flatMap(({ host }, i) => hostAt(host, ['spec', 'rules', i, 'host'], 'host')),
  );
  const certified = (spec?.tls ?? []).flatMap(({ hosts }, i) =>
    (hosts ?? []).flatMap((host, j) => hostAt(host, ['spec', 'tls', i, 'hosts', j], 'tls')),
  );
  const read = Annotations.orDefaults(metadata?.annotations).filter((one) => one.isForExternalDns);
  const sets = read.map((annotations) => {
    const source = annotations.get(SOURCE)?.toLowerCase();
    const takesDefined = source === undefined || source === 'defined-hosts-only';
    const annotated = source === undefined || source === 'annotation-only' ? annotations.names('hostname') : [];
    const names = distinctNames(takesDefined ? [...served, ...annotated, ...certified] : annotated);
    // A host that is served stays one, though it is published through the annotation.
    const hosts = new Map(served.map((host) => [host.name, host]));
    return annotations.recordSet(names.map((publicName) => hosts.get(publicName.name) ?? publicName));
  });
  return {
    recordSets: withUnpublished(sets, served),
    ignored: read.flatMap((annotations) => [...annotations.ignoredTtl(), ...unknownSource(annotations)]),
  };
}

const SOURCE = 'ingress-hostname-source';

function unknownSource(annotations: Annotations): Ignored[] {
  const source = annotations.get(SOURCE);
  if (source === undefined || ['defined-hosts-only', 'annotation-only'].includes(source.toLowerCase())) return [];
  const message = `external-dns does not know the value ${quoted(source)}, and would publish none of this Ingress's names.`;
  return [
    { field: annotations.field(SOURCE), message, fix: 'Use "defined-hosts-only" or "annotation-only", or remove it.' },
  ];
}

function pathsOf({ spec }: Ingress): Controller['paths'] {
  return (spec?.rules ?? []).flatMap(({ host, http }, i) => {
    if (!host) return [];
    const name = canonicalName(host);
    if (!http && spec?.defaultBackend)
      return [{ host: name, path: '/', conditions: '', field: sharedPath(['spec', 'rules', i, 'host']) }];
    return (http?.paths ?? []).map(({ path }, j) => ({
      host: name,
      path: path ? path : '/',
      conditions: '',
      field: sharedPath(['spec', 'rules', i, 'http', 'paths', j]),
    }));
  });
}
