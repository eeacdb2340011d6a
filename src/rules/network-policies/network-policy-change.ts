// What the two rules on NetworkPolicies have in common.
import { isOlder } from '../../meta/object.js';
import type { Change, Context, Operation } from '../../model/context.js';
import { type Direction, isolates, type TrafficInputs, type Workload } from '../../model/traffic/traffic.js';
import { namespaces } from '../../resources/core/namespace.js';
import type { NetworkPolicyRecord } from '../../resources/networking/network-policy.js';

export const ANY_CHANGE: readonly Operation[] = ['CREATE', 'UPDATE', 'DELETE', 'AUDIT'];

const NAMESPACE_CONTROLLER = 'system:serviceaccount:kube-system:namespace-controller';

/** The writer counts too, since the cache may not show the namespace as terminating yet. */
export function isNamespaceGoing(
  { record, user }: Change<NetworkPolicyRecord>,
  { cache }: Context<TrafficInputs>,
): boolean {
  return user?.username === NAMESPACE_CONTROLLER || cache.get(namespaces, '', record.namespace)?.deleting === true;
}

/** Policies add up, so an audit reports their joint effect once: on the oldest that isolates the pod. */
export function isToBlame(
  { operation, record }: Change<NetworkPolicyRecord>,
  direction: Direction,
  pod: Workload,
  policies: readonly NetworkPolicyRecord[],
): boolean {
  if (operation !== 'AUDIT') return true;
  return (
    isolates(record, direction, pod) &&
    !policies.some((other) => isolates(other, direction, pod) && isOlder(other, record))
  );
}

export function lead({ operation }: Change<NetworkPolicyRecord>): string {
  return operation === 'DELETE' ? 'Without this policy, the others' : "Together, the namespace's policies";
}
