import type { V1Node } from '@kubernetes/client-node';
import { canonicalAddresses } from '../../dns/address.js';
import { parseRanges, type Range } from '../../dns/ranges.js';
import { metadata, type ObjectRecord, record } from '../../meta/object.js';
import { fields, list, type SchemaOf, text } from '../../meta/schema.js';
import { defineResource } from '../resource.js';

export interface NodeRecord extends ObjectRecord<'Node'> {
  readonly addresses: readonly string[];
  /** Those of its addresses that are of type InternalIP. */
  readonly internalAddresses: readonly string[];
  /** Its host names and internal DNS names. */
  readonly hostNames: readonly string[];
  readonly controlPlane: boolean;
  readonly podRanges: readonly Range[];
}

const CONTROL_PLANE_LABELS = ['node-role.kubernetes.io/control-plane', 'node-role.kubernetes.io/master'];

const schema = fields({
  metadata,
  spec: fields({ podCIDR: text, podCIDRs: list(text) }),
  status: fields({ addresses: list(fields({ type: text, address: text })) }),
}) satisfies SchemaOf<V1Node>;

export const nodes = defineResource({
  group: '',
  kind: 'Node',
  versions: ['v1'],
  plural: 'nodes',
  namespaced: false,
  ruleset: 1,
  schema,
  transform({ metadata, spec, status }): NodeRecord {
    const ofType = (...types: string[]): string[] =>
      (status?.addresses ?? []).flatMap(({ type, address }) => (address && types.includes(type ?? '') ? address : []));
    return record('Node', metadata, {
      namespace: '',
      addresses: canonicalAddresses((status?.addresses ?? []).map(({ address }) => address)),
      internalAddresses: canonicalAddresses(ofType('InternalIP')),
      hostNames: ofType('Hostname', 'InternalDNS'),
      controlPlane: CONTROL_PLANE_LABELS.some((label) => metadata?.labels?.[label] !== undefined),
      podRanges: parseRanges(spec?.podCIDRs?.length ? spec.podCIDRs : [spec?.podCIDR ?? '']),
    });
  },
  indexes: { address: (node) => node.addresses },
});
