import { canonicalAddresses } from '../../dns/address.js';
import type { CertificateNames } from '../../dns/certificate.js';
import { conform } from '../../meta/schema.js';
import { type ListedServices, listedServices } from '../etcd-services.js';
import { type BaseRecord, type KindDefinition, metadataShape, record } from '../../meta/object.js';

export const ETCD_SERVICE_LABEL = 'dnsguard.io/etcd-service';
export const ETCD_ROLE_LABEL = 'dnsguard.io/etcd-role';

export interface CertificateRecord extends BaseRecord<'Certificate'> {
  /** Undefined unless it is labelled as etcd's. The labels are as written, and may be invalid. */
  readonly etcd: (CertificateNames & { readonly service: string; readonly role: string | undefined }) | undefined;
  readonly etcdServices: ListedServices | undefined;
}

const shape = {
  metadata: metadataShape,
  spec: { dnsNames: ['string'], ipAddresses: ['string'], usages: ['string'] },
} as const;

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
    const service = metadata?.labels?.[ETCD_SERVICE_LABEL];
    const usages = spec?.usages ?? [];
    return record('Certificate', metadata, {
      etcdServices: listedServices(metadata),
      etcd:
        service === undefined
          ? undefined
          : {
              service,
              role: metadata?.labels?.[ETCD_ROLE_LABEL],
              dnsNames: spec?.dnsNames ?? [],
              ipAddresses: canonicalAddresses(spec?.ipAddresses ?? []),
              clientAuth: usages.includes('client auth') || usages.includes('any') || !usages.includes('server auth'),
            },
    });
  },
  keys: ({ etcd, namespace }) => (etcd ? [namespace] : []),
};
