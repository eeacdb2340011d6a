import { contestableClaims, isClaimChange } from '../model/addresses/published.js';
import type { Change, Context } from '../model/context.js';
import { fieldOf, type Listing } from '../resources/endpoint-address.js';
import type { Conflict } from '../kube/reservations/index.js';
import { validate, type Validation } from '../engine/validate.js';
import { modeOf } from '../policy/modes.js';
import { ptrTakeover } from '../rules/ptr/ptr-takeover.js';
import type { Problem } from '../rules/rule.js';

/** A namespace that is only audited, or exempt, reserves too: its claims still stand in the way of others'. */
export function claimsToReserve(change: Change, context: Context): Listing[] {
  const claims = isClaimChange(change) ? contestableClaims(change, context) : [];
  return claims.length > 0 && modeOf(context.policy, ptrTakeover.id, change.record.namespace) === 'off' ? [] : claims;
}

/** To lose a race for an address is a takeover like any other, under the same modes and exemptions. */
export function judgeConflicts(
  change: Change,
  context: Context,
  claims: readonly Listing[],
  conflicts: readonly Conflict[],
): Validation {
  const byAddress = new Map(conflicts.map((conflict) => [conflict.address, conflict]));
  const problems = claims.flatMap((claim): Problem[] => {
    const conflict = byAddress.get(claim.address);
    if (!conflict) return [];
    const rival = context.policy.hideOtherTenants ? 'another namespace' : `namespace ${conflict.namespace}`;
    return [
      {
        severity: 'error',
        field: fieldOf(claim),
        address: claim.address,
        other: { kind: 'Namespace', namespace: '', name: conflict.namespace },
        harm: `${claim.address} has just been named by ${rival}; its reverse look-up would return both names.`,
        fix: `List it without a hostname or, if that claim failed or is gone, try again in ${conflict.secondsLeft} s.`,
      },
    ];
  });
  return validate(change, context, [{ ...ptrTakeover, check: () => problems }]);
}
