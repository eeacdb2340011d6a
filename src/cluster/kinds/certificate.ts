import type { Labels } from '../selectors.js';
import { conform } from '../shape.js';
import { type BaseRecord, type KindDefinition, metadataShape, record } from './kind.js';

export interface CertificateRecord extends BaseRecord<'Certificate'> {
  readonly labels: Labels;
  readonly dnsNames: readonly string[];
  readonly ipAddresses: readonly string[];
}

const shape = { metadata: metadataShape, spec: { dnsNames: ['string'], ipAddresses: ['string'] } } as const;

export const certificate: KindDefinition<CertificateRecord> = {
  kind: 'Certificate',
  group: 'cert-manager.io',
  versions: ['v1'],
  resource: 'certificates',
  namespaced: true,
  watched: true,
  custom: true,
  slim(object) {
    const { metadata, spec } = conform(object, shape);
    return record('Certificate', metadata, {
      labels: metadata?.labels ?? {},
      dnsNames: spec?.dnsNames ?? [],
      ipAddresses: spec?.ipAddresses ?? [],
    });
  },
};
