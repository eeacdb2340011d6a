import type { Verdict } from '../analysis/claims.js';
import { refOf } from '../cluster/kinds/kind.js';
import { fieldOf } from '../cluster/kinds/listing.js';
import type { Problem } from './rule.js';

/** Ties a problem to its claim. Only new harm is denied: an inherited or not-ready claim gets a warning at most. */
export function claimProblem(
  { claim, standing, inherited }: Verdict,
  problem: Pick<Problem, 'severity' | 'harm' | 'fix' | 'restsOnPods'>,
): Problem {
  const excuse = !claim.ready
    ? ' It is not ready, so nothing is published yet.'
    : inherited
      ? ' It was there before this update.'
      : '';
  return {
    ...problem,
    harm: problem.harm + excuse,
    field: fieldOf(claim),
    address: claim.address,
    advisory: excuse !== '',
    ...('other' in standing && { other: refOf(standing.other) }),
  };
}
