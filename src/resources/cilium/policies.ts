import type { FieldPath } from '../../meta/field-path.js';
import { metadata, type ObjectRecord, record } from '../../meta/object.js';
import { fields, flag, list, number, numberOrText, parse, type Parsed, pruned, text } from '../../meta/schema.js';
import { labelSelector } from '../../meta/selectors.js';
import { changes } from '../match-conditions.js';
import { POLICY_LIMIT, unparsedPolicy } from '../policy-size.js';
import { defineResource, type Resource } from '../resource.js';

/** A list of which only the length matters. */
const unread = list(fields({}));
const cidrSets = list(fields({ cidr: text, except: list(text) }));
const ruleSchema = fields({
  fromEndpoints: list(labelSelector),
  fromEntities: list(text),
  fromCIDR: list(text),
  fromCIDRSet: cidrSets,
  fromNodes: unread,
  fromGroups: unread,
  fromRequires: unread,
  toEndpoints: list(labelSelector),
  toEntities: list(text),
  toCIDR: list(text),
  toCIDRSet: cidrSets,
  toNodes: unread,
  toGroups: unread,
  toRequires: unread,
  toFQDNs: unread,
  toServices: list(
    fields({
      k8sService: fields({ serviceName: text, namespace: text }),
      k8sServiceSelector: fields({ selector: labelSelector, namespace: text }),
    }),
  ),
  toPorts: list(
    fields({
      ports: list(fields({ port: numberOrText, endPort: number, protocol: text })),
      rules: fields({ dns: list(fields({ matchName: text, matchPattern: text })) }),
    }),
  ),
  icmps: unread,
});
const specSchema = fields({
  endpointSelector: labelSelector,
  nodeSelector: fields({}),
  enableDefaultDeny: fields({ ingress: flag, egress: flag }),
  ingress: list(ruleSchema),
  ingressDeny: list(ruleSchema),
  egress: list(ruleSchema),
  egressDeny: list(ruleSchema),
});
const schema = fields({ metadata, spec: specSchema, specs: list(specSchema) });

export type CiliumRule = Parsed<typeof ruleSchema>;
export type CiliumSpec = Parsed<typeof specSchema>;

export interface CiliumPolicyRecord extends ObjectRecord<'CiliumNetworkPolicy' | 'CiliumClusterwideNetworkPolicy'> {
  readonly api: 'cilium';
  /** Both `spec` and the items of `specs`. */
  readonly specs: readonly { readonly field: FieldPath; readonly spec: CiliumSpec }[];
}

function define(kind: CiliumPolicyRecord['kind'], plural: string, namespaced: boolean): Resource<CiliumPolicyRecord> {
  return defineResource({
    group: 'cilium.io',
    kind,
    versions: ['v2'],
    plural,
    namespaced,
    ruleset: 2,
    custom: true,
    matchCondition: changes('spec', 'specs'),
    schema: unparsedPolicy,
    transform(object): CiliumPolicyRecord {
      const { metadata: meta, spec, specs } = pruned(parse(object, schema), schema);
      const listed = (specs ?? []).map((one, index) => ({ field: ['specs', index], spec: one }));
      return record(kind, meta, {
        ...(namespaced ? {} : { namespace: '' }),
        api: 'cilium' as const,
        specs: spec ? [{ field: ['spec'], spec }, ...listed] : listed,
      });
    },
    limit: POLICY_LIMIT,
  });
}

export const ciliumNetworkPolicies = define('CiliumNetworkPolicy', 'ciliumnetworkpolicies', true);
export const ciliumClusterwideNetworkPolicies = define(
  'CiliumClusterwideNetworkPolicy',
  'ciliumclusterwidenetworkpolicies',
  false,
);
