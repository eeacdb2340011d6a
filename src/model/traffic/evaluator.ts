// Decides a flow: tier by tier, policy by policy and rule by rule, until one allows or denies it.
import { formatField } from '../../meta/field-path.js';
import { formatRef, isOlder } from '../../meta/object.js';
import type { Budget } from './budget.js';
import { matchesDnsPattern } from './dns-pattern.js';
import type { Peer } from './peer.js';
import {
  type Action,
  type Flow,
  matchesPort,
  type NamedPolicy,
  type Tier,
  type TrafficPolicy,
  type TrafficRule,
} from './policy.js';
import { both, type Match, matchIf, opposite } from './selector.js';

/** A rule or, without one, the default action of the policy's tier. */
export interface Cause {
  readonly policy: NamedPolicy;
  readonly rule?: Pick<TrafficRule, 'field'>;
}

export interface Dropped {
  readonly outcome: 'dropped';
  readonly cause: Cause;
  /** The policy of the rule that denies the flow or, if none does, all that isolate the pod in the tier. */
  readonly policies: readonly NamedPolicy[];
}

export type Verdict =
  | { readonly outcome: 'allowed'; readonly cause?: Cause | undefined }
  | Dropped
  | { readonly outcome: 'unknown'; readonly reason: string };

/** A policy that selects a pod, or may. */
export interface Applied {
  readonly policy: TrafficPolicy;
  readonly match: Match;
}

interface AppliedTier {
  readonly tier: Tier;
  readonly applied: Applied[];
}

/** The policies on one pod, in the order of evaluation, or why that can't be told. */
export type Chain = readonly AppliedTier[] | { readonly reason: string };

/** One way in which a tier may end. */
interface Ending extends Partial<Cause> {
  readonly action: Action;
  readonly isCertain: boolean;
  readonly isolating?: readonly TrafficPolicy[];
}

interface MatchedRule {
  readonly rule: TrafficRule;
  readonly match: Match;
}

export const TOO_LARGE = 'there are too many policies and pods to compare';

const ALLOWED: Verdict = { outcome: 'allowed' };
/** What it takes to sort and visit a policy that selects a pod, and to begin a verdict. */
const VISIT_COST = 12;
const PATTERN_COST = 20;

export class Evaluator {
  /** Many pods send the same query, so a policy's egress rules are matched with it only once. */
  readonly #matched = new WeakMap<Flow, WeakMap<TrafficPolicy, readonly MatchedRule[]>>();

  constructor(
    private readonly tiers: ReadonlyMap<string, Tier>,
    private readonly budget: Budget,
  ) {}

  chain(applied: readonly Applied[]): Chain {
    if (!this.budget.spend(VISIT_COST * (applied.length + 4))) return { reason: TOO_LARGE };
    const byTier = new Map<Tier, AppliedTier>();
    for (const one of applied.toSorted((a, b) => comparePolicies(a.policy, b.policy))) {
      const tier = this.tiers.get(one.policy.tier);
      if (!tier) return { reason: `${formatRef(one.policy.source)} is in the unknown tier ${one.policy.tier}` };
      const entry = byTier.get(tier) ?? { tier, applied: [] };
      byTier.set(tier, entry);
      entry.applied.push(one);
    }
    return [...byTier.values()].sort(
      (a, b) => compare(a.tier.order, b.tier.order) || compare(a.tier.name, b.tier.name),
    );
  }

  /** A rule that may or may not match is followed both ways. The verdict is known if all ways end alike. */
  verdict(chain: Chain, pod: Peer, flow: Flow): Verdict {
    if ('reason' in chain) return { outcome: 'unknown', reason: chain.reason };
    let [allow, deny, doubt]: (Ending | undefined)[] = [];
    let passes = true;
    for (const tier of chain) {
      if (!passes) break;
      passes = false;
      for (const ending of this.#endings(tier, pod, flow)) {
        if (!ending.isCertain && ending.policy) doubt ??= ending;
        if (ending.action === 'pass') passes = true;
        else if (ending.action === 'allow') allow = ending;
        else deny = ending;
      }
    }
    if (!this.budget.spend(VISIT_COST)) return { outcome: 'unknown', reason: TOO_LARGE };
    if (!deny?.policy)
      return allow?.policy && !passes ? { outcome: 'allowed', cause: causeOf(allow.policy, allow) } : ALLOWED;
    if (allow || passes) return { outcome: 'unknown', reason: whyUnknown(doubt) };
    return { outcome: 'dropped', cause: causeOf(deny.policy, deny), policies: deny.isolating ?? [deny.policy] };
  }

