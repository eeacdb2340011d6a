// The policies of a cluster, ready to be asked about one pod after another.
import { formatRef } from '../../meta/object.js';
import { CILIUM_CONFIG } from '../../policy/scopes.js';
import { ciliumConfigs } from '../../resources/cilium/config.js';
import { policyResources } from '../../resources/network-policies.js';
import { POLICY_LIMIT } from '../../resources/policy-size.js';
import { memoize } from '../memoize.js';
import { Budget } from './budget.js';
import type { Peer } from './peer.js';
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
import { clusterWideScope, type Scope, scopeOf } from './scope.js';

/** The policies on one direction of one pod's traffic. */
export interface PodPolicies {
  readonly applied: readonly Applied[];
  verdict(flow: Flow): Verdict;
}

/** Calico 3.29 and 3.30 name the outer two after the kinds that they hold. */
const BUILT_IN_TIERS: readonly [string, Tier][] = [
  ...[ADMIN_TIER, DEFAULT_TIER, BASELINE_TIER].map((tier): [string, Tier] => [tier.name, tier]),
  ['adminnetworkpolicy', ADMIN_TIER],
  ['baselineadminnetworkpolicy', BASELINE_TIER],
];

export const networkOf = memoize((context: TrafficContext) => new Network(context));

/** Why policies may drop nothing yet, as a sentence. */
export function whyUnenforced({ cache }: TrafficContext): string | undefined {
  const config = cache.get(ciliumConfigs, CILIUM_CONFIG.namespace, CILIUM_CONFIG.name);
  return (
    config?.unenforcedBy && `Cilium may not enforce that yet: ${formatRef(config)} has \`${config.unenforcedBy}\`.`
  );
}

export class Network {
  readonly budget = new Budget();
  readonly #evaluator: Evaluator;
  readonly #resources: readonly (typeof ALL_POLICIES)[number][];
  readonly #clusterWide: Partial<Record<Direction, Scope>> = {};
  /** Callers go namespace by namespace, so these are dropped whenever they add up to one full namespace. */
  readonly #namespaced = { ingress: new Map<string, Scope>(), egress: new Map<string, Scope>() };
  #keptSize = 0;

  constructor(private readonly context: TrafficContext) {
    const stored = readable(TIERS, context).flatMap((resource) => [...context.cache.list(resource)]);
    const tiers = new Map([...stored.map((tier): [string, Tier] => [tier.name, tier]), ...BUILT_IN_TIERS]);
    this.#evaluator = new Evaluator(tiers, this.budget);
    this.#resources = readable(ALL_POLICIES, context);
  }

  policiesOn(pod: Peer, direction: Direction): PodPolicies {
    const applied = this.selecting(pod, direction);
    const reason = this.#whyUnreadable(pod, direction);
    const chain = reason === undefined ? this.#evaluator.chain(applied) : { reason };
    return { applied, verdict: (flow) => this.#evaluator.verdict(chain, pod, flow) };
  }

  selecting(pod: Peer, direction: Direction): readonly Applied[] {
    const applied: Applied[] = [];
    for (const { index } of this.#scopesOf(pod, direction)) index.select(pod, this.budget, applied);
    return applied;
  }

  sizeOf(namespace: string, direction: Direction): number {
    return this.#scope(namespace, direction).size;
  }

  /** The policies of a namespace, or of none. */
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

  #whyUnreadable(pod: Peer, direction: Direction): string | undefined {
    const scopes = this.#scopesOf(pod, direction);
    if (scopes.some(({ size }) => size > POLICY_LIMIT.perNamespace)) return TOO_LARGE;
    const [record] = scopes.flatMap(({ leftOut }) => leftOut.slice(0, 1));
    return record && `${formatRef(record)} is too large to be read`;
  }

  #scopesOf({ role, namespace = '' }: Peer, direction: Direction): Scope[] {
    return role === 'pod' ? [this.#scope('', direction), this.#scope(namespace, direction)] : [];
  }

  #scope(namespace: string, direction: Direction): Scope {
    const { cache } = this.context;
    if (namespace === '') return (this.#clusterWide[direction] ??= clusterWideScope(this.#resources, cache, direction));
    const known = this.#namespaced[direction].get(namespace);
    if (known) return known;
    const scope = scopeOf(
      this.#resources.map((resource) => cache.list(resource, namespace)),
      direction,
    );
    this.budget.spent += scope.size;
    this.#makeRoom(scope.size);
    this.#namespaced[direction].set(namespace, scope);
    return scope;
  }

  #makeRoom(size: number): void {
    this.#keptSize += size;
    if (this.#keptSize <= POLICY_LIMIT.perNamespace) return;
    for (const kept of Object.values(this.#namespaced)) kept.clear();
    this.#keptSize = size;
  }
}
