import { publicNameKeys, type RecordSet, typeFor } from '../../dns/external-dns.js';
import { canonicalName } from '../../dns/names.js';
import { conform } from '../../meta/schema.js';
import { type BaseRecord, type KindDefinition, metadataShape, record } from '../../meta/object.js';

const endpointShape = {
  dnsName: 'string',
  recordType: 'string',
  targets: ['string'],
  setIdentifier: 'string',
  providerSpecific: [{ name: 'string', value: 'string' }],
} as const;
const shape = { metadata: metadataShape, spec: { endpoints: [endpointShape] } } as const;

export interface DnsEndpointRecord extends BaseRecord<'DNSEndpoint'> {
  readonly recordSets: readonly RecordSet[];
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
    const recordSets = (spec?.endpoints ?? []).map(({ dnsName, recordType, targets, ...options }, index) => ({
      names: [{ name: canonicalName(dnsName ?? ''), field: `spec.endpoints[${index}].dnsName`, internal: false }],
      targets: (targets ?? [])
        .map(canonicalName)
        .map((value) => ({ type: recordType ? recordType.toUpperCase() : typeFor(value), value })),
      targetField: `spec.endpoints[${index}].targets`,
      identifier: options.setIdentifier ?? '',
      alias: options.providerSpecific?.some(({ name, value }) => name === 'alias' && value === 'true') ?? false,
      prefix: '',
    }));
    return record('DNSEndpoint', metadata, { recordSets });
  },
  keys: ({ recordSets }) => publicNameKeys(recordSets),
};
