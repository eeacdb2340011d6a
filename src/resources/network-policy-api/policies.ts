// The cluster-wide policies of policy.networking.k8s.io. ClusterNetworkPolicy succeeds the other two, and differs little.
import { metadata, type ObjectRecord, record } from '../../meta/object.js';
import { anything, fields, list, number, parse, type Parsed, pruned, text, textMap } from '../../meta/schema.js';
import { labelSelector } from '../../meta/selectors.js';
import { changes } from '../match-conditions.js';
import { POLICY_LIMIT, unparsedPolicy } from '../policy-size.js';
import { defineResource, type Resource } from '../resource.js';

// The fields that are `anything` are those of early releases. They are read only to tell that they are there.
const podsSchema = {
  namespaces: fields({
    matchLabels: textMap,
    matchExpressions: list(fields({ key: text, operator: text, values: list(text) })),
    namespaceSelector: anything,
    sameLabels: anything,
    notSameLabels: anything,
  }),
  pods: fields({ namespaceSelector: labelSelector, podSelector: labelSelector, namespaces: anything }),
};
const peerSchema = fields({ ...podsSchema, nodes: labelSelector, networks: list(text), domainNames: list(text) });
const protocolSchema = fields({ destinationPort: fields({ number, range: fields({ start: number, end: number }) }) });
const ruleSchema = fields({
  action: text,
  from: list(peerSchema),
  to: list(peerSchema),
  ports: list(
    fields({
      portNumber: fields({ protocol: text, port: number }),
      portRange: fields({ protocol: text, start: number, end: number }),
      namedPort: text,
    }),
  ),
  protocols: list(
    fields({ tcp: protocolSchema, udp: protocolSchema, sctp: protocolSchema, destinationNamedPort: text }),
  ),
});
const specSchema = fields({
  tier: text,
  priority: number,
  subject: fields(podsSchema),
  ingress: list(ruleSchema),
  egress: list(ruleSchema),
});
const schema = fields({ metadata, spec: specSchema });

export type AdminPeer = Parsed<typeof peerSchema>;
export type AdminRule = Parsed<typeof ruleSchema>;

export interface AdminPolicyRecord extends ObjectRecord<
  'AdminNetworkPolicy' | 'BaselineAdminNetworkPolicy' | 'ClusterNetworkPolicy'
> {
  readonly api: 'admin';
  readonly spec: Parsed<typeof specSchema>;
}

function define(kind: AdminPolicyRecord['kind'], plural: string, version: string): Resource<AdminPolicyRecord> {
  return defineResource({
    group: 'policy.networking.k8s.io',
    kind,
    versions: [version],
    plural,
    namespaced: false,
    ruleset: 2,
    custom: true,
    matchCondition: changes('spec'),
    schema: unparsedPolicy,
    transform: (object): AdminPolicyRecord =>
      record(kind, object.metadata, {
        namespace: '',
        api: 'admin' as const,
        spec: pruned(parse(object, schema), schema).spec ?? {},
      }),
    limit: POLICY_LIMIT,
  });
}

export const adminNetworkPolicies = define('AdminNetworkPolicy', 'adminnetworkpolicies', 'v1alpha1');
export const baselineAdminNetworkPolicies = define(
  'BaselineAdminNetworkPolicy',
  'baselineadminnetworkpolicies',
  'v1alpha1',
);
export const clusterNetworkPolicies = define('ClusterNetworkPolicy', 'clusternetworkpolicies', 'v1alpha2');
