// Finds the clients that a policy fails: those that its write bears on or, in an audit, those that it is to blame for.
import { groupBy } from '../../collections/group-by.js';
import { memoize } from '../../model/memoize.js';
import { type ClientGroups, groupsIn, groupsUnder, presumedGroups } from '../../model/traffic/client-groups.js';
import { clientNamespaces, digestsOfClients, labelsOfNamespace } from '../../model/traffic/clients.js';
import { clusterDnsOf } from '../../model/traffic/cluster-dns.js';
import { deriveFrom, type Sources, versionsOf } from '../../model/traffic/derive.js';
import {
  ALL_POLICIES,
  everyInput,
  readable,
  TIERS,
  type TrafficContext,
  type TrafficInput,
} from '../../model/traffic/inputs.js';
import { AS_STORED, networkOf } from '../../model/traffic/network.js';
import { pods } from '../../resources/core/pod.js';
import type { PolicyRecord } from '../../resources/network-policies.js';
import { workloads } from '../../resources/workloads.js';
import { ask, type Blamed, type Failure, type Inquiry, summarize } from './failing-clients.js';
import { concerns, type PolicyChange, revisionsAround, versionsOn } from './policy-change.js';
import { policyToMend } from './wording.js';

export interface Survey<Detail> {
  /** One list for each policy to mend. Clients that the change harms come first, in each list and among them. */
  readonly byPolicy: readonly (readonly [Blamed<Detail>, ...Blamed<Detail>[]])[];
  /** False if the budget ran out before every client was judged. */
  readonly isComplete: boolean;
}

interface Audit<Detail> {
  readonly byBlame: ReadonlyMap<PolicyRecord, readonly [Blamed<Detail>, ...Blamed<Detail>[]]>;
  /** The cluster-wide policies that select a known client. */
  readonly used: readonly PolicyRecord[];
  /** The policy that is told if the budget ran out. */
  readonly incompleteOn: PolicyRecord | undefined;
}

/** A change to a cluster-wide policy can expose a policy in every namespace. */
const MAX_POLICIES = 5;

export function surveyor<F extends Failure, Detail>(
  inquiry: Inquiry<F, Detail>,
): (change: PolicyChange, context: TrafficContext) => Survey<Detail> {
  return (change, context) => {
    const versions = versionsOn('egress', change, context);
    if (versions.length === 0) return { byPolicy: [], isComplete: true };
    if (change.operation !== 'AUDIT') return review(inquiry, change, versions, context);
    const { record } = change;
    // What the context remembers may be older than the cache, and must not get into what the cache keeps.
    const fresh = shared(context, change, () => ({ ...context }));
    const { byBlame, incompleteOn } =
      record.namespace === ''
        ? auditOfAll(inquiry, context, fresh)
        : auditOf(inquiry, record.namespace, context, fresh);
    const blamed = byBlame.get(record);
    return { byPolicy: blamed ? [blamed] : [], isComplete: incompleteOn !== record };
  };
}

const lastShared = memoize<TrafficInput, { key?: unknown; value?: unknown }>(() => ({}));

/** The rules judge one object after another, so they can share its work without keeping that for long. */
function shared<T>(context: TrafficContext, key: unknown, make: () => T): T {
  const last = lastShared(context);
  if (last.key !== key) [last.key, last.value] = [key, make()];
  return last.value as T;
}

function review<F extends Failure, Detail>(
  inquiry: Inquiry<F, Detail>,
  change: PolicyChange,
  versions: readonly PolicyRecord[],
  context: TrafficContext,
): Survey<Detail> {
  const clients = shared(context, change, () => groupsUnder(versions, context));
  const { failing, isComplete } = ask(inquiry, clients, revisionsAround(change, context), context);
  const newFirst = failing
    .filter(({ failure, isNew }) => concerns(change, failure.dropped, isNew))
    .sort((a, b) => Number(b.isNew) - Number(a.isNew));
  const lists = [...groupBy(newFirst, ({ failure }) => policyToMend(change, failure.dropped).source).values()];
  return { byPolicy: summarize(inquiry, lists.slice(0, MAX_POLICIES), context).map((one) => [one]), isComplete };
}

/** A namespace is judged once for all its policies, and again only when something has changed that bears on it. */
function auditOf<F extends Failure, Detail>(
  inquiry: Inquiry<F, Detail>,
  namespace: string,
  context: TrafficContext,
  fresh: TrafficContext,
): Audit<Detail> {
  return deriveFrom(sourcesOf(namespace, context), inquiry, context, () => {
    const clients = shared(fresh, namespace, () => groupsIn(namespace, fresh));
    return audit(inquiry, clients, namespace, fresh);
  });
}

function sourcesOf(namespace: string, context: TrafficContext): Sources {
  const policies = readable(ALL_POLICIES, context);
  const hasPolicies = versionsOf(policies, namespace, context).some(Boolean);
  const inputs = [
    context.policy,
    clusterDnsOf(context),
    labelsOfNamespace(namespace, context),
    ...versionsOf([...policies, ...readable(TIERS, context)], '', context),
    ...(hasPolicies ? digestsOfClients(namespace, context) : []),
  ];
  return { resources: hasPolicies ? policies : [pods, ...workloads], namespace, inputs };
}

function auditOfAll<F extends Failure, Detail>(
  inquiry: Inquiry<F, Detail>,
  context: TrafficContext,
  fresh: TrafficContext,
): Audit<Detail> {
  return deriveFrom({ resources: everyInput(context), inputs: [context.policy] }, inquiry, context, () => {
    const audits = [...clientNamespaces(fresh)].map((namespace) => auditOf(inquiry, namespace, fresh, fresh));
    const used = new Set(audits.flatMap((one) => one.used));
    const unused = networkOf(fresh)
      .policiesIn('', 'egress')
      .filter(({ source }) => !used.has(source));
    const rest = audit(inquiry, presumedGroups(unused, fresh), '', fresh);
    const blamed = [...audits, rest].flatMap(({ byBlame }) => [...byBlame.values()].flat());
    return {
      byBlame: groupBy(
        blamed.filter((one) => culpritOf(one).namespace === ''),
        culpritOf,
      ),
      used: [],
      incompleteOn: [rest, ...audits].find((one) => one.incompleteOn?.namespace === '')?.incompleteOn,
    };
  });
}

function audit<F extends Failure, Detail>(
  inquiry: Inquiry<F, Detail>,
  clients: ClientGroups,
  namespace: string,
  context: TrafficContext,
): Audit<Detail> {
  const { failing, isComplete } = ask(inquiry, clients, { after: AS_STORED }, context);
  // A pod that is only presumed counts against the policy that it was made up for, and no other.
  const counted = failing.filter(({ presumedFor, failure }) => !presumedFor || presumedFor === culpritOf(failure));
  const lists = [...groupBy(counted, ({ failure }) => culpritOf(failure)).values()];
  const own = isComplete ? [] : networkOf(context).policiesIn(namespace, 'egress');
  const candidates = isComplete ? [] : [...own.map(({ source }) => source), ...clients.used];
  return {
    byBlame: groupBy(summarize(inquiry, lists, context), culpritOf),
    used: [...clients.used].filter((record) => record.namespace === ''),
    incompleteOn: candidates.find(({ api }) => api !== 'unmodelled'),
  };
}

function culpritOf({ dropped }: Failure): PolicyRecord {
  return dropped.cause.policy.source;
}
