// The PTR records that a write makes Kubernetes' controllers and cluster DNS publish.
import type { Cache } from '../../cache/cache.js';
import { endpointLabel, serviceName } from '../../dns/names.js';
import { endpoints } from '../../resources/core/endpoints.js';
import { type PodRecord, pods } from '../../resources/core/pod.js';
import type { ServiceRecord } from '../../resources/core/service.js';
import type { EndpointAddress } from '../../resources/endpoint-address.js';
import type { Change } from '../context.js';
import { selectsPod } from '../pods.js';
import type { AddressSource, Listed } from './holders.js';

export type AddressChange = Change<AddressSource>;

export function isAddressChange(change: Change): change is AddressChange {
  return change.kind === 'Endpoints' || change.kind === 'EndpointSlice' || change.kind === 'Service';
}

/** The name that an entry puts into the reverse look-up of its address. */
export function ptrName({ address, hostname }: EndpointAddress, source: AddressSource, clusterDomain: string): string {
  if (source.kind === 'Service') return serviceName(source.name, source.namespace, clusterDomain);
  return `${endpointLabel(address, hostname)}.${serviceName(source.service, source.namespace, clusterDomain)}`;
}

/**
 * What makes a ready entry of two versions of an object the same PTR record, and whether it is published at all.
 * An update adds nothing if the old version had the `key` with at least that `degree`.
 */
export function identityOf(entry: EndpointAddress, source: AddressSource): { key: string; degree: number } {
  const { address, hostname = '', at } = entry;
  if (source.kind === 'Endpoints') {
    // Where the mirror may be leaving the address out, any change to the subsets may publish it.
    const version = source.uncertain?.addresses.has(address) ? source.uncertain.digest : '';
    return { key: `${address} ${hostname} ${version}`, degree: Number(!source.skipMirror) };
  }
  // CoreDNS compares addresses as text, so it overlooks an odd spelling. Only mirroring rewrites one.
  const under = source.kind === 'Service' ? at.list : source.service;
  return { key: `${address} ${hostname} ${under}`, degree: Number(at.canonical) };
}

/** The ready entries of stored Endpoints that are mirrored into slices for as long as this Service has no selector. */
export function mirroredFor(service: ServiceRecord, cache: Cache<typeof endpoints>): Listed[] {
  const source =
    service.mirrorsEndpoints && cache.knows(endpoints) && cache.get(endpoints, service.namespace, service.name);
  if (!source || source.skipMirror) return [];
  return source.addresses.filter(({ at }) => at.ready).map((entry) => ({ ...entry, source }));
}

/** The terminating pods that this Service publishes. Their status may show addresses that other pods have by now. */
export function terminatingPodsOf(service: ServiceRecord, cache: Cache<typeof pods>): PodRecord[] {
  if (!service.publishesNotReady || !service.selector || !cache.knows(pods)) return [];
  return cache.byIndex(pods, 'terminatingIn', service.namespace).filter((pod) => selectsPod(service, pod));
}
