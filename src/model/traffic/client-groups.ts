// Sorts clients by the policies that select them, so that a question is put once for all that get the same answer.
import type { ObjectRef } from '../../meta/object.js';
import type { PolicyRecord } from '../../resources/network-policies.js';
import { memoize } from '../memoize.js';
import { isDnsPod, type Setup, setupOf } from '../setup/setup.js';
import { STEPS } from './budget.js';
import { type Client, clientNamespaces, clientsIn, presumedClient } from './clients.js';
import type { Applied } from './evaluator.js';
import type { TrafficContext, TrafficInput } from './inputs.js';
import { networkOf } from './network.js';
import type { TrafficPolicy } from './policy.js';
import { PolicyIndex } from './policy-index.js';
import { translated } from './scope.js';

export interface ClientGroup {
  /** It stands for all of them. */
  readonly client: Client;
  /** The Pods and workloads. There are none if the client is presumed. */
  readonly members: ObjectRef[];
  /** The policy for which the client was made up. */
  readonly presumedFor?: PolicyRecord;
}

export interface ClientGroups {
  readonly groups: readonly ClientGroup[];
  /** False if the budget ran out before every client was sorted. */
  readonly isComplete: boolean;
}

/** The versions of a policy that is being written. Only the clients that they select are then of interest. */
export type Written = readonly PolicyRecord[] | undefined;

/** What it takes to translate one of the values that count against a policy's limit, and to sort or presume a client. */
const TRANSLATION_COST = 12;
const CLIENT_COST = 10;
const PRESUMPTION_COST = 100;

const stepsLeft = memoize<TrafficInput, { steps?: number }, [written: Written, task: unknown]>(() => ({}));

/** An audit has the steps for each namespace. A write has them once, however many namespaces it bears on. */
export function withinBudget<T>(
  context: TrafficContext,
  written: Written,
  task: unknown,
  kind: 'selection' | 'question',
  work: () => T,
): T {
  const { budget } = networkOf(context);
  const left = written ? stepsLeft(context, written, task) : {};
  budget.renew(left.steps ?? STEPS[written ? 'write' : 'audit'][kind]);
  const result = work();
  left.steps = budget.left;
  return result;
}

const indexOf = memoize(
  (_: TrafficContext, versions: readonly PolicyRecord[]) =>
    new PolicyIndex(versions.flatMap((one) => translated(one, 'egress'))),
);

/**
 * A namespace's clients that some policy selects, and a presumed one for each of its policies that selects none. For the
 * empty name, those presumed for cluster-wide policies.
 */
export const groupsIn = memoize((context: TrafficContext, namespace: string, written: Written): ClientGroups =>
  withinBudget(context, written, groupsIn, 'selection', () => {
    const network = networkOf(context);
    const own = written
      ? written.flatMap((one) => (one.namespace === namespace ? translated(one, 'egress') : []))
      : network.policiesIn(namespace, 'egress');
    const unused = new Set(own.map(({ source }) => source));
    const groups = namespace === '' ? [] : knownClients(namespace, written, unused, context);
    if (namespace === '') dropUsed(own, unused, written, context);

    const setup = setupOf(context);
    for (const policy of own.filter(({ source }) => unused.has(source))) {
      if (!network.budget.spend(PRESUMPTION_COST + policy.subject.cost)) break;
      const client = presumedClient(policy, setup.family, context);
      const isSelected = policy.subject.matches(client.endpoint) !== 'no';
      if (isSelected && usesClusterDns(client, setup)) groups.push({ client, members: [], presumedFor: policy.source });
    }
    return { groups, isComplete: !network.budget.isSpent };
  }),
);

function* affordable(namespace: string, written: Written, context: TrafficContext): Iterable<Client> {
  const { budget } = networkOf(context);
  if (budget.isSpent) return;
  for (const client of clientsIn(namespace, setupOf(context).family, context)) {
    if (!budget.spend(CLIENT_COST - STEPS[written ? 'write' : 'audit'].perClient)) return;
    yield client;
  }
}

/** Takes each policy that selects one of them out of `unused`. */
function knownClients(
  namespace: string,
  written: Written,
  unused: Set<PolicyRecord>,
  context: TrafficContext,
): ClientGroup[] {
  const [network, setup] = [networkOf(context), setupOf(context)];
  const ofWritten = written && indexOf(context, written);
  const ids = new Map<TrafficPolicy, string>();
  // Clients that a policy's rules tell apart are each a group of their own.
  const groups = new Map<string | Client, ClientGroup>();
  // A cluster-wide policy may lead into every namespace's.
  let isPaidFor = written?.[0]?.namespace !== '';
  for (const client of affordable(namespace, written, context)) {
    const selecting = ofWritten?.select(client.endpoint, network.budget);
    if (selecting?.length === 0) continue;
    if (!isPaidFor) network.budget.spend(TRANSLATION_COST * network.sizeOf(namespace, 'egress'));
    isPaidFor = true;
    const applied = network.selecting(client.endpoint, 'egress');
    if (!network.budget.spend(4 * applied.length)) break;
    for (const { policy } of unused.size > 0 ? (selecting ?? applied) : []) unused.delete(policy.source);
    if (applied.length === 0 || !usesClusterDns(client, setup)) continue;
    const key = keyOf(client, applied, ids) ?? client;
    const group = groups.get(key) ?? { client, members: [] };
    groups.set(key, group);
    if (client.ref) group.members.push(client.ref);
  }
  return [...groups.values()];
}

function keyOf({ dns }: Client, applied: readonly Applied[], ids: Map<TrafficPolicy, string>): string | undefined {
  let key = dns.options.join();
  for (const { policy, match } of applied) {
    const id = ids.get(policy) ?? (policy.rules.some(({ subject }) => subject) ? '' : ` ${ids.size}`);
    ids.set(policy, id);
    if (id === '') return undefined;
    key += match === 'yes' ? id : `${id}?`;
  }
  return key;
}

function dropUsed(
  policies: readonly TrafficPolicy[],
  unused: Set<PolicyRecord>,
  written: Written,
  context: TrafficContext,
): void {
  const index = new PolicyIndex(policies);
  for (const namespace of unused.size > 0 ? clientNamespaces(context) : []) {
    for (const { endpoint } of affordable(namespace, written, context)) {
      for (const { policy } of index.select(endpoint, networkOf(context).budget)) unused.delete(policy.source);
      if (unused.size === 0) return;
    }
  }
}

function usesClusterDns({ dns, endpoint, hostNetwork }: Client, setup: Setup): boolean {
  if (hostNetwork || dns.policy === 'Default' || isDnsPod(endpoint, setup)) return false;
  const addresses = [...setup.serviceAddresses, ...(setup.hasHostCache ? setup.nodeLocalAddresses : [])];
  return dns.policy !== 'None' || dns.nameservers.some((address) => addresses.includes(address));
}
