// Puts one question to groups of clients, and gathers those that fail by the policy to mend.
import { type ObjectRef, refOf } from '../../meta/object.js';
import { STEPS } from '../../model/traffic/budget.js';
import type { ClientGroup, ClientGroups } from '../../model/traffic/client-groups.js';
import type { Client } from '../../model/traffic/clients.js';
import { bestVerdict, queryFlowsOf } from '../../model/traffic/egress.js';
import type { Dropped } from '../../model/traffic/evaluator.js';
import type { TrafficContext } from '../../model/traffic/inputs.js';
import { networkOf, type PodPolicies, type Revision } from '../../model/traffic/network.js';
import type { NamedPolicy } from '../../model/traffic/policy.js';

export interface Failure {
  readonly dropped: Dropped;
}

export interface Failing<F extends Failure> extends ClientGroup {
  readonly policies: PodPolicies;
  readonly failure: F;
  /** Before the change they had neither such a failure nor a greater one. */
  readonly isNew: boolean;
}

export interface Inquiry<F extends Failure, Detail> {
  /** Undefined where the client has nothing to complain of, or where that is unknown. */
  readonly question: (policies: PodPolicies, client: Client, context: TrafficContext) => F | undefined;
  /** What else a message needs, worked out once for each policy to mend. An audit keeps it, so it is plain data. */
  readonly detail: (failing: readonly [Failing<F>, ...Failing<F>[]], context: TrafficContext) => Detail;
}

/** Clients that one policy fails. The first of them stands for all. */
export interface Blamed<Detail> extends Failure {
  readonly detail: Detail;
  readonly members: readonly ObjectRef[];
  readonly isNew: boolean;
}

export function ask<F extends Failure>(
  { question }: Inquiry<F, unknown>,
  { groups, isComplete }: ClientGroups,
  { before, after }: { readonly before?: Revision; readonly after: Revision },
  context: TrafficContext,
): { failing: Failing<F>[]; isComplete: boolean } {
  const network = networkOf(context);
  network.budget.renew(STEPS[before ? 'write' : 'audit'].question);
  const failedUnder = (revision: Revision, client: Client): boolean => {
    const policies = network.policiesOn(client.endpoint, 'egress', revision);
    // A client that could send no query at all is no worse off, whatever shows once it can.
    return (
      question(policies, client, context) !== undefined ||
      bestVerdict(policies, queryFlowsOf(context, 'UDP')).outcome === 'dropped'
    );
  };
  const failing: Failing<F>[] = [];
  for (const group of groups) {
    const { client } = group;
    const policies = network.policiesOn(client.endpoint, 'egress', after);
    const failure = question(policies, client, context);
    const isNew = failure !== undefined && !(before && failedUnder(before, client));
    if (network.budget.isSpent) return { failing, isComplete: false };
    if (failure) failing.push({ ...group, policies, failure, isNew });
  }
  return { failing, isComplete };
}

/** One for each list. They hold on to no pod and no translated rule, which take far more memory. */
export function summarize<F extends Failure, Detail>(
  { detail }: Inquiry<F, Detail>,
  lists: readonly (readonly [Failing<F>, ...Failing<F>[]])[],
  context: TrafficContext,
): Blamed<Detail>[] {
  const copies = new Map<NamedPolicy, NamedPolicy>();
  const copyOf = (policy: NamedPolicy): NamedPolicy => {
    const { source, field, dialect, optOut } = policy;
    const copy = copies.get(policy) ?? { source, field, dialect, optOut };
    copies.set(policy, copy);
    return copy;
  };
  if (lists.length > 0) networkOf(context).budget.renew();
  return lists.map((failing) => {
    const [{ failure, isNew }] = failing;
    const { cause, policies } = failure.dropped;
    const policy = copyOf(cause.policy);
    return {
      dropped: {
        outcome: 'dropped',
        cause: cause.rule ? { policy, rule: { field: cause.rule.field } } : { policy },
        policies: policies.map(copyOf),
      },
      detail: detail(failing, context),
      members: failing.flatMap(({ members }) => members.map(refOf)),
      isNew,
    };
  });
}
