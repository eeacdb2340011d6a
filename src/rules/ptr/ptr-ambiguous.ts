import type { Standing } from '../../model/addresses/ownership.js';
import { claimedName, verdictsOf } from '../../model/addresses/published.js';
import { describeParty } from '../../model/context.js';
import { claimProblem, forClaims } from './claim-problem.js';
import { type Rule, WRITES_AND_AUDIT } from '../rule.js';

const WORDING: Partial<Record<Standing['is'], { readonly relation: string; readonly fix: string }>> = {
  'beside-foreign-name': {
    relation: 'named',
    fix: 'If anything checks that name, use an ExternalName Service instead.',
  },
  'beside-foreign-listing': { relation: 'also listed', fix: "Don't rely on this hostname coming first." },
  'second-name': { relation: 'also named', fix: 'Name the address in only one of the two.' },
};

export const ptrAmbiguous: Rule<'Endpoints' | 'EndpointSlice'> = {
  id: 'ptr-ambiguous',
  summary: 'An outside address that has a hostname gets a second reverse name.',
  why:
    'A resolver that returns a single name may then return either. It is only a warning, because a denial would let ' +
    'one hostname lock every other namespace out of a shared server.',
  fix: 'Name the address in one object, and let the others reach it through an ExternalName Service.',
  matches: { Endpoints: WRITES_AND_AUDIT, EndpointSlice: WRITES_AND_AUDIT },
  needs: forClaims('Endpoints', 'EndpointSlice'),
  failClosed: true,
  check: (change, context) =>
    verdictsOf(change, context).flatMap((verdict) => {
      const { claim, standing } = verdict;
      const wording = WORDING[standing.is];
      if (!wording || !claim.ready || !('other' in standing)) return [];
      const { policy } = context;
      return claimProblem(verdict, {
        severity: 'warning',
        harm:
          `${claim.address} is ${wording.relation} by ${describeParty(standing.other, claim.source, policy)}; its ` +
          `reverse look-up would return both that name and ${claimedName(claim, policy.clusterDomain)}, in either order.`,
        fix: wording.fix,
      });
    }),
};
