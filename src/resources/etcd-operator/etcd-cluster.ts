import { metadata, type ObjectRecord, record } from '../../meta/object.js';
import { fields, text } from '../../meta/schema.js';
import { defineResource } from '../resource.js';

/** The CoreOS operator's cluster, with the Secrets that hold its members' certificates. */
export interface EtcdClusterRecord extends ObjectRecord<'EtcdCluster'> {
  readonly secrets: readonly { readonly role: 'peer' | 'server'; readonly name: string }[];
}

const schema = fields({
  metadata,
  spec: fields({ TLS: fields({ static: fields({ member: fields({ peerSecret: text, serverSecret: text }) }) }) }),
});

export const etcdClusters = defineResource({
  group: 'etcd.database.coreos.com',
  kind: 'EtcdCluster',
  versions: ['v1beta2'],
  plural: 'etcdclusters',
  namespaced: true,
  ruleset: 1,
  custom: true,
  checkOnly: true,
  schema,
  transform({ metadata, spec }): EtcdClusterRecord {
    const secrets = (['peer', 'server'] as const).flatMap((role) => {
      const name = spec?.TLS?.static?.member?.[`${role}Secret`];
      return name ? { role, name } : [];
    });
    return record('EtcdCluster', metadata, { secrets });
  },
  indexes: { secret: ({ namespace, secrets }) => secrets.map(({ name }) => `${namespace}/${name}`) },
});
