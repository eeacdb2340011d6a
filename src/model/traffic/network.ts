// The policies of a cluster, ready to be asked about one pod after another.
import { formatRef } from '../../meta/object.js';
import { type PolicyRecord, policyResources } from '../../resources/network-policies.js';
import { POLICY_LIMIT } from '../../resources/policy-size.js';
import { sumOf } from '../../resources/resource.js';
import { memoize } from '../memoize.js';
import { Budget } from './budget.js';
import { deriveFrom } from './derive.js';
import { identityOf, restricts, translate } from './dialects/index.js';
import type { Endpoint } from './endpoint.js';
import { type Applied, Evaluator, TOO_LARGE, type Verdict } from './evaluator.js';
import { ALL_POLICIES, readable, TIERS, type TrafficContext } from './inputs.js';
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

interface Translated {
  readonly policies: readonly TrafficPolicy[];
  readonly index: PolicyIndex;
}

/** The policies of one namespace, or the cluster-wide ones. */
interface Scope extends Translated {
  /** In the values that count against the limit. */
  readonly size: number;
  readonly leftOut: readonly PolicyRecord[];
}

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
  readonly #resources: readonly (typeof ALL_POLICIES)[number][];
  readonly #clusterWide: Record<Direction, Scope>;
  /** Callers go namespace by namespace, so these are dropped whenever they add up to one full namespace. */
  readonly #namespaced = { ingress: new Map<string, Scope>(), egress: new Map<string, Scope>() };
  #keptSize = 0;
  /** Versions that are being judged. They are matched with many clients in a row, so the last few are kept. */
  readonly #written: { record: PolicyRecord; direction: Direction; translated: Translated }[] = [];

  constructor(private readonly context: TrafficContext) {
    const stored = readable(TIERS, context).flatMap((resource) => [...context.cache.list(resource)]);
    const tiers = new Map([...stored.map((tier): [string, Tier] => [tier.name, tier]), ...BUILT_IN_TIERS]);
    this.#evaluator = new Evaluator(tiers, this.budget);
    this.#resources = readable(ALL_POLICIES, context);
    // Every namespace is judged under these, and no tenant can add to them.
    const clusterWide = (direction: Direction): Scope =>
      deriveFrom({ resources: this.#resources, namespace: '' }, direction, context, () => this.#read('', direction));
    this.#clusterWide = { ingress: clusterWide('ingress'), egress: clusterWide('egress') };
  }

  policiesOn(pod: Endpoint, direction: Direction, { removes, adds }: Revision = AS_STORED): PodPolicies {
    const stored = this.selectingStored(pod, direction).filter(({ policy }) => !removes(policy.source));
    const applied = adds ? [...stored, ...this.selecting(adds, pod, direction)] : stored;
    const reason = this.#whyUnreadable(pod, direction, { removes, adds });
    const chain = reason === undefined ? this.#evaluator.chain(applied) : { reason };
    return { applied, verdict: (flow) => this.#evaluator.verdict(chain, pod, flow) };
  }

  /** Adds to `applied` the stored policies that select the pod. */
  selectingStored(pod: Endpoint, direction: Direction, applied: Applied[] = []): Applied[] {
    for (const { index } of this.#scopesOf(pod, direction)) index.select(pod, this.budget, applied);
    return applied;
  }

  /** The same for one object, stored or not. */
  selecting(record: PolicyRecord, pod: Endpoint, direction: Direction, applied: Applied[] = []): Applied[] {
    const isInReach = pod.role === 'pod' && (record.namespace === '' || record.namespace === pod.namespace);
    if (isInReach) this.#translated(record, direction).index.select(pod, this.budget, applied);
    return applied;
  }

  policiesOf(record: PolicyRecord, direction: Direction): readonly TrafficPolicy[] {
    return this.#translated(record, direction).policies;
  }

  sizeOf(namespace: string, direction: Direction): number {
    return this.#scope(namespace, direction).size;
  }

  /** The stored policies of a namespace, or of none. */
  policiesIn(namespace: string, direction: Direction): readonly TrafficPolicy[] {
    return this.#scope(namespace, direction).policies;
  }

  /** The kinds that could not be read. Any of them might allow what the others drop. */
  get unreadableKinds(): string[] {
    const { cache } = this.context;
    return readable(policyResources, this.context).flatMap((resource) =>
      (cache.whyUnknown(resource) ?? 'omitted') === 'omitted' ? [] : resource.id,
    );
  }

  #whyUnreadable(pod: Endpoint, direction: Direction, { removes, adds }: Revision): string | undefined {
    const scopes = this.#scopesOf(pod, direction);
    if (scopes.some(({ size }) => size > POLICY_LIMIT.perNamespace)) return TOO_LARGE;
    const [unread] = scopes.flatMap(({ leftOut }) => leftOut.find((record) => !removes(record)) ?? []);
    const record = adds?.leftOut === undefined ? unread : adds;
    return record && `${formatRef(record)} is too large to be read`;
  }

  #scopesOf({ role, namespace = '' }: Endpoint, direction: Direction): Scope[] {
    return role === 'pod' ? [this.#scope('', direction), this.#scope(namespace, direction)] : [];
  }

  #scope(namespace: string, direction: Direction): Scope {
    const known = namespace === '' ? this.#clusterWide[direction] : this.#namespaced[direction].get(namespace);
    if (known) return known;
    const scope = this.#read(namespace, direction);
    this.#makeRoom(scope.size);
    this.#namespaced[direction].set(namespace, scope);
    return scope;
  }

  #read(namespace: string, direction: Direction): Scope {
    const records = this.#records(namespace);
    const leftOut = records.filter((record) => record.leftOut !== undefined);
    const relevant = records.filter((record) => record.leftOut === undefined && restricts(record, direction));
    const size = sumOf(relevant, (record) => record.size ?? 0);
    // The limit is for each kind. All kinds together must not be more work than one.
    const policies = size > POLICY_LIMIT.perNamespace ? [] : relevant.flatMap((record) => translate(record, direction));
    return { size, leftOut, policies, index: new PolicyIndex(policies) };
  }

  #makeRoom(size: number): void {
    this.#keptSize += size;
    if (this.#keptSize <= POLICY_LIMIT.perNamespace) return;
    for (const kept of Object.values(this.#namespaced)) kept.clear();
    this.#keptSize = size;
  }

  #translated(record: PolicyRecord, direction: Direction): Translated {
    for (const one of this.#written) if (one.record === record && one.direction === direction) return one.translated;
    const policies = translate(record, direction);
    const translated = { policies, index: new PolicyIndex(policies) };
    // A review has two versions, each with two directions.
    if (this.#written.push({ record, direction, translated }) > 4) this.#written.shift();
    return translated;
  }

  /** Of Calico's two views of a policy, the one that users write comes first and is kept. */
  #records(namespace: string): PolicyRecord[] {
    const byIdentity = new Map<string, PolicyRecord>();
    for (const resource of this.#resources) {
      for (const record of this.context.cache.list(resource, namespace)) {
        const identity = identityOf(record);
        if (!byIdentity.has(identity)) byIdentity.set(identity, record);
      }
    }
    return [...byIdentity.values()];
  }
}
