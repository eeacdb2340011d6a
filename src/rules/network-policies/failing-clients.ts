// Puts one question to every client that a change bears on, and gathers those that fail by the policy to mend.
import { groupBy } from '../../collections/group-by.js';
import type { ObjectRef } from '../../meta/object.js';
import { memoize } from '../../model/memoize.js';
import { STEPS } from '../../model/traffic/budget.js';
import {
  type ClientGroup,
  type ClientGroups,
  groupsIn,
  groupsUnder,
  presumedGroups,
} from '../../model/traffic/client-groups.js';
import { type Client, clientNamespaces } from '../../model/traffic/clients.js';
import type { Dropped } from '../../model/traffic/evaluator.js';
import type { TrafficContext, TrafficInput } from '../../model/traffic/inputs.js';
import { AS_STORED, networkOf, type PodPolicies, type Revision } from '../../model/traffic/network.js';
import type { PolicyRecord } from '../../resources/network-policies.js';
import { listed } from '../../text/phrases.js';
import { concerns, type PolicyChange, revisionsAround, versionsOn } from './policy-change.js';
import { policyToMend } from './wording.js';

export interface Failure {
  readonly dropped: Dropped;
}

/** Undefined where the client has nothing to complain of, or where that is unknown. */
export type Question<F extends Failure> = (
  policies: PodPolicies,
  client: Client,
  context: TrafficContext,
) => F | undefined;

export interface Failing<F extends Failure> extends ClientGroup {
  readonly failure: F;
  /** They had no such failure before the change. */
  readonly isNew: boolean;
}

export interface Survey<F extends Failure> {
  /** One list for each policy to mend. Clients that the change harms come first, in each list and among them. */
  readonly byPolicy: readonly [Failing<F>, ...Failing<F>[]][];
  /** False if the budget ran out before every client was judged. */
  readonly isComplete: boolean;
}

interface Answers<F extends Failure> {
  readonly failing: readonly Failing<F>[];
  readonly isComplete: boolean;
}

interface Audit<F extends Failure> {
  readonly byBlame: ReadonlyMap<PolicyRecord, readonly Failing<F>[]>;
  readonly used: ReadonlySet<PolicyRecord>;
  /** The policy that is told if the budget ran out. */
  readonly incompleteOn: PolicyRecord | undefined;
}

/** A change to a cluster-wide policy can expose a policy in every namespace. */
const MAX_POLICIES = 5;

export function surveyor<F extends Failure>(
  question: Question<F>,
): (change: PolicyChange, context: TrafficContext) => Survey<F> {
  const auditOf = memoize((context: TrafficContext, namespace: string): Audit<F> => {
    const clients = shared(context, namespace, () => groupsIn(namespace, context));
    return audit(question, clients, namespace, context);
  });
  const auditOfAll = memoize((context: TrafficContext): Audit<F> => {
    const audits = [...clientNamespaces(context)].map((namespace) => auditOf(context, namespace));
    const used = new Set(audits.flatMap((one) => [...one.used]));
    const unused = networkOf(context)
      .policiesIn('', 'egress')
      .filter(({ source }) => !used.has(source));
    const rest = audit(question, presumedGroups(unused, context), '', context);
    const failing = [...audits, rest].flatMap(({ byBlame }) => [...byBlame.values()].flat());
    return {
      byBlame: groupBy(failing, blamed),
      used,
      incompleteOn: [rest, ...audits].find((one) => one.incompleteOn?.namespace === '')?.incompleteOn,
    };
  });
  const audited = (record: PolicyRecord, context: TrafficContext): Answers<F> => {
    const { byBlame, incompleteOn } =
      record.namespace === '' ? auditOfAll(context) : auditOf(context, record.namespace);
    return { failing: byBlame.get(record) ?? [], isComplete: incompleteOn !== record };
  };

  return (change, context) => {
    const versions = versionsOn('egress', change, context);
    if (versions.length === 0) return { byPolicy: [], isComplete: true };
    const { failing, isComplete } =
      change.operation === 'AUDIT' ? audited(change.record, context) : review(question, change, versions, context);
    const newFirst = failing.toSorted((a, b) => Number(b.isNew) - Number(a.isNew));
    const byPolicy = groupBy(newFirst, ({ failure }) => policyToMend(change, failure.dropped).source);
    return { byPolicy: [...byPolicy.values()].slice(0, MAX_POLICIES), isComplete };
  };
}

const lastGroups = memoize<TrafficInput, { key?: unknown; groups?: ClientGroups }>(() => ({}));

/** The rules judge one object after another, so they can share the sorting of its clients without keeping it for long. */
function shared(context: TrafficContext, key: unknown, sort: () => ClientGroups): ClientGroups {
  const last = lastGroups(context);
  if (!last.groups || last.key !== key) [last.key, last.groups] = [key, sort()];
  return last.groups;
}

function review<F extends Failure>(
  question: Question<F>,
  change: PolicyChange,
  versions: readonly PolicyRecord[],
  context: TrafficContext,
): Answers<F> {
  const clients = shared(context, change, () => groupsUnder(versions, context));
  const { failing, isComplete } = ask(question, clients, revisionsAround(change, context), context);
  return { failing: failing.filter(({ failure, isNew }) => concerns(change, failure.dropped, isNew)), isComplete };
}

function audit<F extends Failure>(
  question: Question<F>,
  clients: ClientGroups,
  namespace: string,
  context: TrafficContext,
): Audit<F> {
  const { failing, isComplete } = ask(question, clients, { after: AS_STORED }, context);
  // A pod that is only presumed counts against the policy that it was made up for, and no other.
  const counted = failing.filter((one) => (one.presumedFor ?? blamed(one)) === blamed(one));
  const [first] = isComplete
    ? []
    : [networkOf(context).policiesIn(namespace, 'egress')[0]?.source ?? [], ...clients.used].flat();
  return { byBlame: groupBy(counted, blamed), used: clients.used, incompleteOn: first };
}

function blamed({ failure }: Failing<Failure>): PolicyRecord {
  return failure.dropped.cause.policy.source;
}

function ask<F extends Failure>(
  question: Question<F>,
  { groups, isComplete }: ClientGroups,
  { before, after }: { readonly before?: Revision; readonly after: Revision },
  context: TrafficContext,
): Answers<F> {
  const network = networkOf(context);
  network.budget.renew(STEPS[before ? 'write' : 'audit'].question);
  const failing: Failing<F>[] = [];
  for (const group of groups) {
    const { client } = group;
    const under = (revision: Revision): F | undefined =>
      question(network.policiesOn(client.endpoint, 'egress', revision), client, context);
    const failure = under(after);
    const isNew = failure !== undefined && !(before && under(before));
    if (network.budget.isSpent) return { failing, isComplete: false };
    if (failure) failing.push({ ...group, failure, isNew });
  }
  return { failing, isComplete };
}

/** Names a few of the clients: pods if any runs, or else the workloads that will make them. */
export function describeClients(failing: readonly ClientGroup[], { record }: PolicyChange): string {
  const members: ObjectRef[] = [];
  for (const group of failing) for (const member of group.members) members.push(member);
  const running = members.filter(({ kind }) => kind === 'Pod');
  const path = ({ namespace, name }: ObjectRef): string =>
    namespace === record.namespace ? name : `${namespace}/${name}`;
  if (running.length > 0) return `pods such as ${listed(running.map(path))}`;
  if (members.length === 0) return 'the selected pods';
  return `the pods of ${listed(members.map((member) => `${member.kind} ${path(member)}`))}`;
}
