import { metadata, type ObjectRecord, record } from '../../meta/object.js';
import { fields, number, text } from '../../meta/schema.js';
import { defineResource, type Resource } from '../resource.js';
import { CALICO_API, CALICO_STORAGE, type CalicoGroup } from './groups.js';

export interface TierRecord extends ObjectRecord<`Tier.${CalicoGroup['group']}`> {
  readonly order: number;
  readonly defaultAction: 'deny' | 'pass';
}

function define(api: CalicoGroup): Resource<TierRecord> {
  const id = `Tier.${api.group}` as const;
  return defineResource({
    ...api,
    kind: 'Tier',
    id,
    plural: 'tiers',
    namespaced: false,
    ruleset: 2,
    custom: true,
    schema: fields({ metadata, spec: fields({ order: number, defaultAction: text }) }),
    transform: ({ metadata, spec }): TierRecord =>
      record(id, metadata, {
        namespace: '',
        order: spec?.order ?? Infinity,
        defaultAction: spec?.defaultAction === 'Pass' ? ('pass' as const) : ('deny' as const),
      }),
  });
}

export const calicoTiers = define(CALICO_API);
export const storedCalicoTiers = define(CALICO_STORAGE);
