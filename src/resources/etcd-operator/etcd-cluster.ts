import { conform } from '../../meta/schema.js';
import { type BaseRecord, type KindDefinition, metadataShape, record } from '../../meta/object.js';

/** The CoreOS operator's cluster, with the Secrets that hold its members' certificates. */
export interface EtcdClusterRecord extends BaseRecord<'EtcdCluster'> {
  readonly secrets: readonly { readonly role: 'peer' | 'server'; readonly name: string }[];
}

const shape = {
  metadata: metadataShape,
  spec: { TLS: { static: { member: { peerSecret: 'string', serverSecret: 'string' } } } },
} as const;

export const etcdCluster: KindDefinition<EtcdClusterRecord> = {
  kind: 'EtcdCluster',
  group: 'etcd.database.coreos.com',
  versions: ['v1beta2'],
  resource: 'etcdclusters',
  namespaced: true,
  watched: false,
  custom: true,
  checkOnly: true,
  slim(object) {
    const { metadata, spec } = conform(object, shape);
    const secrets = (['peer', 'server'] as const).flatMap((role) => {
      const name = spec?.TLS?.static?.member?.[`${role}Secret`];
      return name ? { role, name } : [];
    });
    return record('EtcdCluster', metadata, { secrets });
  },
  keys: ({ namespace, secrets }) => secrets.map(({ name }) => `${namespace}/${name}`),
};
