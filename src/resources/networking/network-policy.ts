import { type LabelSelector, selectorShape } from '../../meta/selectors.js';
import { conform, type Shaped } from '../../meta/schema.js';
import { type BaseRecord, type KindDefinition, metadataShape, record } from '../../meta/object.js';

const peerShape = {
  podSelector: selectorShape,
  namespaceSelector: selectorShape,
  ipBlock: { cidr: 'string', except: ['string'] },
} as const;
const portShape = { protocol: 'string', port: 'port', endPort: 'number' } as const;
const shape = {
  metadata: metadataShape,
  spec: {
    podSelector: selectorShape,
    policyTypes: ['string'],
    ingress: [{ from: [peerShape], ports: [portShape] }],
    egress: [{ to: [peerShape], ports: [portShape] }],
  },
} as const;

/** An empty list of peers or of ports allows all of them. */
export interface TrafficRule {
  readonly peers: readonly Shaped<typeof peerShape>[];
  readonly ports: readonly Shaped<typeof portShape>[];
}

export interface NetworkPolicyRecord extends BaseRecord<'NetworkPolicy'> {
  readonly podSelector: LabelSelector;
  /** Undefined for a direction that the policy does not restrict. */
  readonly ingress: readonly TrafficRule[] | undefined;
  readonly egress: readonly TrafficRule[] | undefined;
}

export const networkPolicy: KindDefinition<NetworkPolicyRecord> = {
  kind: 'NetworkPolicy',
  group: 'networking.k8s.io',
  versions: ['v1'],
  resource: 'networkpolicies',
  namespaced: true,
  watched: true,
  slim(object) {
    const { metadata, spec } = conform(object, shape);
    const ingress = (spec?.ingress ?? []).map(({ from, ports }) => ({ peers: from ?? [], ports: ports ?? [] }));
    const egress = (spec?.egress ?? []).map(({ to, ports }) => ({ peers: to ?? [], ports: ports ?? [] }));
    const defaultTypes = egress.length > 0 ? ['Ingress', 'Egress'] : ['Ingress'];
    const types = spec?.policyTypes?.length ? spec.policyTypes : defaultTypes;
    return record('NetworkPolicy', metadata, {
      podSelector: spec?.podSelector ?? {},
      ingress: types.includes('Ingress') ? ingress : undefined,
      egress: types.includes('Egress') ? egress : undefined,
    });
  },
};
