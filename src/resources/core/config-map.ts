import type { V1ConfigMap } from '@kubernetes/client-node';
import { hostNamesInFile, hostNamesInValue } from '../../dns/host-names.js';
import { metadata, type ObjectRecord, record } from '../../meta/object.js';
import { anything, fields, isMapping, type SchemaOf } from '../../meta/schema.js';
import { firstOfEach, type Hosts, type NameUse, type NameUseProvider, usesIndex } from '../name-uses.js';
import { defineResource } from '../resource.js';

export type ConfigMapRecord = ObjectRecord<'ConfigMap'> & Hosts<NameUse>;

/** Several resources read this kind, each for its own part of it. */
export const CONFIG_MAP = {
  group: '',
  kind: 'ConfigMap',
  versions: ['v1'],
  plural: 'configmaps',
  namespaced: true,
} as const;

const nameUses: NameUseProvider<ConfigMapRecord> = {
  askedBy: 'configMap',
  usesOf: ({ hosts, otherHosts }) => [...hosts, ...otherHosts],
};

/** Any ConfigMap, for the host names in it. A cluster has too many, and too large, for the server to watch. */
export const configMaps = defineResource({
  ...CONFIG_MAP,
  ruleset: 2,
  checkOnly: true,
  schema: fields({ metadata, data: anything }) satisfies SchemaOf<V1ConfigMap>,
  transform: ({ metadata, data }): ConfigMapRecord =>
    record('ConfigMap', metadata, firstOfEach(hostsIn('data', isMapping(data) ? data : {}))),
  indexes: { uses: usesIndex(nameUses) },
  provides: { nameUses },
});

/** Documentation, dashboards and a DNS server's own data name hosts that the pod never calls. */
const IS_NOT_CONFIGURATION =
  /\.(md|txt|html?|css|js|example|sample|server|override|zone|crt|pem|key)$|dashboard|corefile/i;

/** For the map that a ConfigMap or a Secret has under `field`. */
export function* hostsIn(field: string, data: Readonly<Record<string, unknown>>): Iterable<NameUse> {
  for (const [key, value] of Object.entries(data)) {
    if (typeof value !== 'string' || IS_NOT_CONFIGURATION.test(key)) continue;
    const hosts = value.includes('\n') ? hostNamesInFile(value) : hostNamesInValue(key, value);
    for (const host of hosts) yield { ...host, setting: key, field: [field, { key }] };
  }
}
