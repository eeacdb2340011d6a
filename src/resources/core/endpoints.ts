import { conform } from '../../meta/schema.js';
import { type BaseRecord, type KindDefinition, metadataShape, record } from '../../meta/object.js';
import { addListing, type Listing } from '../endpoint-address.js';

export interface EndpointsRecord extends BaseRecord<'Endpoints'> {
  /** The Service under whose name the addresses are published. */
  readonly service: string;
  /** Labelled `skip-mirror`, so that no slice is made from it. */
  readonly skipMirror: boolean;
  readonly listings: Listing[];
}

const addresses = [{ ip: 'string', hostname: 'string' }] as const;
export const endpointsShape = {
  metadata: metadataShape,
  subsets: [{ addresses, notReadyAddresses: addresses }],
} as const;

export const endpoints: KindDefinition<EndpointsRecord> = {
  kind: 'Endpoints',
  group: '',
  versions: ['v1'],
  resource: 'endpoints',
  namespaced: true,
  watched: true,
  slim(object) {
    const { metadata, subsets } = conform(object, endpointsShape);
    const slim: EndpointsRecord = record('Endpoints', metadata, {
      service: metadata?.name ?? '',
      skipMirror: metadata?.labels?.['endpointslice.kubernetes.io/skip-mirror'] === 'true',
      listings: [],
    });
    subsets?.forEach((subset, outer) => {
      for (const place of ['addresses', 'notReadyAddresses'] as const) {
        subset[place]?.forEach(({ ip, hostname }, inner) => {
          addListing(slim, { text: ip, hostname, ready: place === 'addresses', place, outer, inner });
        });
      }
    });
    return slim;
  },
};
