// Whether Cilium's DNS proxy lets through the queries that a resolver makes before it comes to a name that is allowed.
import { resolvConfOf } from '../resolver/kubelet.js';
import { ndotsOf, queriesFor } from '../resolver/search-list.js';
import type { Client } from './clients.js';
import { exampleName } from './dns-pattern.js';
import { bestVerdict, queryFlowsOf } from './egress.js';
import type { Cause } from './evaluator.js';
import type { TrafficContext } from './inputs.js';
import { networkOf, type PodPolicies } from './network.js';
import type { Flow, TrafficPolicy } from './policy.js';
import { memoize, memoizeOn } from '../memoize.js';

export interface Refusal {
  /** The rule that sends queries to the proxy. */
  readonly cause: Required<Cause>;
  /** A name that the patterns allow, and the query for it that they don't. */
  readonly name: string;
  readonly query: string;
  readonly ndots: number;
}

/** Of the names that a pod's patterns allow, only so many are tried. */
const MAX_NAMES = 20;
/** What it takes to work out the queries for one name. */
const NAME_COST = 100;
/** No pattern but `*` allows it. */
const ANY_NAME = Array<string>(30).fill('a').join('.');

export const namedQueryFlowsOf = memoize((context: TrafficContext, queryName: string): Flow[] =>
  queryFlowsOf(context, 'UDP').map((flow) => ({ ...flow, queryName })),
);

export function refusalOf(policies: PodPolicies, client: Client, context: TrafficContext): Refusal | undefined {
  // Where the DNS pods are unknown, a rule with patterns is taken to mean them.
  const outcomeOf = (name: string): string => bestVerdict(policies, namedQueryFlowsOf(context, name)).outcome;
  const proxied = policies.applied.flatMap(({ policy }) => proxyRulesOf(policy) ?? []);
  if (proxied.length === 0 || outcomeOf(ANY_NAME) !== 'dropped') return undefined;
  const open = bestVerdict(policies, queryFlowsOf(context, 'UDP'));
  const allowing = open.outcome === 'allowed' ? open.cause : undefined;
  const cause = allowing?.rule ? { policy: allowing.policy, rule: allowing.rule } : proxied[0]?.cause;
  if (!cause || open.outcome === 'dropped') return undefined;

  const { clusterDomain } = context.policy;
  const namespace = client.endpoint.namespace ?? '';
  // Search domains other than the cluster's can't all be known, so none of them is tried.
  const conf = resolvConfOf(
    {
      namespace,
      hostname: undefined,
      subdomain: undefined,
      hostNetwork: false,
      addresses: [],
      dns: { ...client.dns, searches: [] },
    },
    { clusterDomain, clusterDns: [], node: { nameservers: [], searches: [], options: [] } },
  );
  const { budget } = networkOf(context);
  for (const name of namesLookedUp(
    proxied.slice(0, MAX_NAMES).flatMap(({ names }) => names),
    namespace,
    clusterDomain,
  )) {
    if (!budget.spend(NAME_COST) || outcomeOf(name) === 'dropped') continue;
    const query = queriesFor(name, conf, 'musl').find((one) => outcomeOf(one) === 'dropped');
    if (query !== undefined) return { cause, name, query, ndots: ndotsOf(conf) };
  }
  return undefined;
}

interface ProxyRules {
  readonly cause: Required<Cause>;
  /** One for each pattern, shortest first. */
  readonly names: readonly string[];
}

const proxyRulesOf = memoizeOn((policy: TrafficPolicy): ProxyRules | undefined => {
  const rule = policy.rules.find(({ dnsPatterns }) => dnsPatterns);
  const patterns = rule ? policy.rules.flatMap(({ dnsPatterns }) => dnsPatterns ?? []) : [];
  const shortest = patterns.sort((a, b) => a.length - b.length).slice(0, MAX_NAMES);
  return rule && { cause: { policy, rule }, names: shortest.map(exampleName) };
});

/** The names that a program may be configured with, as against those that are allowed only for the search list's sake. */
function namesLookedUp(allowed: readonly string[], namespace: string, clusterDomain: string): string[] {
  const names = [...new Set(allowed)].slice(0, MAX_NAMES);
  return names.filter((name) => {
    if (name.endsWith('.arpa') || names.some((other) => name.startsWith(`${other}.`))) return false;
    if (!name.endsWith(`.${clusterDomain}`)) return true;
    // A Service of the pod's own namespace is found by its short name, at the first try.
    const [, itsNamespace, kind, ...more] = name.slice(0, -clusterDomain.length - 1).split('.');
    return kind === 'svc' && more.length === 0 && itsNamespace !== namespace;
  });
}

/** Patterns for all that the search list can make of a name: it has at most `ndots` labels, and gains up to two. */
export function searchListPatterns(ndots: number, clusterDomain: string): string[] {
  return Array.from({ length: ndots + 2 }, (_, index) => `${'*.'.repeat(index + 1)}${clusterDomain}`);
}
