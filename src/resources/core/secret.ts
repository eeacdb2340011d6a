import { type CertificateNames, readCertificate } from '../../dns/certificate.js';
import { metadata, type ObjectRecord, record } from '../../meta/object.js';
import { fields, text } from '../../meta/schema.js';
import { firstOfEach, type Hosts, type NameUse, type NameUseProvider, usesIndex } from '../name-uses.js';
import { defineResource } from '../resource.js';
import { hostsIn } from './config-map.js';

/** The names in the certificates of an etcd operator's Secret, and what may be host names in any. */
export interface SecretRecord extends ObjectRecord<'Secret'>, Hosts<NameUse> {
  readonly peer: CertificateNames | undefined;
  readonly server: CertificateNames | undefined;
}

const files = fields({ 'peer.crt': text, 'server.crt': text });
const schema = fields({ metadata, data: files, stringData: files });

const nameUses: NameUseProvider<SecretRecord> = {
  askedBy: 'secret',
  usesOf: ({ hosts, otherHosts }) => [...hosts, ...otherHosts],
};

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
    const decoded = Object.entries(data ?? {}).map(
      ([key, value]) => [key, typeof value === 'string' && Buffer.from(value, 'base64').toString()] as const,
    );
    const hosts = firstOfEach([
      ...hostsIn('stringData', stringData ?? {}),
      ...hostsIn('data', Object.fromEntries(decoded)),
    ]);
    return record('Secret', metadata, { ...hosts, peer: read('peer.crt'), server: read('server.crt') });
  },
  indexes: { uses: usesIndex(nameUses) },
  provides: { nameUses },
});
