// What the rules on network policies have in common: a change is judged by what all policies allow before and after it.
import type { Selection } from '../../cache/overlay.js';
import { isOlder } from '../../meta/object.js';
import type { Change, Operation } from '../../model/context.js';
import { whyUnenforced } from '../../model/traffic/cluster-dns.js';
import { isSamePolicy, restricts } from '../../model/traffic/dialects/index.js';
import type { Dropped } from '../../model/traffic/evaluator.js';
import { ALL_POLICIES, type TrafficContext } from '../../model/traffic/inputs.js';
import type { Revision } from '../../model/traffic/network.js';
import type { Direction } from '../../model/traffic/policy.js';
import { CILIUM_CONFIG } from '../../policy/scopes.js';
import { ciliumConfigs } from '../../resources/cilium/config.js';
import { namespaces } from '../../resources/core/namespace.js';
import { type PolicyRecord, policyResources } from '../../resources/network-policies.js';
import { networkPolicies } from '../../resources/networking/network-policy.js';
import type { Violation } from '../rule.js';

export type PolicyChange = Change<PolicyRecord>;

export const ANY_CHANGE: readonly Operation[] = ['CREATE', 'UPDATE', 'DELETE', 'AUDIT'];

const NAMESPACE_CONTROLLER = 'system:serviceaccount:kube-system:namespace-controller';

/** The versions of the object that bear on the direction. There are none while its namespace is being deleted. */
export function versionsOn(direction: Direction, change: PolicyChange, { cache }: TrafficContext): PolicyRecord[] {
  const { record, previous, user } = change;
  // The writer counts too, since the cache may not show the namespace as terminating yet.
  if (user?.username === NAMESPACE_CONTROLLER) return [];
  if (cache.knows(namespaces) && cache.get(namespaces, '', record.namespace)?.deleting) return [];
  return [record, previous].flatMap((version) => (version && restricts(version, direction) ? version : []));
}

export function revisionsAround(change: PolicyChange, context: TrafficContext): Record<'before' | 'after', Revision> {
  const { operation, record, previous } = change;
  const isItself = (stored: PolicyRecord): boolean => isSamePolicy(stored, record);
  const withOnly = (adds: PolicyRecord | undefined): Revision => ({ removes: isItself, adds });
  if (operation === 'DELETE') return { before: withOnly(record), after: withOnly(undefined) };
  // `check` judges a write again after the last one, when the policies that followed it are stored too.
  const stored = previous ? undefined : storedVersion(change, context);
  const wasAbsent = (other: PolicyRecord): boolean =>
    isItself(other) || (stored !== undefined && isOlder(stored, other));
  return { before: { removes: wasAbsent, adds: previous }, after: withOnly(record) };
}

function storedVersion({ record }: PolicyChange, { cache }: TrafficContext): PolicyRecord | undefined {
  const resource = policyResources.find(({ id }) => id === record.kind);
  return resource && cache.get(resource, record.namespace, record.name);
}

/** An audit reports a joint effect once. A write hears of it if it made it worse, or has a part in it. */
export function concerns({ operation, record }: PolicyChange, { cause, policies }: Dropped, isWorse: boolean): boolean {
  if (operation === 'AUDIT') return cause.policy.source === record;
  return isWorse || operation === 'DELETE' || policies.some(({ source }) => isSamePolicy(source, record));
}

/** While Cilium only logs what it would drop, no finding has its effect yet. */
export function latentIfUnenforced(violations: readonly Violation[], context: TrafficContext): readonly Violation[] {
  const why = violations.length > 0 ? whyUnenforced(context) : undefined;
  return why === undefined
    ? violations
    : violations.map((one) => ({ ...one, latent: true, message: `${one.message} ${why}` }));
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
