import { targetsOfType } from '../../model/public-names/public-records.js';
import type { ServiceRecord } from '../../resources/core/service.js';
import { listed } from '../../text/phrases.js';
import { excusingInherited } from '../inherited.js';
import { type Problem, type Rule, WRITES_AND_AUDIT } from '../rule.js';

const WAYS_OUT =
  'Remove the target annotation, so that external-dns publishes a CNAME (on Route 53, an alias). Where the name needs ' +
  'addresses, run external-dns with --resolve-service-load-balancer-hostname, which resolves them at each sync.';

export const recordPinned: Rule<'Service'> = {
  id: 'record-pinned',
  summary: 'A public record is pinned to addresses of a load balancer that moves.',
  why:
    'A cloud load balancer that is known by hostname changes its addresses, so A records copied from it go stale and ' +
    "traffic is lost. The rule goes by the Service's status or, before there is one, by an AWS load balancer class " +
    'or annotation. A load balancer that was given fixed addresses passes.',
  fix: WAYS_OUT,
  matches: { Service: WRITES_AND_AUDIT },
  needs: () => [],
  check: (change) => excusingInherited(change, pinnedTargets),
};

function pinnedTargets({ balancerMoves, recordSets }: ServiceRecord): Problem[] {
  return (balancerMoves ? recordSets : []).flatMap((set): Problem | [] => {
    const addresses = targetsOfType(set, 'A', 'AAAA');
    if (addresses.length === 0) return [];
    return {
      severity: 'error',
      field: set.targetField,
      harm: `The load balancer is known only by hostname and changes its addresses; records for ${listed(addresses, 8)} would go stale.`,
      fix: WAYS_OUT,
    };
  });
}
