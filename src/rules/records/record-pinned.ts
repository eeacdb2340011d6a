import { targetsOfType } from '../../model/public-names/public-records.js';
import { type ServiceRecord, services } from '../../resources/core/service.js';
import { listed } from '../../text/phrases.js';
import { defineRule, type Violation, WRITES_AND_AUDIT } from '../rule.js';

const WAYS_OUT =
  'Remove the target annotation, so that external-dns publishes a CNAME (on Route 53, an alias). Where the name needs ' +
  'addresses, run external-dns with --resolve-service-load-balancer-hostname, which resolves them at each sync.';

export const recordPinned = defineRule({
  id: 'record-pinned',
  ruleset: 1,
  docs: {
    summary: 'A public record is pinned to addresses of a load balancer that moves.',
    why:
      'A cloud load balancer that is known by hostname changes its addresses, so A records copied from it go stale and ' +
      "traffic is lost. The rule goes by the Service's status or, before there is one, by an AWS load balancer class " +
      'or annotation. A load balancer that was given fixed addresses passes.',
    fix: WAYS_OUT,
  },
  subjects: [services],
  operations: WRITES_AND_AUDIT,
  inputs: { required: [] },
  check: ({ record }) => pinnedTargets(record),
});

function pinnedTargets({ hasOnlyHostname, recordSets }: ServiceRecord): Violation[] {
  return (hasOnlyHostname ? recordSets : []).flatMap((set): Violation | [] => {
    const addresses = targetsOfType(set, 'A', 'AAAA');
    if (addresses.length === 0) return [];
    return {
      key: addresses.join(),
      severity: 'error',
      field: set.targetField,
      message: `The load balancer is known only by hostname and changes its addresses; records for ${listed(addresses, 8)} would go stale.`,
      fix: WAYS_OUT,
    };
  });
}
