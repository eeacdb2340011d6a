// What cluster DNS answers when it is asked for the name of an address.
import type { ObjectRef } from '../../meta/object.js';
import type { Listing } from '../../resources/endpoint-address.js';
import type { PodRecord } from '../../resources/core/pod.js';
import type { ServiceRecord } from '../../resources/core/service.js';
import { type ClusterView, selectsPod } from '../../cache/cache.js';
import { endpointLabel, serviceName } from '../../dns/names.js';
import { claimedName } from './published.js';
import type { Context } from '../context.js';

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
export function reverseLookup(address: string, context: Context): Answer[] {
  const { view, policy } = context;
  const ofService = (source: ServiceRecord): Ptr => ({
    name: serviceName(source.name, source.namespace, policy.clusterDomain),
    source,
  });
  const holders = view.holders(address);
  const clusterIP = holders.flatMap((holder) => (holder.kind === 'Service' ? ofService(holder) : []));
  const external = listingsOf(address, view).flatMap(({ source, canonical }) =>
    source.kind === 'Service' && canonical ? ofService(source) : [],
  );
  // A snapshot may lack the slices that controllers would make. A cluster has them, and they are the truth.
  const [anySlice] = view.list('EndpointSlice');
  const isUnseen = (service: ServiceRecord): boolean => !anySlice || service.uid === '';
  const endpoints = endpointPtrs(address, context, isUnseen).filter(({ ready }) => ready);
  const named = endpoints.filter((ptr) => ptr.named);
  const headless = named.filter(({ source, service }) => view.get('Service', source.namespace, service)?.headless);

  const answer = (server: string, services: Ptr[], others: Ptr[], returns: 'all' | 'one'): Answer => {
    const records = uniqueByName(services.length > 0 ? services : others);
    if (records.length > 1 && (services.length > 0 || returns === 'one')) return { server, returns: 'one', records };
    return { server, returns: records.some(({ name }) => name.includes('..')) ? 'nothing' : 'all', records };
  };
  return [
    answer('CoreDNS', clusterIP, endpoints, 'all'),
    answer('CoreDNS 1.11.4 and 1.12.0', clusterIP, named, 'all'),
    answer('CoreDNS 1.6.8 to 1.9.3', [...clusterIP, ...external], endpoints, 'all'),
    answer('CoreDNS before 1.6.8', [...clusterIP, ...external], endpoints, 'one'),
    answer('kube-dns', clusterIP, headless, 'one'),
  ];
}

/** The names that slices give the address, and those that controllers will derive for the Services that `derives`. */
export function endpointPtrs(
  address: string,
  { view, policy }: Context,
  derives: (service: ServiceRecord) => boolean,
): EndpointPtr[] {
  const listed = listingsOf(address, view).flatMap((listing): EndpointPtr | [] => {
    const { source, hostname, ready } = listing;
    // CoreDNS compares addresses as text. Mirroring rewrites them in canonical form, but a slice is read as it is.
    if (source.kind === 'Service' || (source.kind === 'EndpointSlice' && !listing.canonical)) return [];
    if (source.kind === 'Endpoints') {
      const service = view.get('Service', source.namespace, source.name);
      if (!service || !derives(service) || service.selector || source.skipMirror) return [];
    }
    const name = claimedName(listing, policy.clusterDomain);
    return { name, source, service: source.service, named: hostname !== undefined, ready };
  });
  const selected = view
    .holders(address)
    .filter((holder) => holder.kind === 'Pod')
    .flatMap((pod) =>
      [...view.list('Service', pod.namespace)]
        .filter((service) => derives(service) && selectsPod(service, pod))
        .map((service) => podPtr(address, pod, service, policy.clusterDomain)),
    );
  return [...listed, ...selected];
}

function podPtr(address: string, pod: PodRecord, service: ServiceRecord, clusterDomain: string): EndpointPtr {
  const hostname = pod.subdomain === service.name ? pod.hostname : undefined;
  return {
    name: `${endpointLabel(address, hostname)}.${serviceName(service.name, service.namespace, clusterDomain)}`,
    source: service,
    service: service.name,
    named: hostname !== undefined,
    ready: service.publishesNotReady || (pod.ready && !pod.deleting),
  };
}

function listingsOf(address: string, view: ClusterView): Listing[] {
  return view.holders(address).filter((holder) => holder.kind === 'Listing');
}

export function uniqueByName<T extends Ptr>(records: readonly T[]): T[] {
  const byName = new Map(records.toReversed().map((record) => [record.name, record]));
  return [...byName.values()].sort((a, b) => (a.name < b.name ? -1 : 1));
}
