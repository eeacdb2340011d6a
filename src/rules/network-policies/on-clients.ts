// Puts one question to every client that a policy selects.
import { isDeepStrictEqual } from 'node:util';
import { groupBy } from '../../collections/group-by.js';
import { keyOf, type ObjectRecord } from '../../meta/object.js';
import type { Change } from '../../model/context.js';
import { memoize } from '../../model/memoize.js';
import { bearsOnSetup } from '../../model/setup/setup.js';
import { type ClientGroup, groupsIn, withinBudget, type Written } from '../../model/traffic/client-groups.js';
import type { Client } from '../../model/traffic/clients.js';
import { bestVerdict, queryFlowsOf } from '../../model/traffic/egress.js';
import type { Dropped } from '../../model/traffic/evaluator.js';
import { ALL_POLICIES, type TrafficContext, type TrafficInput } from '../../model/traffic/inputs.js';
import { networkOf, type PodPolicies } from '../../model/traffic/network.js';
import { namespaceFor } from '../../policy/exemptions.js';
import { nodes } from '../../resources/core/node.js';
import { type PodRecord, pods } from '../../resources/core/pod.js';
import { services } from '../../resources/core/service.js';
import { endpointSlices } from '../../resources/discovery/endpoint-slice.js';
import type { WorkloadRecord } from '../../resources/workload.js';
import { workloads } from '../../resources/workloads.js';
import { ANY_KEY, type StateChecks, type StateViolation, type Violation } from '../rule.js';
import {
  causedBy,
  isPolicyChange,
  isTerminating,
  namespacesWithPolicies,
  ON_TRAFFIC,
  type PolicyChange,
  versionsOn,
} from './policy-change.js';
import { policyToMend } from './wording.js';

/** Clients that the same policies fail in the same way. */
type Failing<F> = F & ClientGroup & { readonly dropped: Dropped; readonly policies: PodPolicies };

interface ClientViolation<F> extends StateViolation {
  /** Undefined where the budget ran out. */
  readonly failing?: Failing<F> | undefined;
}

interface Question<F> {
  /** Undefined where the client has nothing to complain of, or where that is unknown. */
  ask(policies: PodPolicies, client: Client, context: TrafficContext): (F & { readonly dropped: Dropped }) | undefined;
  /** For all the clients that one policy is to be mended for. */
  describe(failing: readonly [Failing<F>, ...Failing<F>[]], change: PolicyChange, context: TrafficContext): Violation;
  /** What to say if the budget runs out. One rule says it for all. */
  readonly ifIncomplete?: Violation;
}

/** A change to a cluster-wide policy can expose a policy in every namespace. */
const MAX_POLICIES = 5;

export function onClients<F>(
  question: Question<F>,
): StateChecks<ClientViolation<F>, PolicyChange, TrafficContext> & typeof ON_TRAFFIC {
  return {
    ...ON_TRAFFIC,
    namespaces(context) {
      const found = namespacesWithPolicies(['egress'], context);
      return found.has('') ? everyNamespace(context) : found;
    },
    affectedBy,
    check: (namespace, context, change) => check(question, namespace, context, change),
    describe(violations, change, context) {
      const failing = violations.flatMap((one) => (one.failing ? [one.failing] : []));
      const byPolicy = groupBy(failing, ({ dropped }) => policyToMend(change, dropped).source);
      networkOf(context).budget.renew();
      const words = [...byPolicy.values()]
        .slice(0, MAX_POLICIES)
        .map((list) => question.describe(list, change, context));
      return failing.length < violations.length && question.ifIncomplete ? [...words, question.ifIncomplete] : words;
    },
  };
}

const firstIncomplete = memoize<TrafficInput, { namespace?: string }, [written: Written, question: unknown]>(
  () => ({}),
);

