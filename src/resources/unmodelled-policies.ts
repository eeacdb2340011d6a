// Network plugins' own kinds of policy that can allow what a NetworkPolicy drops. Only whom they may allow something is read.
import type { FieldPath } from '../meta/field-path.js';
import { metadata, type ObjectRecord, record } from '../meta/object.js';
import { anything, fields, list, parse, type Parsed, pruned, text } from '../meta/schema.js';
import { labelSelector } from '../meta/selectors.js';
import { POLICY_LIMIT, unparsedPolicy } from './policy-size.js';
import { defineResource, type Resource } from './resource.js';

const subjectSchema = fields({ podSelector: labelSelector, namespaceSelector: labelSelector });
const rules = list(
  fields({
    action: text,
    policy: text,
    appliedTo: list(subjectSchema),
    to: list(fields({ fqdn: anything, domainNames: anything })),
    matches: anything,
  }),
);
/** The fields of all the kinds together. No two use one name differently. */
const specSchema = fields({
  tier: anything,
  podSelector: labelSelector,
  appliedTo: list(subjectSchema),
  subject: fields({ namespaces: labelSelector, pods: subjectSchema }),
  ingress: rules,
  egress: rules,
  ingressRules: rules,
  egressRules: rules,
});
const schema = fields({ metadata, spec: specSchema });

type Spec = Parsed<typeof specSchema>;
type Subject = Parsed<typeof subjectSchema>;

/** The rules of one direction that do not drop. */
export interface AllowRules {
  readonly field: FieldPath;
  /** A subject without selectors, such as a group or a service account, may be any pod. */
  readonly subjects: readonly Subject[];
  /** They all name their peers by domain name, so they match no pod. */
  readonly isByName: boolean;
}

export interface UnmodelledPolicyRecord extends ObjectRecord<`${string}.${string}`> {
  readonly api: 'unmodelled';
  /** It comes after NetworkPolicies. */
  readonly isBaseline: boolean;
  readonly ingress: AllowRules | undefined;
  readonly egress: AllowRules | undefined;
}

function allowRulesOf(spec: Spec, direction: 'ingress' | 'egress'): AllowRules | undefined {
  const field = spec[direction] ? direction : (`${direction}Rules` as const);
  const allowing = (spec[field] ?? []).filter(
    ({ action, policy }) => !/^(deny|drop|reject)$/i.test(action ?? policy ?? ''),
  );
  if (allowing.length === 0) return undefined;
  const { appliedTo, subject, podSelector } = spec;
  const listed = [...(appliedTo ?? []), ...allowing.flatMap((rule) => rule.appliedTo ?? [])];
  return {
    field: ['spec', field],
    subjects:
      listed.length > 0
        ? listed
        : [subject?.pods ?? { podSelector: podSelector ?? null, namespaceSelector: subject?.namespaces ?? null }],
    isByName: allowing.every(
      ({ to, matches }) => Boolean(matches) || (to?.length && to.every(({ fqdn, domainNames }) => fqdn ?? domainNames)),
    ),
  };
}

function define(
  apiVersion: string,
  kind: string,
  plural: string,
  namespaced: boolean,
): Resource<UnmodelledPolicyRecord> {
  const [group = '', version = ''] = apiVersion.split('/');
  const id = `${kind}.${group}` as const;
  return defineResource({
    group,
    kind,
    id,
    versions: [version],
    plural,
    namespaced,
    ruleset: 3,
    custom: true,
    matchCondition: false,
    schema: unparsedPolicy,
    transform(object): UnmodelledPolicyRecord {
      const spec = pruned(parse(object, schema), schema).spec ?? {};
      return record(id, object.metadata, {
        ...(namespaced ? {} : { namespace: '' }),
        api: 'unmodelled' as const,
        isBaseline: spec.tier === 'baseline' || spec.tier === 'Baseline',
        ingress: allowRulesOf(spec, 'ingress'),
        egress: allowRulesOf(spec, 'egress'),
      });
    },
    limit: POLICY_LIMIT,
  });
}

export const unmodelledPolicies = [
  define('crd.antrea.io/v1beta1', 'ClusterNetworkPolicy', 'clusternetworkpolicies', false),
  define('crd.antrea.io/v1beta1', 'NetworkPolicy', 'networkpolicies', true),
  define('networking.k8s.aws/v1alpha1', 'ClusterNetworkPolicy', 'clusternetworkpolicies', false),
  define('networking.k8s.aws/v1alpha1', 'ApplicationNetworkPolicy', 'applicationnetworkpolicies', true),
  define('networking.gke.io/v1alpha1', 'FQDNNetworkPolicy', 'fqdnnetworkpolicies', true),
  define('kubeovn.io/v1', 'SecurityGroup', 'security-groups', false),
] as const;
