// The records that CoreDNS's kubernetes plugin makes of Services and their endpoints.
import { canonicalAddress } from '../../dns/address.js';
import { endpointLabel } from '../../dns/names.js';
import { namespaces } from '../../resources/core/namespace.js';
import { podIPsOf, pods } from '../../resources/core/pod.js';
import { type ServiceRecord, services } from '../../resources/core/service.js';
import type { NamedPort } from '../../resources/pod-template.js';
import { podsAt } from '../addresses/holders.js';
import type { Context } from '../context.js';
import type { Kubernetes } from '../corefile/plugins/kubernetes.js';
import { isBefore, type Version } from '../corefile/version.js';
import { type ServiceEndpoint, endpointInputs, endpointsByLabel, endpointsOf } from './endpoints.js';
import type { Absence, Answer, NoAnswer } from './reply.js';
import { formatServiceName, parseServiceName, type ServiceName } from './service-name.js';

export const zoneInputs = [services, namespaces, ...endpointInputs] as const;
type ZoneContext = Context<(typeof zoneInputs)[number]>;

/** A `kubernetes` block of the Corefile, and the release that runs it. */
export interface Zone extends Pick<
  Kubernetes,
  'pods' | 'namespaces' | 'endpointPodNames' | 'noEndpoints' | 'ignoreEmptyService'
> {
  readonly origin: string;
  readonly version: Version;
}

export interface Cname {
  readonly outcome: 'CNAME';
  readonly service: ServiceRecord;
  readonly target: string;
}

/** Every cluster has these, whether or not a snapshot shows them. */
const BUILT_IN_NAMESPACES = ['default', 'kube-system', 'kube-public', 'kube-node-lease'];
const API_SERVICE = { kind: 'Service', namespace: 'default', name: 'kubernetes' };

export function hasNamespace(name: string, { cache }: Context<typeof services | typeof namespaces>): boolean {
  const [anyService] = cache.list(services, name);
  return (
    anyService !== undefined || BUILT_IN_NAMESPACES.includes(name) || cache.get(namespaces, '', name) !== undefined
  );
}

/** `name` must lie within the zone. */
export function lookUpInZone(name: string, zone: Zone, context: ZoneContext): Answer | NoAnswer | Cname {
  const labels = name === zone.origin ? [] : name.slice(0, -zone.origin.length - 1).split('.');
  const branch = labels.pop();
  if (branch !== undefined && branch !== 'svc' && branch !== 'pod') return { outcome: 'NXDOMAIN' };
  const namespace = labels.at(-1);
  if (namespace === undefined) return { outcome: 'NODATA' };
  if (zone.namespaces.length > 0 && !zone.namespaces.includes(namespace))
    return { outcome: 'NXDOMAIN', reason: `The Corefile's "namespaces" option leaves out ${namespace}.` };
  if (branch === 'pod' && zone.pods === 'disabled')
    return { outcome: 'NXDOMAIN', reason: 'The Corefile does not turn on "pods" records.' };
  const parts = parseServiceName(labels);
  if (!parts) return { outcome: hasNamespace(namespace, context) ? 'NODATA' : 'NXDOMAIN' };
  if (parts.prefix.length > 2) return { outcome: 'NXDOMAIN' };
  return branch === 'pod' ? podRecord(parts, zone, context) : serviceRecords(parts, zone, context);
}

function missing(absence: Absence): NoAnswer {
  return { outcome: 'NXDOMAIN', absence };
}

/** `10-0-0-1.NAMESPACE.pod.DOMAIN` */
function podRecord({ service: label, namespace }: ServiceName, zone: Zone, context: ZoneContext): Answer | NoAnswer {
  const address = canonicalAddress(label.replaceAll('-', /^\d+(-\d+){3}$/.test(label) ? '.' : ':'));
  if (address === undefined || !hasNamespace(namespace, context)) return { outcome: 'NXDOMAIN' };
  if (zone.pods === 'insecure') return { outcome: 'answer', addresses: [address], source: 'the name itself' };
  // CoreDNS knows only a dual-stack pod's first address.
  const source = podsAt(address, context.cache).find((pod) => pod.namespace === namespace && pod.podIP === address);
  return source ? { outcome: 'answer', addresses: [address], source } : { outcome: 'NXDOMAIN' };
}

