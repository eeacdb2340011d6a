import type { PolicyRecord } from '../../../resources/network-policies.js';
import type { Direction, TrafficPolicy } from '../policy.js';
import { translateAdmin } from './admin.js';
import { calicoRestricts, translateCalico } from './calico.js';
import { translateCilium } from './cilium.js';
import { coreRestricts, translateCore } from './core.js';
import { translateUnmodelled } from './unmodelled.js';

/** Whether the object says anything about the direction. It takes no translation to tell. */
export function restricts(record: PolicyRecord, direction: Direction): boolean {
  switch (record.api) {
    case 'core':
      return coreRestricts(record, direction);
    case 'admin':
      return Boolean(record.spec[direction]?.length);
    case 'cilium':
      return record.specs.some(({ spec }) =>
        [spec[direction], spec[`${direction}Deny`]].some((rules) => rules?.length),
      );
    case 'calico':
      return calicoRestricts(record, direction);
    case 'unmodelled':
      return record[direction] !== undefined;
  }
}

export function translate(record: PolicyRecord, direction: Direction): TrafficPolicy[] {
  if (!restricts(record, direction)) return [];
  switch (record.api) {
    case 'core':
      return translateCore(record, direction);
    case 'admin':
      return translateAdmin(record, direction);
    case 'cilium':
      return translateCilium(record, direction);
    case 'calico':
      return translateCalico(record, direction);
    case 'unmodelled':
      return translateUnmodelled(record, direction);
  }
}

/** Calico shows one policy under two API groups, and under two names. */
export function identityOf(record: PolicyRecord): string {
  const name = record.api === 'calico' ? `calico/${record.tier}/${record.shortName}` : `${record.kind}/${record.name}`;
  return `${record.namespace}/${name}`;
}