function check<F>(
  question: Question<F>,
  namespace: string,
  context: TrafficContext,
  change: Change | undefined,
): ClientViolation<F>[] {
  const written = isPolicyChange(change) ? versionsOn.egress(change) : undefined;
  const network = networkOf(context);
  const modelledIn = (scope: string) =>
    network.policiesIn(scope, 'egress').find(({ source }) => source.api !== 'unmodelled')?.source;
  const first = written ? written[0] : (modelledIn(namespace) ?? modelledIn(''));
  if (!first || isTerminating(namespace, context)) return [];

  const { groups, isComplete } = groupsIn(context, namespace, written);
  const violations: ClientViolation<F>[] = [];
  const isAsked = withinBudget(context, written, question, 'question', () =>
    groups.every((group) => {
      const violation = ask(question, group, written !== undefined, context);
      if (violation && !network.budget.isSpent) violations.push(violation);
      return !network.budget.isSpent;
    }),
  );
  if (isComplete && isAsked) return violations;
  const unknown = { blamed: first, involves: [first] };
  // A write is told once. Each namespace that told it would be sorted again, as it was before the write.
  const isTold =
    written !== undefined && (firstIncomplete(context, written, question).namespace ??= namespace) !== namespace;
  return [
    ...violations,
    { ...unknown, key: 'incomplete', severity: 'latent', isHidden: !question.ifIncomplete || isTold },
    { ...unknown, key: ANY_KEY, severity: 'warning', isHidden: true },
  ];
}

function ask<F>(
  question: Question<F>,
  group: ClientGroup,
  isWrite: boolean,
  context: TrafficContext,
): ClientViolation<F> | undefined {
  const { client, members, presumedFor } = group;
  const policies = networkOf(context).policiesOn(client.endpoint, 'egress');
  const failure = question.ask(policies, client, context);
  // A client that can send no query at all is no worse off, whatever shows once it can.
  const verdict = failure?.dropped ?? bestVerdict(policies, queryFlowsOf(context, 'UDP'));
  if (verdict.outcome !== 'dropped') return undefined;
  const { namespace, labels, serviceAccount } = client.endpoint;
  return {
    key: 'query',
    severity: 'warning',
    ...causedBy(verdict),
    affects: presumedFor ? [JSON.stringify([namespace, labels, serviceAccount])] : members.map(keyOf),
    // In an audit, a pod that is only presumed counts against the policy that it was made up for, and no other.
    isHidden: !failure || (!isWrite && presumedFor !== undefined && presumedFor !== verdict.cause.policy.source),
    failing: failure && { ...failure, ...group, policies },
  };
}

function affectedBy(change: Change, context: TrafficContext): Iterable<string> {
  const { resource, record, previous } = change;
  if (resource === nodes || resource === endpointSlices) return [];
  if (isPolicyChange(change)) {
    if (versionsOn.egress(change).length === 0) return [];
    return record.namespace === '' ? everyNamespace(context) : [record.namespace, ''];
  }
  const isClient = resource === pods || workloads.some((one) => one === resource);
  const isSame = isClient && previous !== undefined && isDeepStrictEqual(asClient(record), asClient(previous));
  // A DNS pod's address counts, though no client's does.
  if (namespaceFor(record) === '' || ((!isSame || resource === pods) && bearsOnSetup(change, context)))
    return new Set([namespaceFor(record), ...everyNamespace(context)]);
  return isSame || resource === services ? [] : [namespaceFor(record), ''];
}

/** All that counts of a pod or a workload, which is none of its status. */
function asClient(record: ObjectRecord): unknown {
  const { template, leftOut } = record as Partial<WorkloadRecord>;
  const { labels, serviceAccount, dns, hostNetwork, finished } = record as Partial<PodRecord>;
  return [template, leftOut, labels, serviceAccount, dns, hostNetwork, finished];
}

const everyNamespace = memoize(({ cache }: TrafficContext): ReadonlySet<string> => {
  const resources = [pods, ...workloads, ...ALL_POLICIES.filter((one) => cache.knows(one))];
  return new Set([...resources.flatMap((resource) => [...cache.namespaces(resource)]), '']);
});
