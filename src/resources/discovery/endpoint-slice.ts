import { isDnsLabel } from '../../dns/names.js';
import { conform } from '../../meta/schema.js';
import { type BaseRecord, type KindDefinition, metadataShape, record } from '../../meta/object.js';
import { addListing, type Listing } from '../endpoint-address.js';

export const SERVICE_NAME_LABEL = 'kubernetes.io/service-name';

export interface SliceRecord extends BaseRecord<'EndpointSlice'> {
  /** The service-name label; empty if it is missing. */
  readonly service: string;
  /** The label is no DNS label, so cluster DNS can make no valid name for these addresses. */
  readonly silencing: boolean;
  /** Says that it mirrors Endpoints. Anyone can say so: this may merge two equal claims, but never excuse one. */
  readonly mirrored: boolean;
  readonly listings: Listing[];
}

export const sliceShape = {
  metadata: metadataShape,
  endpoints: [{ addresses: ['string'], hostname: 'string', conditions: { ready: 'boolean' } }],
} as const;

export const endpointSlice: KindDefinition<SliceRecord> = {
  kind: 'EndpointSlice',
  group: 'discovery.k8s.io',
  versions: ['v1'],
  resource: 'endpointslices',
  namespaced: true,
  watched: true,
  slim(object) {
    const { metadata, endpoints } = conform(object, sliceShape);
    const labels = metadata?.labels ?? {};
    const service = labels[SERVICE_NAME_LABEL] ?? '';
    const slim: SliceRecord = record('EndpointSlice', metadata, {
      service,
      silencing: !isDnsLabel(service),
      mirrored: labels['endpointslice.kubernetes.io/managed-by'] === 'endpointslicemirroring-controller.k8s.io',
      listings: [],
    });
    endpoints?.forEach(({ addresses, hostname, conditions }, outer) => {
      addresses?.forEach((text, inner) => {
        addListing(slim, { text, hostname, ready: conditions?.ready ?? true, place: 'endpoints', outer, inner });
      });
    });
    return slim;
  },
};
