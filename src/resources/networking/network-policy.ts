import type { V1NetworkPolicy } from '@kubernetes/client-node';
import { metadata, type ObjectRecord, record } from '../../meta/object.js';
import {
  fields,
  list,
  number,
  numberOrText,
  parse,
  type Parsed,
  pruned,
  type SchemaOf,
  text,
} from '../../meta/schema.js';
import { labelSelector } from '../../meta/selectors.js';
import { changes } from '../match-conditions.js';
import { POLICY_LIMIT, unparsedPolicy } from '../policy-size.js';
import { defineResource } from '../resource.js';

const peerSchema = fields({
  podSelector: labelSelector,
  namespaceSelector: labelSelector,
  ipBlock: fields({ cidr: text, except: list(text) }),
});
const ports = list(fields({ protocol: text, port: numberOrText, endPort: number }));
const specSchema = fields({
  podSelector: labelSelector,
  policyTypes: list(text),
  ingress: list(fields({ from: list(peerSchema), ports })),
  egress: list(fields({ to: list(peerSchema), ports })),
});
const schema = fields({ metadata, spec: specSchema }) satisfies SchemaOf<V1NetworkPolicy>;

export type NetworkPolicyPeer = Parsed<typeof peerSchema>;

export interface NetworkPolicyRecord extends ObjectRecord<'NetworkPolicy'> {
  readonly api: 'core';
  readonly spec: Parsed<typeof specSchema>;
}

export const networkPolicies = defineResource({
  group: 'networking.k8s.io',
  kind: 'NetworkPolicy',
  versions: ['v1'],
  plural: 'networkpolicies',
  namespaced: true,
  ruleset: 1,
  matchCondition: changes('spec'),
  schema: unparsedPolicy,
  transform: (object): NetworkPolicyRecord =>
    record('NetworkPolicy', object.metadata, {
      api: 'core' as const,
      spec: pruned(parse(object, schema), schema).spec ?? {},
    }),
  limit: POLICY_LIMIT,
});
