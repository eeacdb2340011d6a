// Sorts clients by the policies that select them, so that a question is put once for all that get the same answer.
import type { ObjectRef } from '../../meta/object.js';
import type { PolicyRecord } from '../../resources/network-policies.js';
import { STEPS, type Steps } from './budget.js';
import { type Client, clientNamespaces, clientsIn, presumedClient } from './clients.js';
import { type ClusterDns, clusterDnsOf, isDnsPod } from './cluster-dns.js';
import type { Applied } from './evaluator.js';
import type { TrafficContext } from './inputs.js';
import { type Network, networkOf } from './network.js';
import type { TrafficPolicy } from './policy.js';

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
  /** The policies that select a known client. */
  readonly used: ReadonlySet<PolicyRecord>;
  /** False if the budget ran out before every client was sorted. */
  readonly isComplete: boolean;
}

/** What it takes to translate one of the values that count against a policy's limit, and to sort or presume a client. */
const TRANSLATION_COST = 12;
const CLIENT_COST = 10;
const PRESUMPTION_COST = 100;

/** The clients that any version of one policy selects. */
export function groupsUnder(versions: readonly PolicyRecord[], context: TrafficContext): ClientGroups {
  const grouper = new Grouper(STEPS.write, context);
  const network = networkOf(context);
  const own = versions[0]?.namespace ?? '';
  for (const namespace of own === '' ? clientNamespaces(context) : [own]) {
    let isPaidFor = own !== '';
    grouper.addClientsIn(namespace, ({ endpoint }) => {
      const written: Applied[] = [];
      for (const version of versions) network.selecting(version, endpoint, 'egress', written);
      if (written.length === 0) return written;
      // A cluster-wide policy may lead into every namespace's.
      if (!isPaidFor) network.budget.spend(TRANSLATION_COST * network.sizeOf(namespace, 'egress'));
      isPaidFor = true;
      return network.selectingStored(endpoint, 'egress', written);
    });
  }
  grouper.presumeFor(versions.flatMap((version) => network.policiesOf(version, 'egress')));
  return grouper.result();
}

/** The clients of a namespace that any stored policy selects. */
export function groupsIn(namespace: string, context: TrafficContext): ClientGroups {
  const grouper = new Grouper(STEPS.audit, context);
  const network = networkOf(context);
  grouper.addClientsIn(namespace, ({ endpoint }) => network.selectingStored(endpoint, 'egress'));
  grouper.presumeFor(network.policiesIn(namespace, 'egress'));
  return grouper.result();
}

/** A presumed client for each of the policies. */
export function presumedGroups(policies: readonly TrafficPolicy[], context: TrafficContext): ClientGroups {
  const grouper = new Grouper(STEPS.audit, context);
  grouper.presumeFor(policies);
  return grouper.result();
}

class Grouper {
  readonly #groups: ClientGroup[] = [];
  readonly #used = new Set<PolicyRecord>();
  /** Empty for a policy whose rules tell its pods apart. */
  readonly #ids = new Map<TrafficPolicy, string>();
  readonly #network: Network;
  readonly #dns: ClusterDns;

  constructor(
    private readonly steps: Steps,
    private readonly context: TrafficContext,
  ) {
    this.#network = networkOf(context);
    this.#dns = clusterDnsOf(context);
    this.#network.budget.renew(steps.selection);
  }

  addClientsIn(namespace: string, select: (client: Client) => readonly Applied[]): void {
    const { budget } = this.#network;
    const byKey = new Map<string | undefined, ClientGroup>();
    for (const client of budget.isSpent ? [] : clientsIn(namespace, this.#dns.family, this.context)) {
      budget.add(this.steps.perClient);
      const applied = select(client);
      if (!budget.spend(CLIENT_COST + 4 * applied.length)) return;
      const key = this.#keyOf(client, applied);
      if (applied.length === 0 || !usesClusterDns(client, this.#dns)) continue;
      const known = key === undefined ? undefined : byKey.get(key);
      const group = known ?? { client, members: [] };
      if (!known) this.#groups.push(group);
      byKey.set(key, group);
      if (client.ref) group.members.push(client.ref);
    }
  }

  /** For those of the policies that select no known client. */
  presumeFor(policies: readonly TrafficPolicy[]): void {
    for (const policy of policies) {
      if (this.#used.has(policy.source)) continue;
      if (!this.#network.budget.spend(PRESUMPTION_COST + policy.subject.cost)) return;
      const client = presumedClient(policy, this.#dns.family, this.context);
      const isSelected = policy.subject.matches(client.endpoint) !== 'no';
      if (isSelected && usesClusterDns(client, this.#dns))
        this.#groups.push({ client, members: [], presumedFor: policy.source });
    }
  }

  result(): ClientGroups {
    return { groups: this.#groups, used: this.#used, isComplete: !this.#network.budget.isSpent };
  }

  /** Undefined for a client that must be judged by itself. It also notes that the policies have a client. */
  #keyOf({ dns }: Client, applied: readonly Applied[]): string | undefined {
    let key = dns.options.join();
    let isAlone = false;
    for (const { policy, match } of applied) {
      const id = this.#ids.get(policy) ?? this.#register(policy);
      isAlone ||= id === '';
      key += match === 'yes' ? id : `${id}?`;
    }
    return isAlone ? undefined : key;
  }

  #register(policy: TrafficPolicy): string {
    const id = policy.rules.some(({ subject }) => subject) ? '' : ` ${this.#ids.size}`;
    this.#ids.set(policy, id);
    this.#used.add(policy.source);
    return id;
  }
}

function usesClusterDns({ dns, endpoint, hostNetwork }: Client, clusterDns: ClusterDns): boolean {
  if (hostNetwork || dns.policy === 'Default' || isDnsPod(endpoint, clusterDns)) return false;
  return dns.policy !== 'None' || dns.nameservers.some((address) => clusterDns.serviceAddresses.includes(address));
}
