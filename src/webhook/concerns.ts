// What can be told of a review from its head alone, before its objects are read.
import { type Catalog, resourcesOf } from '../engine/catalog.js';
import { isKubernetesController } from '../engine/request.js';
import type { Flow } from '../fairness/fair-queue.js';
import { holdsClusterDns } from '../model/setup/dns-service.js';
import { findExemption, namespaceFor } from '../policy/exemptions.js';
import { isEnforcing, modeOf, rulesetFor } from '../policy/modes.js';
import type { Policy } from '../policy/policy.js';
import type { Resource } from '../resources/resource.js';
import type { Rule } from '../rules/rule.js';
import type { Webhook } from '../telemetry/metrics.js';
import { apiVersionIn, type Head, userIn } from './review.js';

const refIn = ({ kind, namespace = '', name = '' }: Head) => ({ kind: kind.kind, namespace, name });

/** The namespace whose share a review takes. Cluster-scoped objects have one between them. */
export const namespaceIn = (head: Head): string => namespaceFor(refIn(head));

/** Where cluster DNS is, each writer has a share, so that one controller's backlog can't make an administrator late. */
export function flowOf(head: Head, policy: Policy): Flow {
  const namespace = namespaceIn(head);
  if (!holdsClusterDns(namespace, policy)) return { name: `reviews of ${namespace}` };
  return { name: `reviews of ${namespace} by ${userIn(head).username.slice(0, 253)}`, isUrgent: true };
}

/** Whether this part of the catalog may have something to say. */
export function concerns(catalog: Catalog, webhook: Webhook, head: Head, policy: Policy): boolean {
  return resourcesIn(head, policy).some((resource) =>
    webhook === 'mutate'
      ? catalog.mutations.some(({ subjects }) => subjects.includes(resource))
      : (catalog.limited.has(resource) && head.operation !== 'DELETE') ||
        catalog.rulesOn(resource).some((rule) => judges(rule, resource, head, policy)),
  );
}

/** Whether a rule of this part could deny the write. */
export function enforces(catalog: Catalog, head: Head, policy: Policy): boolean {
  const namespace = namespaceIn(head);
  const canDeny = (rule: Rule, resource: Resource): boolean =>
    !rule.onlyWarnsOnWrites &&
    judges(rule, resource, head, policy) &&
    isEnforcing(modeOf(policy, rule.id, namespace)) &&
    Math.max(rule.ruleset, resource.ruleset) <= rulesetFor(policy, rule, namespace) &&
    !findExemption(policy, rule.id, { ...refIn(head), kind: resource.id }, userIn(head), Date.now());
  return resourcesIn(head, policy).some((resource) =>
    catalog.rulesOn(resource).some((rule) => canDeny(rule, resource)),
  );
}

/** To refuse these for their number would hold up a clean-up, or the cluster itself. */
export function isNeverExcess(head: Head): boolean {
  return head.operation === 'DELETE' || namespaceIn(head) === 'kube-system' || isKubernetesController(userIn(head));
}

/** Quarantine only withdraws addresses. Neither the object's other faults nor its namespace's backlog may hold that up. */
export function isOwnWrite(head: Head, ownNamespace: string | undefined): boolean {
  return (
    head.operation === 'UPDATE' && head.userInfo?.username === `system:serviceaccount:${ownNamespace ?? ''}:dnsguard`
  );
}

function resourcesIn(head: Head, policy: Policy): readonly Resource[] {
  const object = { apiVersion: apiVersionIn(head), kind: head.kind.kind, metadata: refIn(head) };
  return resourcesOf(object, policy).filter(({ checkOnly }) => !checkOnly);
}

function judges(rule: Rule, resource: Resource, { operation, namespace }: Head, policy: Policy): boolean {
  const applies = !namespace || (rule.appliesTo?.(resource, namespace, policy) ?? true);
  return applies && rule.operations.some((one) => one === operation);
}
