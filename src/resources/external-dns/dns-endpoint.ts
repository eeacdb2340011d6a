import { publicNamesIn, type RecordSet, typeFor } from '../../dns/external-dns.js';
import { canonicalName } from '../../dns/names.js';
import { metadata, type ObjectRecord, record } from '../../meta/object.js';
import { fields, list, text } from '../../meta/schema.js';
import { defineResource } from '../resource.js';

const endpointSchema = fields({
  dnsName: text,
  recordType: text,
  targets: list(text),
  setIdentifier: text,
  providerSpecific: list(fields({ name: text, value: text })),
});
const schema = fields({ metadata, spec: fields({ endpoints: list(endpointSchema) }) });

export interface DnsEndpointRecord extends ObjectRecord<'DNSEndpoint'> {
  readonly recordSets: readonly RecordSet[];
}

export const dnsEndpoints = defineResource({
  group: 'externaldns.k8s.io',
  kind: 'DNSEndpoint',
  versions: ['v1alpha1'],
  plural: 'dnsendpoints',
  namespaced: true,
  ruleset: 1,
  custom: true,
  schema,
  transform({ metadata, spec }): DnsEndpointRecord {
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
  indexes: { publicName: ({ recordSets }) => publicNamesIn(recordSets) },
});
