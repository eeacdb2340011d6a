import { canonicalAddresses } from '../../dns/address.js';
import { publicNameKeys, type RecordSet, recordSetsOf } from '../../dns/external-dns.js';
import { canonicalName } from '../../dns/names.js';
import type { Labels } from '../../meta/selectors.js';
import { conform, type Shaped } from '../../meta/schema.js';
import { type ListedServices, listedServices } from '../etcd-services.js';
import { type BaseRecord, type KindDefinition, metadataShape, record } from '../../meta/object.js';
import { addListing, type Listing } from '../endpoint-address.js';

export interface ServicePort {
  readonly name: string;
  readonly protocol: string;
  readonly port: number;
  readonly targetPort: number | string;
}

export interface ServiceRecord extends BaseRecord<'Service'> {
  readonly type: string;
  readonly labels: Labels;
  readonly headless: boolean;
  readonly clusterIPs: readonly string[];
  /** Undefined where the Service has none, and so selects no pods. */
  readonly selector: Labels | undefined;
  readonly ports: readonly ServicePort[];
  readonly publishesNotReady: boolean;
  /** In canonical form. Undefined unless that is its type. */
  readonly externalName: string | undefined;
  readonly etcdServices: ListedServices | undefined;
  readonly recordSets: readonly RecordSet[];
  readonly balancerHostnames: readonly string[];
  /** Its load balancer is known by hostname alone, or will be, and was given no fixed addresses. */
  readonly balancerMoves: boolean;
  /** Its `externalIPs` and load balancer addresses. */
  readonly listings: Listing[];
}

const shape = {
  metadata: metadataShape,
  spec: {
    type: 'string',
    clusterIP: 'string',
    clusterIPs: ['string'],
    externalIPs: ['string'],
    externalName: 'string',
    loadBalancerClass: 'string',
    selector: 'strings',
    ports: [{ name: 'string', protocol: 'string', port: 'number', targetPort: 'port' }],
    publishNotReadyAddresses: 'boolean',
  },
  status: { loadBalancer: { ingress: [{ ip: 'string', hostname: 'string' }] } },
} as const;

export const service: KindDefinition<ServiceRecord> = {
  kind: 'Service',
  group: '',
  versions: ['v1'],
  resource: 'services',
  namespaced: true,
  watched: true,
  slim(object) {
    const shaped = conform(object, shape);
    const { metadata, spec, status } = shaped;
    const externalName = spec?.type === 'ExternalName' ? canonicalName(spec.externalName ?? '') : undefined;
    const clusterIPs = [spec?.clusterIP, ...(spec?.clusterIPs ?? [])];
    const slim: ServiceRecord = record('Service', metadata, {
      type: spec?.type ? spec.type : 'ClusterIP',
      labels: metadata?.labels ?? {},
      headless: clusterIPs.includes('None'),
      clusterIPs: canonicalAddresses(clusterIPs),
      selector:
        externalName === undefined && spec?.selector && Object.keys(spec.selector).length > 0
          ? spec.selector
          : undefined,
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
      balancerMoves: balancerMoves(shaped),
      listings: [],
    });
    spec?.externalIPs?.forEach((text, outer) => {
      addListing(slim, { text, ready: true, place: 'externalIPs', outer, inner: 0 });
    });
    status?.loadBalancer?.ingress?.forEach(({ ip }, outer) => {
      addListing(slim, { text: ip, ready: true, place: 'loadBalancer', outer, inner: 0 });
    });
    return slim;
  },
  keys: (slim) => [...publicNameKeys(slim.recordSets), ...(looksLikeResolver(slim) ? [RESOLVER_KEY] : [])],
  outlivesDeletion: looksLikeResolver,
};

/** The key under which the view finds the Services that `looksLikeResolver`. */
export const RESOLVER_KEY = 'resolver';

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

function balancerMoves({ metadata, spec, status }: Shaped<typeof shape>): boolean {
  const isSet = (key: string): boolean =>
    Boolean(metadata?.annotations?.[`service.beta.kubernetes.io/aws-load-balancer-${key}`]);
  if (spec?.type !== 'LoadBalancer' || AWS_FIXED_ADDRESSES.some(isSet)) return false;
  const ingress = status?.loadBalancer?.ingress ?? [];
  if (ingress.length > 0) return ingress.every(({ ip }) => !ip);
  return spec.loadBalancerClass ? AWS_CLASSES.includes(spec.loadBalancerClass) : AWS_CHOICES.some(isSet);
}
