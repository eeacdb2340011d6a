import type { ClaimChange, Verdict } from '../../model/addresses/published.js';
import type { KindName } from '../../resources/index.js';
import { refOf } from '../../meta/object.js';
import { fieldOf } from '../../resources/endpoint-address.js';
import { INHERITED } from '../inherited.js';
import type { Problem } from '../rule.js';

/** Ties a problem to its claim. Only new harm is denied: an inherited or not-ready claim gets a warning at most. */
export function claimProblem(
  { claim, standing, inherited }: Pick<Verdict, 'claim' | 'inherited'> & Partial<Verdict>,
  problem: Pick<Problem, 'severity' | 'harm' | 'fix' | 'restsOn'>,
): Problem {
  const excuse = !claim.ready ? ' It is not ready, so nothing is published yet.' : inherited ? INHERITED : '';
  return {
    ...problem,
    harm: problem.harm + excuse,
    field: fieldOf(claim),
    address: claim.address,
    advisory: excuse !== '',
    ...(standing && 'other' in standing && { other: refOf(standing.other) }),
  };
}

/** For a rule's `needs`: an object that lists no address needs nothing. */
export function forClaims(...kinds: KindName[]): (change: ClaimChange) => readonly KindName[] {
  return ({ record, operation }) =>
    record.listings.some(({ place }) => place !== 'loadBalancer' || operation === 'AUDIT') ? kinds : [];
}
