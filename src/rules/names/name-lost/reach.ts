// Which uses of names a change can bear on. It is worked out in the same way before and after, and is bounded.
import { isDeepStrictEqual } from 'node:util';
import { groupBy } from '../../../collections/group-by.js';
import { take } from '../../../collections/iterables.js';
import { canonicalName } from '../../../dns/names.js';
import type { ObjectRecord } from '../../../meta/object.js';
import type { Change, Context } from '../../../model/context.js';
import { clusterCorefile } from '../../../model/corefile/cluster.js';
import { namesRewrittenTo } from '../../../model/corefile/rewritten.js';
import { holdsClusterDns, isResolver, mayHostResolver } from '../../../model/setup/dns-service.js';
import { everyUse, holdersOf, type Use, useProviders, usesOf } from '../../../model/uses/uses.js';
import { asWorkload, selectsTemplate } from '../../../model/workloads.js';
import type { DnsConfigMapRecord } from '../../../resources/core/dns-config-map.js';
import type { NamespaceRecord } from '../../../resources/core/namespace.js';
import { type ServiceRecord, services } from '../../../resources/core/service.js';
import type { DnsWorkloadRecord } from '../../../resources/dns-workload.js';
import { keyOfQuery, keysOfName, serviceKey } from '../../../resources/name-uses.js';
import type { WorkloadRecord } from '../../../resources/workload.js';
import { podSources } from '../../../resources/workloads.js';
import { isPolicyChange, versionsOn } from '../../network-policies/policy-change.js';

export interface Reach {
  /** The names of these Services of the written object's namespace. The empty name stands for all. */
  readonly services?: readonly string[];
  /** The queries of this namespace's pods or, if it is empty, of all pods, on their way to cluster DNS. */
  readonly queriesOf?: string;
  /** The written workload's own queries. */
  readonly ownQueries?: boolean;
  /** Any name that the Corefile answers for. Those with a label from this text come first. */
  readonly corefile?: string;
  /** Whether cluster DNS has pods at all. */
  readonly dnsPods?: boolean;
}

/** Of the Services that one change is followed through, ExternalNames included. */
const MAX_SERVICES = 200;
/** So that no tenant can make another's review dear: of the objects of one kind with a name, and of another namespace's. */
const MAX_HOLDERS = { ofKind: 2000, ofNamespace: 25 };

const differs = <R extends object>(a: R, b: R | undefined, ...keys: (keyof R)[]): boolean =>
  keys.some((key) => !isDeepStrictEqual(a[key], b?.[key]));

export function reachOf(change: Change, context: Context): Reach {
  const { resource, record, previous, operation } = change;
  const isDnsNamespace = mayHostResolver(record, context.policy);
  if (isPolicyChange(change)) {
    const isShared = record.namespace === '' || isDnsNamespace;
    if (versionsOn.egress(change).length + (isShared ? versionsOn.ingress(change).length : 0) === 0) return {};
    return previous && isDeepStrictEqual({ ...previous, ...stampOf(record) }, record)
      ? {}
      : { queriesOf: isShared ? '' : record.namespace };
  }
  if (podSources.some((one) => one === resource)) return ofWorkload(change as Change<WorkloadRecord>, context);
  if (operation === 'CREATE' && record.kind !== 'ConfigMap') return {};
  const isGone = operation === 'DELETE';
  if (resource === services) {
    const [service, old] = [record, previous] as [ServiceRecord, ServiceRecord | undefined];
    if (!isGone && !differs(service, old, 'headless', 'selector', 'ports', 'externalName')) return {};
    const isDns = isResolver(old ?? service, context.policy);
    // The DNS Service has rules of its own, which warn. Only `check` must also fail when it goes.
    return {
      services: [service.name],
      dnsPods: isDns && isGone && context.isUnhurried === true,
      ...(isDns && !isGone && { queriesOf: '' }),
    };
  }
  if (record.kind === 'Namespace') {
    if (isGone) return { services: [''] };
    const isShared = mayHostResolver({ namespace: record.name }, context.policy);
    return differs(record as NamespaceRecord, previous as NamespaceRecord, 'labels')
      ? { queriesOf: isShared ? '' : record.name }
      : {};
  }
  const [now, old] = [record, previous] as (DnsConfigMapRecord & DnsWorkloadRecord)[];
  if (!now || !(isGone ? record.kind === 'ConfigMap' : differs(now, old, 'data', 'container'))) return {};
  return {
    corefile: [now, old]
      .flatMap((one) => [...((one as Partial<DnsConfigMapRecord> | undefined)?.data?.values() ?? [])])
      .join('\n'),
  };
}

