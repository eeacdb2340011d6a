// What the rules on network policies have in common.
import type { Change } from '../../model/context.js';
import { memoizeOn } from '../../model/memoize.js';
import { restricts } from '../../model/traffic/dialects/index.js';
import type { Dropped } from '../../model/traffic/evaluator.js';
import { ALL_POLICIES, type TrafficContext, trafficInputs } from '../../model/traffic/inputs.js';
import type { Direction } from '../../model/traffic/policy.js';
import { CILIUM_CONFIG } from '../../policy/scopes.js';
import { ciliumConfigs } from '../../resources/cilium/config.js';
import { namespaces } from '../../resources/core/namespace.js';
import { type PolicyRecord, policyResources } from '../../resources/network-policies.js';
import { networkPolicies } from '../../resources/networking/network-policy.js';
import type { Selection } from '../../resources/resource.js';
import type { StateViolation } from '../rule.js';

export type PolicyChange = Change<PolicyRecord>;

/** Each of them judges any change to a policy, by all that bears on traffic. */
export const ON_TRAFFIC = { operations: ['CREATE', 'UPDATE', 'DELETE', 'AUDIT'], inputs: trafficInputs } as const;

const NAMESPACE_CONTROLLER = 'system:serviceaccount:kube-system:namespace-controller';

export function isPolicyChange(change: Change | undefined): change is PolicyChange {
  return ALL_POLICIES.some((resource) => resource === change?.resource);
}

/** A policy that was left out for its size may say anything. */
const bearsOn = (direction: Direction, record: PolicyRecord): boolean =>
  record.leftOut !== undefined || restricts(record, direction);

const versionsOf = (direction: Direction) =>
  memoizeOn(({ record, previous, user }: PolicyChange): readonly PolicyRecord[] =>
    // The cache may not show the namespace as terminating yet.
    user?.username === NAMESPACE_CONTROLLER
      ? []
      : [record, previous].flatMap((version) => (version && bearsOn(direction, version) ? version : [])),
  );

/** The versions of the object that bear on the direction. */
export const versionsOn = { ingress: versionsOf('ingress'), egress: versionsOf('egress') };

export function isTerminating(namespace: string, { cache }: TrafficContext): boolean {
  return cache.knows(namespaces) && cache.get(namespaces, '', namespace)?.deleting === true;
}

/** The namespaces with a policy on one of the directions. The empty name stands for the cluster-wide ones. */
export function namespacesWithPolicies(directions: readonly Direction[], { cache }: TrafficContext): Set<string> {
  const records = policyResources.flatMap((resource): PolicyRecord[] => [...cache.list(resource)]);
  const relevant = records.filter((record) => directions.some((direction) => restricts(record, direction)));
  return new Set(relevant.map(({ namespace }) => namespace));
}

/** Policies add up, so an audit reports their joint effect on one of them, and each has a part in it. */
export function causedBy({ cause, policies }: Dropped): Pick<StateViolation, 'blamed' | 'involves'> {
  return { blamed: cause.policy.source, involves: policies.map(({ source }) => source) };
}

/** A policy that allows the traffic may have been written a moment ago. Most often it is of the same kind. */
export function recentPolicies({ resource, record }: PolicyChange): Selection[] {
  const resources = new Set([resource, ...(record.namespace === '' ? [] : [networkPolicies])]);
  return [...resources].map((one) => ({ resource: one, namespace: record.namespace }));
}

/** All that could hold such a policy, or keep policies from being enforced. A denial is worth reading them all again. */
export function allPoliciesOn(namespace: string, { cache }: TrafficContext): Selection[] {
  const policies = ALL_POLICIES.map((resource) => ({ resource, namespace: resource.namespaced ? namespace : '' }));
  return [...policies, { resource: ciliumConfigs, ...CILIUM_CONFIG }].filter(({ resource }) => cache.knows(resource));
}
