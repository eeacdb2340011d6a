import { canonicalAddresses } from '../../dns/address.js';
import { parseRanges, type Range } from '../../dns/ranges.js';
import { conform } from '../../meta/schema.js';
import { type BaseRecord, type KindDefinition, metadataShape, record } from '../../meta/object.js';

export interface NodeRecord extends BaseRecord<'Node'> {
  readonly addresses: readonly string[];
  /** Those of its addresses that are of type InternalIP. */
  readonly internalAddresses: readonly string[];
  /** Its host names and internal DNS names. */
  readonly hostNames: readonly string[];
  readonly controlPlane: boolean;
  readonly podRanges: readonly Range[];
}

const CONTROL_PLANE_LABELS = ['node-role.kubernetes.io/control-plane', 'node-role.kubernetes.io/master'];

const shape = {
  metadata: metadataShape,
  spec: { podCIDR: 'string', podCIDRs: ['string'] },
  status: { addresses: [{ type: 'string', address: 'string' }] },
} as const;

export const node: KindDefinition<NodeRecord> = {
  kind: 'Node',
  group: '',
  versions: ['v1'],
  resource: 'nodes',
  namespaced: false,
  watched: true,
  slim(object) {
    const { metadata, spec, status } = conform(object, shape);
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
};
