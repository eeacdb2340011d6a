import type { V1ConfigMap } from '@kubernetes/client-node';
import { metadata, type ObjectRecord, record } from '../../meta/object.js';
import { fields, type SchemaOf, textMap } from '../../meta/schema.js';
import { changes } from '../match-conditions.js';
import { defineResource } from '../resource.js';
import { CONFIG_MAP } from './config-map.js';

export interface DnsConfigMapRecord extends ObjectRecord<'ConfigMap'> {
  /** The text of each key. Undefined for those of `binaryData`. */
  readonly data: ReadonlyMap<string, string | undefined>;
}

/** The few ConfigMaps that hold Corefiles and what those import. */
export const dnsConfigMaps = defineResource({
  ...CONFIG_MAP,
  ruleset: 2,
  scope: 'dnsConfigMaps',
  matchCondition: changes('data', 'binaryData'),
  schema: fields({ metadata, data: textMap, binaryData: textMap }) satisfies SchemaOf<V1ConfigMap>,
  transform({ metadata, data, binaryData }): DnsConfigMapRecord {
    const binary = Object.keys(binaryData ?? {}).map((key) => [key, undefined] as const);
    return record('ConfigMap', metadata, { data: new Map([...binary, ...Object.entries(data ?? {})]) });
  },
});
