import { formatRef, refOf } from '../../meta/object.js';
import { clusterDnsOf } from '../../model/traffic/cluster-dns.js';
import type { Dropped, Verdict } from '../../model/traffic/evaluator.js';
import { type TrafficContext, trafficInputs } from '../../model/traffic/inputs.js';
import { networkOf, type PodPolicies } from '../../model/traffic/network.js';
import type { Allowance } from '../../model/traffic/policy.js';
import {
  apiServerAllowance,
  apiServerVerdict,
  totalIsolation,
  UPSTREAM_ALLOWANCE,
  upstreamTcpVerdict,
  upstreamVerdict,
} from '../../model/traffic/upstream.js';
import { policyResources } from '../../resources/network-policies.js';
import { defineRule, type Violation } from '../rule.js';
import { comparer } from './dns-pods.js';
import { ANY_CHANGE, concerns, recentPolicies } from './policy-change.js';
import { describeDrop, describeFix, fieldOf } from './wording.js';

interface Destination {
  readonly name: string;
  /** The greater loss, beside which this one is not reported. */
  readonly hiddenBy?: string;
  readonly consequence: string;
  readonly verdict: (policies: PodPolicies, context: TrafficContext) => Verdict;
  readonly allowance: (context: TrafficContext) => Allowance;
}

const DESTINATIONS: readonly Destination[] = [
  {
    name: 'the API server',
    consequence: 'they miss every change to a Service, and new DNS pods never turn ready',
    verdict: apiServerVerdict,
    allowance: apiServerAllowance,
  },
  {
    name: 'an upstream resolver',
    consequence: 'no name outside the cluster resolves',
    verdict: upstreamVerdict,
    allowance: () => UPSTREAM_ALLOWANCE,
  },
  {
    name: 'an upstream resolver over TCP',
    hiddenBy: 'an upstream resolver',
    consequence: 'answers from outside the cluster fail if they are too large for UDP',
    verdict: upstreamTcpVerdict,
    allowance: () => UPSTREAM_ALLOWANCE,
  },
];

interface Blocked {
  readonly destination: Destination;
  readonly dropped: Dropped;
  /** `dns-unreachable` reports that. */
  readonly reachesNothing: boolean;
}

const compare = comparer('egress', (revision, context): Blocked[] =>
  clusterDnsOf(context).servers.flatMap(({ endpoint }) => {
    const policies = networkOf(context).policiesOn(endpoint, 'egress', revision);
    const reachesNothing = totalIsolation(policies, context) !== undefined;
    return DESTINATIONS.flatMap((destination) => {
      const verdict = destination.verdict(policies, context);
      return verdict.outcome === 'dropped' ? { destination, dropped: verdict, reachesNothing } : [];
    });
  }),
);

export const dnsUpstreamBlocked = defineRule({
  id: 'dns-upstream-blocked',
  ruleset: 2,
  docs: {
    summary: 'Network policies keep the DNS pods from the API server, or from an upstream resolver.',
    why:
      "The DNS pods learn the cluster's names from the API server, and forward all others. Without the API server " +
      'their answers go stale, and the next restart is an outage. It is a warning, because a cluster may need no ' +
      'upstream resolver, and because the next policy may open the way.',
    fix: 'Add the egress rule that the message gives. You may narrow it to the addresses of your resolvers.',
  },
  subjects: policyResources,
  operations: ANY_CHANGE,
  inputs: trafficInputs,
  check(change, context) {
    const comparison = compare(change, context);
    const { after } = comparison;
    const before = after?.length ? comparison.before() : undefined;
    return DESTINATIONS.flatMap((destination): Violation | [] => {
      const blocked = after?.find((one) => one.destination === destination && !one.reachesNothing);
      const service = blocked && clusterDnsOf(context).service;
      const isWorse = !before?.some((one) => [destination.name, destination.hiddenBy].includes(one.destination.name));
      if (!service || !concerns(change, blocked.dropped, isWorse)) return [];
      const effect = `the pods of ${formatRef(service)} can't reach ${destination.name}, so ${destination.consequence}`;
      return {
        key: destination.name,
        severity: 'warning',
        field: fieldOf(change, blocked.dropped, 'egress'),
        message: describeDrop(change, blocked.dropped, effect),
        fix: describeFix(change, blocked.dropped, [destination.allowance(context)]),
        other: refOf(service),
        preExisting: !isWorse,
        restsOn: recentPolicies(change),
      };
    });
  },
});