function serviceRecords(parts: ServiceName, zone: Zone, context: ZoneContext): Answer | NoAnswer | Cname {
  const { prefix, namespace, service: name } = parts;
  const service = context.cache.get(services, namespace, name);
  if (!service) {
    if (name === API_SERVICE.name && namespace === API_SERVICE.namespace && prefix.length === 0)
      return { outcome: 'answer', addresses: [], source: API_SERVICE };
    const lacksNamespace = context.cache.knows(namespaces) && !hasNamespace(namespace, context);
    return missing({ is: lacksNamespace ? 'no-namespace' : 'no-service', namespace, name, prefix });
  }
  if (service.externalName !== undefined) {
    if (prefix.length > 0 && !aliasAnswersBelow(prefix.length, zone.version)) return { outcome: 'NXDOMAIN' };
    if (canonicalAddress(service.externalName) !== undefined) return missing({ is: 'alias-is-address', service });
    return { outcome: 'CNAME', service, target: service.externalName };
  }
  const [member] = prefix.length === 1 ? prefix : [];
  if (zone.noEndpoints && (service.headless || member !== undefined))
    return { outcome: 'NXDOMAIN', reason: 'The Corefile sets "noendpoints".' };
  if (member !== undefined) return memberRecords(service, member, zone, context);
  if (service.headless) return headlessRecords(service, parts, zone, context);
  if (zone.ignoreEmptyService && !endpointsOf(context, service).some(({ ready }) => ready))
    return missing({ is: 'no-endpoints', service });
  if (prefix.length === 0) return { outcome: 'answer', addresses: service.clusterIPs, source: service };
  const target = formatServiceName({ ...parts, prefix: [] }, zone.origin);
  const srv = service.ports.filter(isPortIn(prefix)).map(({ port }) => ({ target, port }));
  return srv.length > 0
    ? { outcome: 'answer', addresses: service.clusterIPs, srv, source: service }
    : missing(noPort(service, prefix));
}

/** Older releases answer with an ExternalName's CNAME for names one or two labels below its own, too. */
export function aliasAnswersBelow(labels: number, version: Version): boolean {
  return labels <= 2 && isBefore(version, labels === 1 ? '1.10.1' : '1.11.0');
}

function answerWith(found: readonly ServiceEndpoint[], source: ServiceRecord): Answer {
  return { outcome: 'answer', addresses: [...new Set(found.map(({ address }) => address))], source };
}

function labelOf({ address, hostname }: ServiceEndpoint, zone: Zone, context: ZoneContext): string {
  const podName = zone.endpointPodNames && hostname === undefined ? podsAt(address, context.cache)[0]?.name : undefined;
  return endpointLabel(address, hostname ?? podName);
}

function memberRecords(service: ServiceRecord, member: string, zone: Zone, context: ZoneContext): Answer | NoAnswer {
  const pod = zone.endpointPodNames ? context.cache.get(pods, service.namespace, member) : undefined;
  const found = [member, ...(pod ? podIPsOf(pod) : []).map((address) => endpointLabel(address, undefined))]
    .flatMap((label) => endpointsByLabel(context, service).get(label) ?? [])
    .filter((endpoint) => endpoint.ready && labelOf(endpoint, zone, context) === member);
  return found.length > 0 ? answerWith(found, service) : missing({ is: 'no-member', service, member });
}

function headlessRecords(
  service: ServiceRecord,
  parts: ServiceName,
  zone: Zone,
  context: ZoneContext,
): Answer | NoAnswer {
  const { prefix } = parts;
  const isPort = isPortIn(prefix);
  const ready = endpointsOf(context, service).filter((endpoint) => endpoint.ready);
  if (ready.length === 0) {
    return missing((service.selector && lacksPort(service, prefix)) ?? { is: 'no-endpoints', service });
  }
  if (prefix.length === 0) return answerWith(ready, service);
  const found = ready.filter(({ ports }) => ports.some(isPort));
  if (found.length === 0) return missing(noPort(service, prefix));
  const srv = found.map((endpoint) => ({
    target: formatServiceName({ ...parts, prefix: [labelOf(endpoint, zone, context)] }, zone.origin),
    port: endpoint.ports.find(isPort)?.port,
  }));
  // A dual-stack pod is two endpoints with one name.
  const distinct = new Map(srv.map((record) => [`${record.target} ${record.port ?? ''}`, record]));
  return { ...answerWith(found, service), srv: [...distinct.values()] };
}

/** CoreDNS takes any two labels before a Service's for a port and a protocol, with or without their underscores. */
function portIn([port = '', protocol = '']: readonly string[]): { port: string; protocol: string } {
  return { port: port.replace(/^_/, ''), protocol: protocol.replace(/^_/, '').toUpperCase() };
}

function isPortIn(prefix: readonly string[]): (port: NamedPort) => boolean {
  const wanted = portIn(prefix);
  return ({ name, protocol }) => name === wanted.port && protocol === wanted.protocol;
}

/** Whether an SRV name asks for a port that the Service itself doesn't have. */
export function lacksPort(service: ServiceRecord, prefix: readonly string[]): ReturnType<typeof noPort> | undefined {
  return prefix.length > 0 && !service.ports.some(isPortIn(prefix)) ? noPort(service, prefix) : undefined;
}

function noPort(service: ServiceRecord, prefix: readonly string[]): Extract<Absence, { is: 'no-port' }> {
  return { is: 'no-port', service, ...portIn(prefix) };
}
