import { type CertificateNames, readCertificate } from '../../dns/certificate.js';
import { metadata, type ObjectRecord, record } from '../../meta/object.js';
import { fields, text } from '../../meta/schema.js';
import { defineResource } from '../resource.js';

/** The names in the certificates of an etcd operator's Secret. Its keys are never read. */
export interface SecretRecord extends ObjectRecord<'Secret'> {
  readonly peer: CertificateNames | undefined;
  readonly server: CertificateNames | undefined;
}

const files = fields({ 'peer.crt': text, 'server.crt': text });
const schema = fields({ metadata, data: files, stringData: files });

export const secrets = defineResource({
  group: '',
  kind: 'Secret',
  versions: ['v1'],
  plural: 'secrets',
  namespaced: true,
  ruleset: 1,
  checkOnly: true,
  schema,
  transform({ metadata, data, stringData }): SecretRecord {
    const read = (key: 'peer.crt' | 'server.crt'): CertificateNames | undefined => {
      const content = stringData?.[key] ?? Buffer.from(data?.[key] ?? '', 'base64');
      return content.length > 0 ? readCertificate(content) : undefined;
    };
    return record('Secret', metadata, { peer: read('peer.crt'), server: read('server.crt') });
  },
});
