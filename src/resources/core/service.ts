import { canonicalAddresses } from '../../dns/address.js';
import { publicNamesIn, type RecordSet, recordSetsOf } from '../../dns/external-dns.js';
import { canonicalName } from '../../dns/names.js';
import { metadata, type ObjectRecord, record } from '../../meta/object.js';
import { fields, flag, list, number, numberOrText, type Parsed, text, textMap } from '../../meta/schema.js';
import type { Labels } from '../../meta/selectors.js';
import { addAddress, type EndpointAddress } from '../endpoint-address.js';
import { countListedServices, type ListedServices, listedServices } from '../etcd-services.js';
import { defineResource, sumOf } from '../resource.js';

export interface ServicePort {
  readonly name: string;
  readonly protocol: string;
  readonly port: number;
  readonly targetPort: number | string;
}

export interface ServiceRecord extends ObjectRecord<'Service'> {
  readonly type: string;
  readonly labels: Labels;
  readonly headless: boolean;
  readonly clusterIPs: readonly string[];
  /** Undefined where the Service has none, and so selects no pods. */
  readonly selector: Labels | undefined;
  /** It has no `spec.selector` at all, so its Endpoints are mirrored. An ExternalName may have one that selects nothing. */
  readonly mirrorsEndpoints: boolean;
  readonly ports: readonly ServicePort[];
  readonly publishesNotReady: boolean;
  /** In canonical form. Undefined unless that is its type. */
  readonly externalName: string | undefined;
  readonly etcdServices: ListedServices | undefined;
  readonly recordSets: readonly RecordSet[];
  readonly balancerHostnames: readonly string[];
  /** Its load balancer is known by hostname alone, or will be, and was given no fixed addresses. */
  readonly hasOnlyHostname: boolean;
  /** Its `externalIPs` and load balancer addresses. */
  readonly addresses: readonly EndpointAddress[];
}

const schema = fields({
  metadata,
  spec: fields({
    type: text,
    clusterIP: text,
    clusterIPs: list(text),
    externalIPs: list(text),
    externalName: text,
    loadBalancerClass: text,
    selector: textMap,
    ports: list(fields({ name: text, protocol: text, port: number, targetPort: numberOrText })),
    publishNotReadyAddresses: flag,
  }),
  status: fields({ loadBalancer: fields({ ingress: list(fields({ ip: text, hostname: text })) }) }),
});

export const services = defineResource({
  group: '',
  kind: 'Service',
  versions: ['v1'],
  plural: 'services',
  namespaced: true,
  ruleset: 1,
  schema,
  transform(object): ServiceRecord {
    const { metadata, spec, status } = object;
    const externalName = spec?.type === 'ExternalName' ? canonicalName(spec.externalName ?? '') : undefined;
    const clusterIPs = [spec?.clusterIP, ...(spec?.clusterIPs ?? [])];
    const selector = spec?.selector && Object.keys(spec.selector).length > 0 ? spec.selector : undefined;
    const addresses: EndpointAddress[] = [];
    spec?.externalIPs?.forEach((ip, outer) => {
      addAddress(addresses, ip, undefined, { list: 'externalIPs', outer, inner: 0, ready: true });
    });
    status?.loadBalancer?.ingress?.forEach(({ ip }, outer) => {
      addAddress(addresses, ip, undefined, { list: 'loadBalancer', outer, inner: 0, ready: true });
    });
    return record('Service', metadata, {
      type: spec?.type ? spec.type : 'ClusterIP',
      labels: metadata?.labels ?? {},
      headless: clusterIPs.includes('None'),
      clusterIPs: canonicalAddresses(clusterIPs),
      selector: externalName === undefined ? selector : undefined,
      mirrorsEndpoints: selector === undefined,
      ports: (spec?.ports ?? []).map(({ name, protocol, port, targetPort }) => ({
        name: name ?? '',
        protocol: protocol ? protocol : 'TCP',
        port: port ?? 0,
        targetPort: targetPort ? targetPort : (port ?? 0),
      })),
      publishesNotReady: spec?.publishNotReadyAddresses ?? false,
      externalName,
      etcdServices: listedServices(metadata),
      recordSets: recordSetsOf(metadata?.annotations),
      balancerHostnames: (status?.loadBalancer?.ingress ?? []).flatMap(({ hostname }) =>
        hostname ? canonicalName(hostname) : [],
      ),
      hasOnlyHostname: hasOnlyHostname(object),
      addresses,
    });
  },
  indexes: {
    clusterIP: (service) => service.clusterIPs,
    externalIP: (service) => service.addresses.map(({ address }) => address),
    publicName: (service) => publicNamesIn(service.recordSets),
    role: (service) => (looksLikeResolver(service) ? ['resolver'] : []),
  },
  keepsTombstone: looksLikeResolver,
  limit: {
    unit: 'labels, ports, addresses and public names',
    // Media servers list whole ranges of ports.
    perObject: 20_000,
    perNamespace: 200_000,
    count: ({ metadata, spec, status }) =>
      Object.keys(metadata?.labels ?? {}).length +
      Object.keys(spec?.selector ?? {}).length +
      (spec?.ports?.length ?? 0) +
      (spec?.externalIPs?.length ?? 0) +
      (status?.loadBalancer?.ingress?.length ?? 0) +
      countListedServices(metadata) +
      sumOf(recordSetsOf(metadata?.annotations), ({ names, targets }) => names.length + targets.length),
    without: ({ metadata, spec }) => ({
      metadata: { ...metadata, labels: {}, annotations: {} },
      spec: { ...spec, selector: {}, ports: [], externalIPs: [] },
    }),
  },
});

/** The names and labels that distributions give cluster DNS. They count only where no tenant can write. */
export function looksLikeResolver({ namespace, name, labels, headless, ports }: ServiceRecord): boolean {
  if (namespace === 'openshift-dns') return name === 'dns-default';
  if (namespace !== 'kube-system' || headless) return false;
  const labelled = labels['k8s-app'] === 'kube-dns' || labels['k8s-app'] === 'coredns';
  return name === 'kube-dns' || ((labelled || name === 'coredns') && ports.some(({ port }) => port === 53));
}

const AWS_CLASSES = ['service.k8s.aws/nlb', 'eks.amazonaws.com/nlb'];
const AWS_CHOICES = ['type', 'scheme', 'internal', 'nlb-target-type'];
const AWS_FIXED_ADDRESSES = ['eip-allocations', 'private-ipv4-addresses'];

function hasOnlyHostname({ metadata, spec, status }: Parsed<typeof schema>): boolean {
  const isSet = (key: string): boolean =>
    Boolean(metadata?.annotations?.[`service.beta.kubernetes.io/aws-load-balancer-${key}`]);
  if (spec?.type !== 'LoadBalancer' || AWS_FIXED_ADDRESSES.some(isSet)) return false;
  const ingress = status?.loadBalancer?.ingress ?? [];
  if (ingress.length > 0) return ingress.every(({ ip }) => !ip);
  return spec.loadBalancerClass ? AWS_CLASSES.includes(spec.loadBalancerClass) : AWS_CHOICES.some(isSet);
}
