import type { V1ConfigMap } from '@kubernetes/client-node';
import { type HostName, hostNamesInFile, hostNamesInValue } from '../../dns/host-names.js';
import { metadata, type ObjectRecord, record } from '../../meta/object.js';
import { anything, fields, isMapping, type SchemaOf } from '../../meta/schema.js';
import { firstOfEach } from '../pod-settings.js';
import { defineResource } from '../resource.js';

export interface ConfigHost extends HostName {
  readonly key: string;
  readonly line?: number;
}

export interface ConfigMapRecord extends ObjectRecord<'ConfigMap'> {
  readonly hosts: readonly ConfigHost[];
}

/** Several resources read this kind, each for its own part of it. */
export const CONFIG_MAP = {
  group: '',
  kind: 'ConfigMap',
  versions: ['v1'],
  plural: 'configmaps',
  namespaced: true,
} as const;

/** Any ConfigMap, for the host names in it. A cluster has too many, and too large, for the server to watch. */
export const configMaps = defineResource({
  ...CONFIG_MAP,
  ruleset: 2,
  checkOnly: true,
  schema: fields({ metadata, data: anything }) satisfies SchemaOf<V1ConfigMap>,
  transform: ({ metadata, data }): ConfigMapRecord =>
    record('ConfigMap', metadata, { hosts: firstOfEach(hostsIn(isMapping(data) ? data : {})) }),
});

/** Documentation, dashboards and a DNS server's own data name hosts that the pod never calls. */
const IS_NOT_CONFIGURATION = /\.(md|txt|html?|css|js|example|sample|server|override|zone)$|dashboard|corefile/i;

function* hostsIn(data: Readonly<Record<string, unknown>>): Iterable<ConfigHost> {
  for (const [key, value] of Object.entries(data)) {
    if (typeof value !== 'string' || IS_NOT_CONFIGURATION.test(key)) continue;
    const hosts = value.includes('\n') ? hostNamesInFile(value) : hostNamesInValue(key, value);
    for (const host of hosts) yield { ...host, key };
  }
}
