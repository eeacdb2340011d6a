import { type CertificateNames, readCertificate } from '../../dns/certificate.js';
import { conform } from '../../meta/schema.js';
import { type BaseRecord, type KindDefinition, metadataShape, record } from '../../meta/object.js';

/** The names in the certificates of an etcd operator's Secret. Its keys are never read. */
export interface SecretRecord extends BaseRecord<'Secret'> {
  readonly peer: CertificateNames | undefined;
  readonly server: CertificateNames | undefined;
}

const certificates = { 'peer.crt': 'string', 'server.crt': 'string' } as const;
const shape = { metadata: metadataShape, data: certificates, stringData: certificates } as const;

export const secret: KindDefinition<SecretRecord> = {
  kind: 'Secret',
  group: '',
  versions: ['v1'],
  resource: 'secrets',
  namespaced: true,
  watched: false,
  checkOnly: true,
  slim(object) {
    const { metadata, data, stringData } = conform(object, shape);
    const read = (key: keyof typeof certificates): CertificateNames | undefined => {
      const content = stringData?.[key] ?? Buffer.from(data?.[key] ?? '', 'base64');
      return content.length > 0 ? readCertificate(content) : undefined;
    };
    return record('Secret', metadata, { peer: read('peer.crt'), server: read('server.crt') });
  },
};
