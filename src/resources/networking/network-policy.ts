import { metadata, type ObjectRecord, record } from '../../meta/object.js';
import { fields, list, number, numberOrText, type Parsed, text } from '../../meta/schema.js';
import { labelSelector, type LabelSelector } from '../../meta/selectors.js';
import { defineResource } from '../resource.js';

const peerSchema = fields({
  podSelector: labelSelector,
  namespaceSelector: labelSelector,
  ipBlock: fields({ cidr: text, except: list(text) }),
});
const portSchema = fields({ protocol: text, port: numberOrText, endPort: number });
const schema = fields({
  metadata,
  spec: fields({
    podSelector: labelSelector,
    policyTypes: list(text),
    ingress: list(fields({ from: list(peerSchema), ports: list(portSchema) })),
    egress: list(fields({ to: list(peerSchema), ports: list(portSchema) })),
  }),
});

/** An empty list of peers or of ports allows all of them. */
export interface TrafficRule {
  readonly peers: readonly Parsed<typeof peerSchema>[];
  readonly ports: readonly Parsed<typeof portSchema>[];
}

export interface NetworkPolicyRecord extends ObjectRecord<'NetworkPolicy'> {
  readonly podSelector: LabelSelector;
  /** Undefined for a direction that the policy does not restrict. */
  readonly ingress: readonly TrafficRule[] | undefined;
  readonly egress: readonly TrafficRule[] | undefined;
}

export const networkPolicies = defineResource({
  group: 'networking.k8s.io',
  kind: 'NetworkPolicy',
  versions: ['v1'],
  plural: 'networkpolicies',
  namespaced: true,
  ruleset: 1,
  schema,
  transform({ metadata, spec }): NetworkPolicyRecord {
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
});
