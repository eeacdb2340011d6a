// Who looks up which name.
import { take } from '../../collections/iterables.js';
import type { ObjectRecord, ObjectRef } from '../../meta/object.js';
import { isInScope } from '../../policy/scopes.js';
import { namespaces } from '../../resources/core/namespace.js';
import type { PodRecord } from '../../resources/core/pod.js';
import type { NameUse } from '../../resources/name-uses.js';
import type { OtherRecord } from '../../resources/other-objects.js';
import { DEFAULT_POD_DNS } from '../../resources/pod-dns.js';
import { type Providers, providersOf } from '../../resources/providers.js';
import type { WorkloadRecord } from '../../resources/workload.js';
import { podSources } from '../../resources/workloads.js';
import type { Context } from '../context.js';
import { memoizeOn } from '../memoize.js';
import type { ClientPod } from '../resolver/kubelet.js';
import type { QueryingPod } from '../traffic/query.js';
import { asWorkload, clientOfWorkload } from '../workloads.js';

export type UseProvider = Providers['nameUses'];
export const useProviders = providersOf('nameUses');

export interface Use {
  /** The workload whose pods ask or, where there is none to name, the object that holds the name. */
  readonly caller: ObjectRef;
  readonly holder: ObjectRef;
  readonly host: NameUse;
  readonly client: ClientPod & QueryingPod;
  /** Its labels are known, so network policies can be asked about it. */
  readonly isPod: boolean;
  /** Only a name that is or was a Service's may be shown. */
  readonly isSecret: boolean;
}

/** Of the workloads that share a ConfigMap or a Secret. */
const MAX_USERS = 10;

export function usersOf(
  index: 'configMap' | 'secret',
  { namespace, name }: ObjectRef,
  { cache }: Context<(typeof podSources)[number]>,
): WorkloadRecord[] {
  return podSources
    .flatMap((resource) => cache.byIndex(resource, index, `${namespace}/${name}`).slice(0, MAX_USERS))
    .flatMap((user): WorkloadRecord | [] => asWorkload(user) ?? [])
    .slice(0, MAX_USERS);
}

/** Nothing that is going away, or that runs no pod, uses a name. */
export function usesOf(resource: UseProvider, record: ObjectRecord, context: Context): Use[] {
  const provider = resource.provides?.nameUses;
  const hosts = provider?.usesOf(record) ?? [];
  const { namespace } = record;
  if (!provider || hosts.length === 0 || record.deleting || context.cache.get(namespaces, '', namespace)?.deleting)
    return [];
  const { askedBy } = provider;
  const holder = (record as Partial<OtherRecord>).ref ?? record;
  const use = (host: NameUse, caller: ObjectRef, client: Use['client'], isPod: boolean): Use => {
    const asks = host.by ? { ...anyPodIn(namespace), hostNetwork: true } : client;
    return { caller, holder, host, client: asks, isPod: isPod && !host.by, isSecret: askedBy === 'secret' };
  };
  if (askedBy === 'any pod') return hosts.map((host) => use(host, holder, anyPodIn(namespace), false));
  if (askedBy === 'configMap' && isInScope('dnsConfigMaps', record, context.policy)) return [];

  const workloads =
    askedBy === 'own pods'
      ? [asWorkload(record as WorkloadRecord | PodRecord) ?? []].flat()
      : usersOf(askedBy, record, context);
  return workloads.flatMap((workload) => {
    if (workload.replicas === 0) return [];
    const client = clientOfWorkload(workload);
    const taken = askedBy === 'own pods' ? undefined : workload.template[`${askedBy}s`];
    const isTaken = ({ setting }: NameUse): boolean =>
      taken?.some((one) => one === record.name || one === `${record.name}/${setting ?? ''}`) ?? true;
    return hosts.filter(isTaken).map((host) => use(host, workload, client, true));
  });
}

/** Of a ConfigMap or a Secret that no known workload takes in. A chart's or an operator's pods may. */
export function unclaimedUses(resource: UseProvider, record: ObjectRecord, context: Context): Use[] {
  const provider = resource.provides?.nameUses;
  if (provider?.askedBy !== 'configMap' && provider?.askedBy !== 'secret') return [];
  const isSecret = provider.askedBy === 'secret';
  if (usersOf(provider.askedBy, record, context).length > 0) return [];
  if (!isSecret && isInScope('dnsConfigMaps', record, context.policy)) return [];
  const common = { caller: record, holder: record, client: anyPodIn(record.namespace), isPod: false, isSecret };
  return provider.usesOf(record).map((host) => ({ ...common, host }));
}

export function anyPodIn(namespace: string): Use['client'] {
  const unnamed = { hostname: undefined, subdomain: undefined, addresses: [], labels: {} };
  return { ...unnamed, namespace: namespace || 'default', hostNetwork: false, dns: DEFAULT_POD_DNS };
}

export function hasUses({ provides }: UseProvider, record: ObjectRecord): boolean {
  return (provides?.nameUses?.usesOf(record).length ?? 0) > 0;
}

/** Most objects use no name, and a review has no time to go through every pod. */
const withUses = memoizeOn((resource: UseProvider) => (records: Iterable<ObjectRecord>): ObjectRecord[] => {
  const found: ObjectRecord[] = [];
  for (const record of records) if (hasUses(resource, record)) found.push(record);
  return found;
});

/** Every use in a namespace, or in the cluster. */
export function* everyUse(context: Context, namespace?: string): Iterable<Use> {
  for (const resource of useProviders)
    for (const record of context.cache.derive(resource, withUses(resource), namespace))
      yield* usesOf(resource, record, context);
}

/** The objects with a use that has this key, the oldest of each kind first. */
export function* holdersOf(key: string, most: number, { cache }: Context): Iterable<[UseProvider, ObjectRecord]> {
  for (const resource of useProviders)
    for (const record of take(cache.byIndex(resource, 'uses', key), most)) yield [resource, record];
}
