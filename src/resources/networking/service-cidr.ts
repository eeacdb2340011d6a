import type { V1ServiceCIDR } from '@kubernetes/client-node';
import { parseRanges, type Range } from '../../dns/ranges.js';
import { metadata, type ObjectRecord, record } from '../../meta/object.js';
import { fields, list, type SchemaOf, text } from '../../meta/schema.js';
import { defineResource } from '../resource.js';

export interface ServiceCidrRecord extends ObjectRecord<'ServiceCIDR'> {
  readonly ranges: readonly Range[];
}

/** The ranges that cluster IPs come from. Kubernetes serves them from 1.33 on. */
export const serviceCidrs = defineResource({
  group: 'networking.k8s.io',
  kind: 'ServiceCIDR',
  versions: ['v1', 'v1beta1'],
  plural: 'servicecidrs',
  namespaced: false,
  ruleset: 2,
  custom: true,
  schema: fields({ metadata, spec: fields({ cidrs: list(text) }) }) satisfies SchemaOf<V1ServiceCIDR>,
  transform: (object): ServiceCidrRecord =>
    record('ServiceCIDR', object.metadata, { namespace: '', ranges: parseRanges(object.spec?.cidrs ?? []) }),
});