  #endings({ tier, applied }: AppliedTier, pod: Peer, flow: Flow): Ending[] {
    const endings: Ending[] = [];
    let decided: TrafficPolicy | undefined;
    for (const { policy, match: selects } of applied) {
      if (!this.budget.spend(VISIT_COST) || (decided && !mayPrecede(policy, decided))) break;
      for (const { rule, match } of this.#matchedRules(policy, flow)) {
        if (!this.budget.spend(2 + (rule.subject?.cost ?? 0))) break;
        const applies = both(match, rule.subject?.matches(pod) ?? 'yes');
        if (applies === 'no') continue;
        const isCertain = applies === 'yes' && selects === 'yes';
        endings.push({ action: rule.action, policy, rule, isCertain });
        if (isCertain) decided ??= policy;
        if (applies === 'yes') break;
      }
    }
    return decided ? endings : [...endings, ...defaultEndings(tier, applied)];
  }

  #matchedRules(policy: TrafficPolicy, flow: Flow): readonly MatchedRule[] {
    const known = this.#matched.get(flow)?.get(policy);
    if (known) return known;
    const matched: MatchedRule[] = [];
    for (const rule of policy.rules) {
      const match = this.#matchRule(rule, flow);
      if (this.budget.isSpent) return [];
      if (match !== 'no') matched.push({ rule, match });
      if (match === 'yes' && !rule.subject) break;
    }
    if (flow.direction === 'egress')
      this.#matched.set(flow, (this.#matched.get(flow) ?? new WeakMap()).set(policy, matched));
    return matched;
  }

  #matchRule({ peers, ports, exceptPorts = [], servicePorts, dnsPatterns }: TrafficRule, flow: Flow): Match {
    const { peer, port, queryName } = flow;
    if (!this.budget.spend(1 + (ports?.length ?? 0) + exceptPorts.length)) return 'unknown';
    const isOpen = both(ports ? matchesPort(ports, port) : 'yes', opposite(matchesPort(exceptPorts, port)));
    if (isOpen === 'no') return 'no';
    if (!this.budget.spend(peers.cost)) return 'unknown';
    const match = both(both(isOpen, peers.matches(peer)), servicePorts?.(flow) ?? 'yes');
    if (match === 'no' || !dnsPatterns || queryName === undefined) return match;
    const allowsName = (pattern: string): boolean =>
      this.budget.spend(PATTERN_COST + pattern.length) && matchesDnsPattern(pattern, queryName);
    return both(match, matchIf(dnsPatterns.some(allowsName)));
  }
}

function defaultEndings({ defaultAction }: Tier, applied: readonly Applied[]): Ending[] {
  const pass: Ending = { action: 'pass', isCertain: true };
  if (defaultAction === 'pass') return [pass];
  const isolating = applied
    .filter(({ policy, match }) => policy.isolates && match === 'yes')
    .map(({ policy }) => policy);
  if (isolating.length > 0) return [{ action: 'deny', isCertain: true, policy: isolating.reduce(toBlame), isolating }];
  const doubtful = applied.find(({ policy }) => policy.isolates);
  return doubtful ? [{ action: 'deny', isCertain: false, policy: doubtful.policy }, pass] : [pass];
}

/** Policies add up, so their joint effect is reported once: on the namespace's own before the cluster's, then the oldest. */
function toBlame(a: TrafficPolicy, b: TrafficPolicy): TrafficPolicy {
  if (a.source.namespace !== b.source.namespace) return a.source.namespace === '' ? b : a;
  return isOlder(b.source, a.source) ? b : a;
}

function causeOf(policy: NamedPolicy, { rule }: Ending): Cause {
  return rule ? { policy, rule } : { policy };
}

function whyUnknown(doubt: Ending | undefined): string {
  if (!doubt?.policy) return 'policies of the same priority disagree, and the network plugin may follow any of them';
  const policy = formatRef(doubt.policy.source);
  if (doubt.policy.source.api === 'unmodelled') return `${policy} may allow it, and dnsguard does not model that kind`;
  return doubt.rule
    ? `${formatField(doubt.rule.field)} of ${policy} may or may not apply`
    : `${policy} may or may not apply`;
}

function mayPrecede(later: TrafficPolicy, earlier: TrafficPolicy): boolean {
  return later.order === earlier.order && (later.tieBreak === undefined || earlier.tieBreak === undefined);
}

function comparePolicies(a: TrafficPolicy, b: TrafficPolicy): number {
  return compare(a.order, b.order) || compare(a.tieBreak ?? '', b.tieBreak ?? '');
}

function compare<T extends number | string>(a: T, b: T): number {
  return a < b ? -1 : Number(a > b);
}
