// Puts one question to every client that a change bears on, and gathers those that fail by the policy to mend.
import { groupBy } from '../../collections/group-by.js';
import { memoize } from '../../model/memoize.js';
import { type Client, clientNamespaces, clientsIn, presumedClient } from '../../model/traffic/clients.js';
import { clusterDnsOf, isDnsPod } from '../../model/traffic/cluster-dns.js';
import { translate } from '../../model/traffic/dialects/index.js';
import type { Dropped } from '../../model/traffic/evaluator.js';
import type { TrafficContext } from '../../model/traffic/inputs.js';
import { networkOf, type PodPolicies } from '../../model/traffic/network.js';
import type { TrafficPolicy } from '../../model/traffic/policy.js';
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

export interface FailingClient<F extends Failure> {
  readonly client: Client;
  readonly failure: F;
  /** It had no such failure before the change. */
  readonly isNew: boolean;
}

export interface Survey<F extends Failure> {
  /** Each group is mended in one policy. Those that the change harms come first, in each group and among them. */
  readonly groups: readonly [FailingClient<F>, ...FailingClient<F>[]][];
  /** False if the budget ran out before every client was judged. */
  readonly isComplete: boolean;
}

/** A change to a cluster-wide policy can expose a policy in every namespace. */
const MAX_GROUPS = 5;
const NOTHING: Survey<never> = { groups: [], isComplete: true };

export function surveyor<F extends Failure>(
  question: Question<F>,
): (change: PolicyChange, context: TrafficContext) => Survey<F> {
  const auditOf = memoize((context: TrafficContext, namespace: string) => auditNamespace(question, namespace, context));
  const auditOfAll = memoize((context: TrafficContext) => {
    const audits = [...clientNamespaces(context)].map((namespace) => auditOf(context, namespace));
    return auditClusterWide(question, audits, context);
  });
  return (change, context) => {
    const { operation, record } = change;
    const versions = versionsOn('egress', change, context);
    if (versions.length === 0) return NOTHING;
    const { failing, isComplete } =
      operation === 'AUDIT'
        ? shareOf(record, record.namespace === '' ? auditOfAll(context) : auditOf(context, record.namespace))
        : review(question, change, versions, context);
    const newFirst = failing.toSorted((a, b) => Number(b.isNew) - Number(a.isNew));
    const groups = groupBy(newFirst, ({ failure }) => policyToMend(change, failure.dropped));
    return { groups: [...groups.values()].slice(0, MAX_GROUPS), isComplete };
  };
}

interface Result<F extends Failure> {
  readonly failing: readonly FailingClient<F>[];
  readonly isComplete: boolean;
}

function review<F extends Failure>(
  question: Question<F>,
  change: PolicyChange,
  versions: readonly PolicyRecord[],
  context: TrafficContext,
): Result<F> {
  const network = networkOf(context);
  network.budget.renew();
  const { family } = clusterDnsOf(context);
  const { before, after } = revisionsAround(change, context);
  const failing: FailingClient<F>[] = [];
  const unused = new Set(versions);
  const judge = (client: Client): void => {
    const selecting = versions.filter((version) => network.selecting(version, client.endpoint, 'egress').length > 0);
    for (const version of selecting) unused.delete(version);
    if (selecting.length === 0 || !usesClusterDns(client, context)) return;
    const failure = question(network.policiesOn(client.endpoint, 'egress', after), client, context);
    if (!failure) return;
    const isNew = !question(network.policiesOn(client.endpoint, 'egress', before), client, context);
    if (!network.budget.isSpent && concerns(change, failure.dropped, isNew)) failing.push({ client, failure, isNew });
  };
  const { namespace } = change.record;
  for (const name of namespace === '' ? clientNamespaces(context) : [namespace]) {
    whileAffordable(clientsIn(name, family, context), judge, context);
  }
  const withoutClients = network.budget.isSpent ? [] : [...unused].flatMap((version) => translate(version, 'egress'));
  whileAffordable(presumedClients(withoutClients, context), judge, context);
  return { failing, isComplete: !network.budget.isSpent };
}

interface Audit<F extends Failure> {
  readonly byBlame: ReadonlyMap<PolicyRecord, readonly FailingClient<F>[]>;
  /** The policies that select a known client. */
  readonly used: ReadonlySet<PolicyRecord>;
  /** The policy that is told if the budget ran out. */
  readonly incompleteOn: PolicyRecord | undefined;
}