const stampOf = ({ uid, created, version }: ObjectRecord): Partial<ObjectRecord> => ({ uid, created, version });

function ofWorkload({ record, previous, operation }: Change<WorkloadRecord>, context: Context): Reach {
  const [now, old] =
    operation === 'DELETE' ? [undefined, asWorkload(record)] : [asWorkload(record), previous && asWorkload(previous)];
  const hasOtherPods =
    !now || !old || differs(now.template, old.template, 'labels', 'hostname', 'subdomain', 'hostNetwork');
  const losesPods = old !== undefined && (hasOtherPods || differs(now, old, 'replicas', 'ordinals'));
  const isDns = holdsClusterDns(record.namespace, context.policy) || mayHostResolver(record, context.policy);
  const namesPods = (one: ServiceRecord): boolean =>
    old !== undefined && (one.headless || one.name === old.template.subdomain) && selectsTemplate(one, old);
  return {
    ...(losesPods && {
      services: [...context.cache.list(services, record.namespace)].filter(namesPods).map(({ name }) => name),
    }),
    ownQueries:
      now !== undefined &&
      now.template.hosts.length + now.template.otherHosts.length > 0 &&
      differs(now, old, 'template'),
    dnsPods: isDns && losesPods,
    // It may be a node-local cache, or a network plugin.
    ...(isDns && hasOtherPods && record.kind === 'DaemonSet' && { queriesOf: '' }),
  };
}

/** Those that may stand for the Services: directly, through a rewrite, or through ExternalNames. */
export function* usesOfServices(namespace: string, names: readonly string[], context: Context): Iterable<Use> {
  const corefile = names.length > 0 ? clusterCorefile(context)?.corefile : undefined;
  const keys = new Set<string>();
  const follow = (service: { namespace: string; name: string }): void => {
    keys.add(serviceKey(service.namespace, service.name));
    for (const name of corefile ? namesRewrittenTo(service, corefile, context.policy.clusterDomain) : [])
      keys.add(keyOfQuery(name));
  };
  for (const name of names) follow({ namespace, name });
  const counts = new Map<string, number>();
  const most = context.isUnhurried ? { ofKind: Infinity, ofNamespace: Infinity } : MAX_HOLDERS;
  for (const key of take(keys, context.isUnhurried ? Infinity : MAX_SERVICES)) {
    for (const [resource, record] of holdersOf(key, most.ofKind, context)) {
      const count = (counts.get(record.namespace) ?? 0) + 1;
      counts.set(record.namespace, count);
      if (count > most.ofNamespace && record.namespace !== namespace) continue;
      if (resource === (services as unknown)) follow(record);
      const leadsThere = ({ host, client }: Use): boolean =>
        keysOfName(host.name, record.namespace, client.dns.searches).includes(key);
      yield* usesOf(resource, record, context).filter(leadsThere);
    }
  }
}

/** Every use, with the namespaces taking turns, so that a review which can't follow them all has some of each. */
export function* usesByTurns(context: Context, isFirst?: (use: Use) => boolean): Iterable<Use> {
  const { cache } = context;
  const all = new Set(useProviders.flatMap((resource) => [...cache.namespaces(resource)]));
  const lists = [...all]
    .sort()
    .map((namespace) => [...take(everyUse(context, namespace), context.isUnhurried ? Infinity : MAX_HOLDERS.ofKind)]);
  const turns = groupBy(
    lists.flatMap((uses) => [...uses.entries()]),
    ([turn]) => turn,
  );
  const uses = [...turns.values()].flatMap((turn) => turn.map(([, use]) => use));
  const later: Use[] = [];
  for (const use of uses) {
    if (isFirst?.(use) ?? true) yield use;
    else later.push(use);
  }
  yield* later;
}

/** Tells whether a Corefile mentions a label of the name, other than those that most names have. */
export function mentionedIn(text: string, clusterDomain: string): (use: Use) => boolean {
  const words = new Set(text.toLowerCase().split(/[^-\w]+/));
  for (const label of ['svc', 'com', ...clusterDomain.split('.')]) words.delete(label);
  return ({ host, client }) =>
    words.has(client.namespace) ||
    canonicalName(host.name)
      .split('.')
      .some((label) => words.has(label));
}
