// What cluster DNS answers when it is asked for the name of an address.
import { endpointLabel, serviceName } from '../../dns/names.js';
import type { ObjectRef } from '../../meta/object.js';
import type { endpoints } from '../../resources/core/endpoints.js';
import type { PodRecord, pods } from '../../resources/core/pod.js';
import { type ServiceRecord, services } from '../../resources/core/service.js';
import { endpointSlices } from '../../resources/discovery/endpoint-slice.js';
import type { Context } from '../context.js';
import { selectsPod } from '../pods.js';
import { entriesFor, podsAt } from './holders.js';
import { ptrName } from './published.js';

type Inputs = typeof pods | typeof services | typeof endpoints | typeof endpointSlices;

export interface Ptr {
  readonly name: string;
  /** The object that publishes it. */
  readonly source: ObjectRef;
}

export interface EndpointPtr extends Ptr {
  readonly service: string;
  readonly named: boolean;
  readonly ready: boolean;
}

export interface Answer {
  readonly server: string;
  /** `one` is any single one of the records; `nothing` is no reply at all, because a name is invalid. */
  readonly returns: 'all' | 'one' | 'nothing';
  readonly records: readonly Ptr[];
}

/** The answer of each generation of servers, today's first. */
export function reverseLookup(address: string, context: Context<Inputs>): Answer[] {
  const { cache, policy } = context;
  const ofService = (source: ServiceRecord): Ptr => ({
    name: serviceName(source.name, source.namespace, policy.clusterDomain),
    source,
  });
  const clusterIP = cache.byIndex(services, 'clusterIP', address).map(ofService);
  const external = entriesFor(address, cache).flatMap(({ source, at }) =>
    source.kind === 'Service' && at.canonical ? ofService(source) : [],
  );
  // A snapshot may lack the slices that controllers would make. A cluster has them, and they are the truth.
  const [anySlice] = cache.list(endpointSlices);
  const isUnseen = (service: ServiceRecord): boolean => !anySlice || service.uid === '';
  const ofEndpoints = endpointPtrs(address, context, isUnseen).filter(({ ready }) => ready);
  const named = ofEndpoints.filter((ptr) => ptr.named);
  const headless = named.filter(({ source, service }) => cache.get(services, source.namespace, service)?.headless);

  const answer = (server: string, ofServices: Ptr[], others: Ptr[], returns: 'all' | 'one'): Answer => {
    const records = uniqueByName(ofServices.length > 0 ? ofServices : others);
    if (records.length > 1 && (ofServices.length > 0 || returns === 'one')) return { server, returns: 'one', records };
    return { server, returns: records.some(({ name }) => name.includes('..')) ? 'nothing' : 'all', records };
  };
  // Before 1.12.3, CoreDNS left the dash at the end of such a label as 2001-db8--.
  const older = ofEndpoints.map((ptr) =>
    ptr.named ? ptr : { ...ptr, name: ptr.name.replace(/^([^.]*--)0\./, '$1.') },
  );
  return [
    answer('CoreDNS', clusterIP, ofEndpoints, 'all'),
    ...(address.endsWith('::') ? [answer('CoreDNS 1.9.4 to 1.12.2', clusterIP, older, 'all')] : []),
    answer('CoreDNS 1.11.4 and 1.12.0', clusterIP, named, 'all'),
    answer('CoreDNS 1.6.8 to 1.9.3', [...clusterIP, ...external], older, 'all'),
    answer('CoreDNS before 1.6.8', [...clusterIP, ...external], older, 'one'),
    answer('kube-dns', clusterIP, headless, 'one'),
  ];
}

/** The names that slices give the address, and those that controllers will derive for the Services that `derives`. */
export function endpointPtrs(
  address: string,
  { cache, policy }: Context<Inputs>,
  derives: (service: ServiceRecord) => boolean,
): EndpointPtr[] {
  const listed = entriesFor(address, cache).flatMap((entry): EndpointPtr | [] => {
    const { source, hostname, at } = entry;
    // CoreDNS compares addresses as text. Mirroring rewrites them in canonical form, but a slice is read as it is.
    if (source.kind === 'Service' || (source.kind === 'EndpointSlice' && !at.canonical)) return [];
    if (source.kind === 'Endpoints') {
      const service = cache.get(services, source.namespace, source.name);
      if (!service || !derives(service) || !service.mirrorsEndpoints || source.skipMirror) return [];
    }
    const name = ptrName(entry, source, policy.clusterDomain);
    return { name, source, service: source.service, named: hostname !== undefined, ready: at.ready };
  });
  const selected = podsAt(address, cache).flatMap((pod) =>
    [...cache.list(services, pod.namespace)]
      .filter((service) => derives(service) && selectsPod(service, pod))
      .map((service) => podPtr(address, pod, service, policy.clusterDomain)),
  );
  return [...listed, ...selected];
}

export function podPtr(address: string, pod: PodRecord, service: ServiceRecord, clusterDomain: string): EndpointPtr {
  const hostname = pod.subdomain === service.name ? pod.hostname : undefined;
  return {
    name: `${endpointLabel(address, hostname)}.${serviceName(service.name, service.namespace, clusterDomain)}`,
    source: service,
    service: service.name,
    named: hostname !== undefined,
    ready: service.publishesNotReady || (pod.ready && !pod.deleting),
  };
}

export function uniqueByName<T extends Ptr>(records: readonly T[]): T[] {
  const byName = new Map(records.toReversed().map((record) => [record.name, record]));
  return [...byName.values()].sort((a, b) => (a.name < b.name ? -1 : 1));
}
