import { canonicalAddresses } from '../../dns/address.js';
import type { Labels } from '../selectors.js';
import { conform } from '../shape.js';
import { type BaseRecord, type KindDefinition, metadataShape, record } from './kind.js';
import { addListing, type Listing } from './listing.js';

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
    const { metadata, spec, status } = conform(object, shape);
    const clusterIPs = [spec?.clusterIP, ...(spec?.clusterIPs ?? [])];
    const slim: ServiceRecord = record('Service', metadata, {
      type: spec?.type ? spec.type : 'ClusterIP',
      labels: metadata?.labels ?? {},
      headless: clusterIPs.includes('None'),
      clusterIPs: canonicalAddresses(clusterIPs),
      selector: spec?.selector && Object.keys(spec.selector).length > 0 ? spec.selector : undefined,
      ports: (spec?.ports ?? []).map(({ name, protocol, port, targetPort }) => ({
        name: name ?? '',
        protocol: protocol ? protocol : 'TCP',
        port: port ?? 0,
        targetPort: targetPort ? targetPort : (port ?? 0),
      })),
      publishesNotReady: spec?.publishNotReadyAddresses ?? false,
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
};
