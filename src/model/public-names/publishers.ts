// The kinds that external-dns derives records from.
import { type PublicName, publicNameKey, type RecordSet } from '../../dns/external-dns.js';
import { namespaces } from '../../resources/core/namespace.js';
import { type ServiceRecord, services } from '../../resources/core/service.js';
import { type DnsEndpointRecord, dnsEndpoints } from '../../resources/external-dns/dns-endpoint.js';
import { gateways } from '../../resources/gateway/gateway.js';
import { type RouteRecord, routes } from '../../resources/gateway/routes.js';
import { ingresses, type IngressRecord } from '../../resources/networking/ingress.js';
import { type IndexOf, type RecordOf, sumOf } from '../../resources/resource.js';
import type { Context } from '../context.js';

export type Publisher = ServiceRecord | DnsEndpointRecord | IngressRecord | RouteRecord;

export const publishers = [services, dnsEndpoints, ingresses, ...routes] as const;

/** All that the model reads. */
export const publicNameInputs = [...publishers, gateways, namespaces] as const;

type Input = (typeof publicNameInputs)[number];
export type PublicNameContext = Context<Input>;

/** As many as a Gateway has listeners, each of which may have a route of its own for one path. */
const MAX_READ = 64;

/** The oldest records with an index key. One namespace can't crowd the next out of them. */
export function oldestWith<S extends Input>(
  resource: S,
  index: IndexOf<S>,
  key: string,
  { cache }: PublicNameContext,
): readonly RecordOf<S>[] {
  const all = cache.byIndex(resource, index, key);
  if (all.length <= MAX_READ) return all;
  const outsider = cache.oldestOutside(resource, index, key, all[0]?.namespace ?? '');
  const oldest = all.slice(0, MAX_READ);
  return outsider && !oldest.includes(outsider) ? [...oldest, outsider] : oldest;
}

/** One mention of a name in an object. */
interface Request {
  readonly publicName: PublicName;
  readonly set: RecordSet;
}

// An object may have thousands of names, and each of them is looked up in it.
const requestsByKey = new WeakMap<Publisher, ReadonlyMap<string, readonly Request[]>>();
/** For an object with no more than this, an index is quick to make again, and would double its memory. */
const FEW_NAMES = 4;

/** The object's requests under one key of the `publicName` index. */
export function requestsFor(publisher: Publisher, key: string): readonly Request[] {
  let byKey = requestsByKey.get(publisher);
  if (!byKey) {
    byKey = indexRequests(publisher);
    if (sumOf(publisher.recordSets, ({ names }) => 1 + names.length) > FEW_NAMES) requestsByKey.set(publisher, byKey);
  }
  return byKey.get(key) ?? [];
}

function indexRequests({ recordSets }: Publisher): Map<string, Request[]> {
  const byKey = new Map<string, Request[]>();
  const add = (key: string, request: Request): unknown => byKey.get(key)?.push(request) ?? byKey.set(key, [request]);
  for (const set of recordSets) {
    for (const publicName of set.names) {
      add(publicName.name, { publicName, set });
      if (set.identifier !== '') add(publicNameKey(publicName.name, set.identifier), { publicName, set });
    }
  }
  return byKey;
}
