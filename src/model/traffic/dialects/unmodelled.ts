// A kind that is not modelled: for the pods that it selects, it may allow anything, and it is never known to drop.
import type { UnmodelledPolicyRecord } from '../../../resources/unmodelled-policies.js';
import { ADMIN_TIER, BASELINE_TIER, type Direction, type TrafficPolicy } from '../policy.js';
import { allOf, anyOf, labelOf, labelSelector, MATCHED_BY_NAME, UNKNOWN } from '../selector.js';
import { CORE } from './core.js';

export function translateUnmodelled(source: UnmodelledPolicyRecord, direction: Direction): TrafficPolicy[] {
  const allows = source[direction];
  if (!allows) return [];
  const { field, isByName } = allows;
  const subjects = allows.subjects.map(({ podSelector, namespaceSelector }) =>
    allOf([labelSelector(podSelector, labelOf('pod')), labelSelector(namespaceSelector, labelOf('namespace'))]),
  );
  return [
    {
      source,
      field,
      // A single selector can be indexed.
      subject: subjects.length > 1 ? anyOf(subjects) : allOf(subjects),
      tier: (source.isBaseline ? BASELINE_TIER : ADMIN_TIER).name,
      order: -Infinity,
      isolates: false,
      rules: [{ action: 'allow', field, peers: isByName ? MATCHED_BY_NAME : UNKNOWN, ports: undefined }],
      dialect: CORE,
    },
  ];
}
