import { canonicalAddresses } from '../../dns/address.js';
import { parseRanges, type Range } from '../../dns/ranges.js';
import { conform } from '../shape.js';
import { type BaseRecord, type KindDefinition, metadataShape, record } from './kind.js';

export interface NodeRecord extends BaseRecord<'Node'> {
  readonly addresses: readonly string[];
  readonly podRanges: readonly Range[];
}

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
    return record('Node', metadata, {
      namespace: '',
      addresses: canonicalAddresses((status?.addresses ?? []).map(({ address }) => address)),
      podRanges: parseRanges(spec?.podCIDRs?.length ? spec.podCIDRs : [spec?.podCIDR ?? '']),
    });
  },
};