function shareOf<F extends Failure>(record: PolicyRecord, { byBlame, incompleteOn }: Audit<F>): Result<F> {
  return { failing: byBlame.get(record) ?? [], isComplete: incompleteOn !== record };
}

/** Every client of the namespace is judged once, however many policies select it. */
function auditNamespace<F extends Failure>(
  question: Question<F>,
  namespace: string,
  context: TrafficContext,
): Audit<F> {
  const network = networkOf(context);
  network.budget.renew();
  const own = network.policiesIn(namespace, 'egress');
  const failing: FailingClient<F>[] = [];
  const used = new Set<PolicyRecord>();
  const judge = (client: Client): void => {
    const policies = network.policiesOn(client.endpoint, 'egress');
    if (client.ref) for (const { policy } of policies.applied) used.add(policy.source);
    const failure =
      policies.applied.length > 0 && usesClusterDns(client, context) && question(policies, client, context);
    if (failure) failing.push({ client, failure, isNew: true });
  };
  whileAffordable(clientsIn(namespace, clusterDnsOf(context).family, context), judge, context);
  const incompleteOn = (): PolicyRecord | undefined => (network.budget.isSpent ? own[0]?.source : undefined);
  const presumed = auditUnused(
    question,
    own.filter(({ source }) => !used.has(source)),
    context,
  );
  return { byBlame: byBlame([...failing, ...presumed]), used, incompleteOn: incompleteOn() };
}

function auditClusterWide<F extends Failure>(
  question: Question<F>,
  audits: readonly Audit<F>[],
  context: TrafficContext,
): Audit<F> {
  const network = networkOf(context);
  network.budget.renew();
  const used = new Set(audits.flatMap((audit) => [...audit.used]));
  const unused = network.policiesIn('', 'egress').filter(({ source }) => !used.has(source));
  const failing = audits.flatMap((audit) => [...audit.byBlame.values()].flat());
  return { byBlame: byBlame([...failing, ...auditUnused(question, unused, context)]), used, incompleteOn: undefined };
}

/** A pod that is only presumed counts against the policy that it was made up for, and no other. */
function auditUnused<F extends Failure>(
  question: Question<F>,
  unused: readonly TrafficPolicy[],
  context: TrafficContext,
): FailingClient<F>[] {
  const network = networkOf(context);
  return unused.flatMap((policy) => {
    if (network.budget.isSpent) return [];
    const client = presumedClient(policy, clusterDnsOf(context).family, context);
    const failure =
      usesClusterDns(client, context) && question(network.policiesOn(client.endpoint, 'egress'), client, context);
    return failure && failure.dropped.cause.policy.source === policy.source ? { client, failure, isNew: true } : [];
  });
}

function byBlame<F extends Failure>(failing: readonly FailingClient<F>[]): Audit<F>['byBlame'] {
  return groupBy(failing, ({ failure }) => failure.dropped.cause.policy.source);
}

function* presumedClients(policies: readonly TrafficPolicy[], context: TrafficContext): Iterable<Client> {
  for (const policy of policies) yield presumedClient(policy, clusterDnsOf(context).family, context);
}

const CLIENT_COST = 10;

function whileAffordable(clients: Iterable<Client>, judge: (client: Client) => void, context: TrafficContext): void {
  const { budget } = networkOf(context);
  if (budget.isSpent) return;
  for (const client of clients) {
    if (!budget.spend(CLIENT_COST)) return;
    judge(client);
  }
}

function usesClusterDns({ dns, endpoint, hostNetwork }: Client, context: TrafficContext): boolean {
  const clusterDns = clusterDnsOf(context);
  const asksIt =
    dns.policy === 'None'
      ? dns.nameservers.some((one) => clusterDns.serviceAddresses.includes(one))
      : dns.policy !== 'Default';
  return asksIt && !hostNetwork && !isDnsPod(endpoint, clusterDns);
}

/** Names a few of the clients: pods if any runs, or else the workloads that will make them. */
export function describeClients(failing: readonly FailingClient<Failure>[], { record }: PolicyChange): string {
  const refs = failing.flatMap(({ client }) => client.ref ?? []);
  const running = refs.filter(({ kind }) => kind === 'Pod');
  const path = ({ namespace, name }: (typeof refs)[number]): string =>
    namespace === record.namespace ? name : `${namespace}/${name}`;
  if (running.length > 0) return `pods such as ${listed(running.map(path))}`;
  return refs.length > 0 ? `the pods of ${listed(refs.map((ref) => `${ref.kind} ${path(ref)}`))}` : 'the selected pods';
}
