import type { V1ConfigMap } from '@kubernetes/client-node';
import { metadata, type ObjectRecord, record } from '../../meta/object.js';
import { fields, type SchemaOf, textMap } from '../../meta/schema.js';
import { CONFIG_MAP } from '../core/config-map.js';
import { defineResource } from '../resource.js';

export interface CiliumConfigRecord extends ObjectRecord<'ConfigMap'> {
  /** The setting, as `key: value`, under which Cilium lets through what policies would drop. */
  readonly unenforcedBy: string | undefined;
}

// The agent reads a flag as Go's ParseBool does.
const UNENFORCED = {
  'policy-audit-mode': /^(1|t|true)$/i,
  'enable-policy': /^never$/i,
  'enable-k8s-networkpolicy': /^(0|f|false)$/i,
};

/** The settings of Cilium's agents. */
export const ciliumConfigs = defineResource({
  ...CONFIG_MAP,
  ruleset: 3,
  scope: 'ciliumConfig',
  matchCondition: false,
  schema: fields({ metadata, data: textMap }) satisfies SchemaOf<V1ConfigMap>,
  transform({ metadata, data }): CiliumConfigRecord {
    const [unenforcedBy] = Object.entries(UNENFORCED).flatMap(([key, pattern]) => {
      const value = data?.[key]?.trim() ?? '';
      return pattern.test(value) ? `${key}: ${value}` : [];
    });
    return record('ConfigMap', metadata, { unenforcedBy });
  },
});
