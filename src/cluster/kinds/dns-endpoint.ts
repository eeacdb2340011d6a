import { conform, type Shaped } from '../shape.js';
import { type BaseRecord, type KindDefinition, metadataShape, record } from './kind.js';

const endpointShape = {
  dnsName: 'string',
  recordType: 'string',
  targets: ['string'],
  setIdentifier: 'string',
} as const;
const shape = { metadata: metadataShape, spec: { endpoints: [endpointShape] } } as const;

export interface DnsEndpointRecord extends BaseRecord<'DNSEndpoint'> {
  readonly endpoints: readonly Shaped<typeof endpointShape>[];
}

export const dnsEndpoint: KindDefinition<DnsEndpointRecord> = {
  kind: 'DNSEndpoint',
  group: 'externaldns.k8s.io',
  versions: ['v1alpha1'],
  resource: 'dnsendpoints',
  namespaced: true,
  watched: true,
  custom: true,
  slim(object) {
    const { metadata, spec } = conform(object, shape);
    return record('DNSEndpoint', metadata, { endpoints: spec?.endpoints ?? [] });
  },
};
