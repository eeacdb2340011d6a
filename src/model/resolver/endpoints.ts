// The endpoints behind a Service, as cluster DNS sees them.
import { groupBy } from '../../collections/group-by.js';
import { isIPv6 } from '../../dns/address.js';
import { endpointLabel } from '../../dns/names.js';
import { endpoints } from '../../resources/core/endpoints.js';
import { podIPsOf, type PodRecord, pods } from '../../resources/core/pod.js';
import type { ServiceRecord } from '../../resources/core/service.js';
import { endpointSlices } from '../../resources/discovery/endpoint-slice.js';
import type { EndpointAddress } from '../../resources/endpoint-address.js';
import type { NamedPort } from '../../resources/pod-template.js';
import type { Context } from '../context.js';
import { memoize } from '../memoize.js';
import { podsOf, targetPortOn } from '../pods.js';

export const endpointInputs = [pods, endpoints, endpointSlices] as const;
type Inputs = (typeof endpointInputs)[number];

export interface ServiceEndpoint {
  readonly address: string;
  readonly hostname: string | undefined;
  readonly ready: boolean;
  readonly ports: readonly NamedPort[];
}

/** Files may lack the slices that controllers would make, so those are derived. A cluster's slices are the truth. */
export const endpointsOf = memoize(({ cache }: Context<Inputs>, service: ServiceRecord): ServiceEndpoint[] => {
  const { namespace, name } = service;
  const slices = cache.byIndex(endpointSlices, 'service', `${namespace}/${name}`);
  const listed = slices.flatMap(({ addresses, ports }) => addresses.map((entry) => ofEntry(entry, ports)));
  const [anySlice] = cache.list(endpointSlices);
  if (anySlice && service.uid !== '') return listed;
  if (service.selector) return [...listed, ...podsOf(service, cache).flatMap((pod) => ofPod(pod, service))];
  const written = cache.get(endpoints, namespace, name);
  if (!written || written.skipMirror) return listed;
  const ports = portsOn({ namedPorts: [] }, service);
  return [...listed, ...written.addresses.map((entry) => ofEntry(entry, ports))];
});

/** By the first label of their own names: a hostname, or else the address with dashes. */
export const endpointsByLabel = memoize((context: Context<Inputs>, service: ServiceRecord) =>
  groupBy(endpointsOf(context, service), ({ address, hostname }) => endpointLabel(address, hostname)),
);

function ofEntry({ address, hostname, at }: EndpointAddress, ports: readonly NamedPort[]): ServiceEndpoint {
  return { address, hostname, ready: at.ready, ports };
}

function ofPod(pod: PodRecord, service: ServiceRecord): ServiceEndpoint[] {
  const hostname = pod.subdomain === service.name ? pod.hostname : undefined;
  const ready = service.publishesNotReady || (pod.ready && !pod.deleting);
  const ports = portsOn(pod, service);
  return addressesIn(service.family, pod).map((address) => ({ address, hostname, ready, ports }));
}

function addressesIn(family: ServiceRecord['family'], pod: PodRecord): readonly string[] {
  const addresses = podIPsOf(pod);
  if (family === 'both') return addresses;
  if (family === 'primary') return addresses.slice(0, 1);
  return addresses.filter((address) => isIPv6(address) === (family === 'IPv6'));
}

function portsOn(pod: Pick<PodRecord, 'namedPorts'>, service: ServiceRecord): NamedPort[] {
  return service.ports.flatMap((one) => {
    const port = one.name === '' ? undefined : targetPortOn(pod, one);
    return port === undefined ? [] : { name: one.name, protocol: one.protocol, port };
  });
}
