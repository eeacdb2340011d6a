// The policies of a cluster, ready to be asked about one pod after another.
import { formatRef } from '../../meta/object.js';
import { CALICO_API } from '../../resources/calico/groups.js';
import { calicoTiers, storedCalicoTiers } from '../../resources/calico/tiers.js';
import { type PolicyRecord, policyResources } from '../../resources/network-policies.js';
import { memoize } from '../memoize.js';
import { Budget } from './budget.js';
import { identityOf, translate } from './dialects/index.js';
import type { Endpoint } from './endpoint.js';
import { type Applied, Evaluator, type Verdict } from './evaluator.js';
import type { TrafficContext, TrafficInput } from './inputs.js';
import {
  ADMIN_TIER,
  BASELINE_TIER,
  DEFAULT_TIER,
  type Direction,
  type Flow,
  type Tier,
  type TrafficPolicy,
} from './policy.js';
import { PolicyIndex } from './policy-index.js';

/** The policies on one direction of one pod's traffic. */
export interface PodPolicies {
  readonly applied: readonly Applied[];
  verdict(flow: Flow): Verdict;
}

/** How the policies differ from those that are stored: before a write, or after it. */
export interface Revision {
  readonly removes: (stored: PolicyRecord) => boolean;
  readonly adds: PolicyRecord | undefined;
}

export const AS_STORED: Revision = { removes: () => false, adds: undefined };

/** The policies of one namespace, or the cluster-wide ones. */
interface Scope {
  readonly namespace: string;
  readonly policies: readonly TrafficPolicy[];
  readonly index: PolicyIndex;
  readonly leftOut: readonly PolicyRecord[];
}

/** The steps that it takes to translate one of the values that count against a policy's limit. */
const TRANSLATION_COST = 4;

/** Calico 3.29 and 3.30 name the outer two after the kinds that they hold. */
const BUILT_IN_TIERS: readonly [string, Tier][] = [
  ...[ADMIN_TIER, DEFAULT_TIER, BASELINE_TIER].map((tier): [string, Tier] => [tier.name, tier]),
  ['adminnetworkpolicy', ADMIN_TIER],
  ['baselineadminnetworkpolicy', BASELINE_TIER],
];

export const networkOf = memoize((context: TrafficContext) => new Network(context));

export class Network {
  readonly budget = new Budget();
  readonly #evaluator: Evaluator;
  readonly #clusterWideRecords: readonly PolicyRecord[];
  readonly #clusterWide: Partial<Record<Direction, Scope>> = {};
  /** Callers go namespace by namespace, so only the last is kept. */
  readonly #namespaced: Partial<Record<Direction, Scope>> = {};
  readonly #added: Record<Direction, WeakMap<PolicyRecord, PolicyIndex>> = {
    ingress: new WeakMap(),
    egress: new WeakMap(),
  };

  constructor(private readonly context: TrafficContext) {
    const stored = this.#readable([storedCalicoTiers, calicoTiers]).flatMap((resource) => [
      ...context.cache.list(resource),
    ]);
    const tiers = new Map([...stored.map((tier): [string, Tier] => [tier.name, tier]), ...BUILT_IN_TIERS]);
    this.#evaluator = new Evaluator(tiers, this.budget);
    this.#clusterWideRecords = this.#records('');
  }

  policiesOn(pod: Endpoint, direction: Direction, { removes, adds }: Revision = AS_STORED): PodPolicies {
    const scopes = pod.role === 'pod' ? [this.#scope('', direction), this.#scope(pod.namespace ?? '', direction)] : [];
    const stored = scopes.flatMap(({ index }) => index.candidates(pod, this.budget));
    const applied = [
      ...this.#evaluator.select(stored, pod).filter(({ policy }) => !removes(policy.source)),
      ...(adds ? this.selecting(adds, pod, direction) : []),
    ];
    const leftOut = scopes.flatMap((scope) => scope.leftOut.find((record) => !removes(record)) ?? [])[0];
    const unread = leftOut ?? (adds?.leftOut === undefined ? undefined : adds);
    const chain = unread ? { reason: `${formatRef(unread)} is too large to be read` } : this.#evaluator.chain(applied);
    return { applied, verdict: (flow) => this.#evaluator.verdict(chain, pod, flow) };
  }

  /** What one object, stored or not, has to say about the pod. */
  selecting(record: PolicyRecord, pod: Endpoint, direction: Direction): Applied[] {
    if (pod.role !== 'pod' || (record.namespace !== '' && record.namespace !== pod.namespace)) return [];
    const index = this.#added[direction].get(record) ?? new PolicyIndex(this.#translate(record, direction));
    this.#added[direction].set(record, index);
    return this.#evaluator.select(index.candidates(pod, this.budget), pod);
  }

  /** The stored policies of a namespace, or of none. */
  policiesIn(namespace: string, direction: Direction): readonly TrafficPolicy[] {
    return this.#scope(namespace, direction).policies;
  }

  /** The kinds that could not be read. Any of them might allow what the others drop. */
  get unreadableKinds(): string[] {
    const { cache } = this.context;
    return this.#readable(policyResources).flatMap((resource) =>
      (cache.whyUnknown(resource) ?? 'omitted') === 'omitted' ? [] : resource.id,
    );
  }

  #scope(namespace: string, direction: Direction): Scope {
    const kept = namespace === '' ? this.#clusterWide : this.#namespaced;
    const known = kept[direction];
    if (known?.namespace === namespace) return known;
    const records = namespace === '' ? this.#clusterWideRecords : this.#records(namespace);
    const leftOut = records.filter((record) => record.leftOut !== undefined);
    const policies = records.flatMap((record) =>
      record.leftOut === undefined && !this.budget.isSpent ? this.#translate(record, direction) : [],
    );
    const scope = { namespace, policies, index: new PolicyIndex(policies), leftOut };
    // Part of a scope must not outlast the question whose budget ran out on it.
    if (!this.budget.isSpent) kept[direction] = scope;
    return scope;
  }

  #translate(record: PolicyRecord, direction: Direction): TrafficPolicy[] {
    const policies = translate(record, direction);
    if (policies.length > 0) this.budget.spend(TRANSLATION_COST * (record.size ?? 1));
    return policies;
  }

  /** Of Calico's two views of a policy, the one that users write comes first and is kept. */
  #records(namespace: string): PolicyRecord[] {
    const byIdentity = new Map<string, PolicyRecord>();
    for (const resource of this.#readable(policyResources)) {
      for (const record of this.context.cache.list(resource, namespace)) {
        const identity = identityOf(record);
        if (!byIdentity.has(identity)) byIdentity.set(identity, record);
      }
    }
    return [...byIdentity.values()];
  }

  /** Calico's own API asks for rights to each tier. It can be done without where its storage is seen to be in use. */
  #readable<S extends TrafficInput>(resources: readonly S[]): S[] {
    const { cache } = this.context;
    const hasStorage =
      cache.knows(storedCalicoTiers) && cache.get(storedCalicoTiers, '', DEFAULT_TIER.name) !== undefined;
    return resources.filter((resource) => resource.group !== CALICO_API.group || !hasStorage || cache.knows(resource));
  }
}
