import { isSilencing } from '../../model/addresses/ownership.js';
import { awakenedClaims, claimedName, type Verdict, verdictsOf } from '../../model/addresses/published.js';
import { type Context, describeParty } from '../../model/context.js';
import { SERVICE_NAME_LABEL } from '../../resources/discovery/endpoint-slice.js';
import { formatRef } from '../../meta/object.js';
import type { Listing } from '../../resources/endpoint-address.js';
import { claimProblem, forClaims } from './claim-problem.js';
import { type Problem, type Rule, WRITES_AND_AUDIT } from '../rule.js';

export const ptrTakeover: Rule<'Endpoints' | 'EndpointSlice' | 'Service'> = {
  id: 'ptr-takeover',
  summary: "An object lists an address that is another namespace's.",
  why:
    'Cluster DNS answers a reverse look-up from every object that lists the address, and never asks whose it is. ' +
    "Listing another namespace's pod, or naming its cluster IP or an address that it names, changes what that address " +
    'resolves back to. That breaks or fools whatever trusts reverse DNS, such as etcd peer TLS, GlusterFS and HBase.',
  fix:
    "Remove the address, and reach the other namespace's Service through an ExternalName Service. An outside address " +
    'can be shared without a hostname. Where the claim is intended, an administrator adds a grant to the policy.',
  matches: { Endpoints: WRITES_AND_AUDIT, EndpointSlice: WRITES_AND_AUDIT, Service: WRITES_AND_AUDIT },
  needs: forClaims('Pod', 'Service', 'Node', 'Endpoints', 'EndpointSlice'),
  failClosed: true,
  check(change, context) {
    const own = verdictsOf(change, context).flatMap((verdict) => takeover(verdict, context) ?? []);
    if (change.kind !== 'Service') return own;
    return [...own, ...awakenedClaims(change, context).flatMap((verdict) => awakening(verdict, context))];
  },
};

function awakening(verdict: Verdict, context: Context): Problem | [] {
  const problem = takeover(verdict, context);
  if (!problem) return [];
  const endpoints = formatRef(verdict.claim.source);
  const harm = `Without a selector this Service publishes ${endpoints}, where ${problem.harm}`;
  return { ...problem, field: 'spec.selector', harm, fix: `First remove the address from ${endpoints}.` };
}

function takeover(verdict: Verdict, { policy }: Context): Problem | undefined {
  const { claim, standing } = verdict;
  const other = (): string => ('other' in standing ? describeParty(standing.other, claim.source, policy) : '');
  const problem = (whose: string, fix: string, restsOn?: 'Pod'): Problem => {
    const effect = isSilencing(claim.source)
      ? `without a valid ${SERVICE_NAME_LABEL} label, this slice would break its reverse look-up`
      : `its reverse look-up would return ${claimedName(claim, policy.clusterDomain)}`;
    return claimProblem(verdict, {
      severity: 'error',
      harm: `${claim.address} ${whose}; ${effect}.`,
      fix,
      restsOn,
    });
  };

  switch (standing.is) {
    case 'foreign-pod':
      return problem(
        `belongs to ${other()}`,
        removal(claim, "point an ExternalName Service at the owner's Service"),
        'Pod',
      );
    case 'reserved':
      return problem(
        'is in a range that is reserved for other namespaces',
        removal(claim, 'ask for a grant in the policy'),
        'Pod',
      );
    case 'foreign-cluster-ip':
      return problem(`is the cluster IP of ${other()}`, unnaming(claim));
    // A pod of the writer's, on the host network or in a cluster without pod ranges, would make these its own.
    case 'named-elsewhere':
      return problem(`is already named by ${other()}`, unnaming(claim), 'Pod');
    case 'silences-another':
      return problem(`is also listed by ${other()}`, unnaming(claim), 'Pod');
    default:
      return undefined;
  }
}

function removal({ place }: Listing, alternative: string): string {
  return place === 'loadBalancer' ? 'Give the load balancer another address.' : `Remove it, or ${alternative}.`;
}

function unnaming(claim: Listing): string {
  if (claim.source.kind === 'Service') return removal(claim, 'ask for a grant in the policy');
  if (!isSilencing(claim.source)) return 'Remove the hostname: the address may be listed without one.';
  return `Set the label to the name of a Service${claim.hostname === undefined ? '' : ', and remove the hostname'}.`;
}
