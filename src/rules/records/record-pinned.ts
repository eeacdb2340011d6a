import { addressesIn } from '../../dns/targets.js';
import { services } from '../../resources/core/service.js';
import { gateways } from '../../resources/gateway/gateway.js';
import { ingresses } from '../../resources/networking/ingress.js';
import { defineRule, type Violation, WRITES_AND_AUDIT } from '../rule.js';
import { onePerKey } from './shared.js';

const USE_CNAME = 'Remove the target annotation, so that external-dns publishes a CNAME (on Route 53, an alias).';
const WAYS_OUT =
  `${USE_CNAME} Where the name needs addresses, run external-dns with --resolve-service-load-balancer-hostname, ` +
  'which resolves them at each sync.';

export const recordPinned = defineRule({
  id: 'record-pinned',
  ruleset: 1,
  docs: {
    summary: 'A public record is pinned to addresses of a load balancer that moves.',
    why:
      'A cloud load balancer that is known by hostname changes its addresses, so A records copied from it go stale and ' +
      "traffic is lost. The rule goes by the object's status or, before there is one, by a class or an annotation that " +
      "asks AWS for a classic or an application load balancer. AWS's network load balancers keep their addresses and " +
      'pass, as does one whose status shows a name of your own in place of its fixed address. An Ingress or a Gateway ' +
      "may show any hostname, so there it is a warning unless that is an Elastic Load Balancer's. Ruleset 1 covers Services.",
    fix: WAYS_OUT,
  },
  subjects: [services, ingresses, gateways],
  operations: WRITES_AND_AUDIT,
  inputs: { required: [] },
  check({ record }) {
    const moves = record.loadBalancer?.moves ?? 'no';
    if (moves === 'no') return [];
    const changes = moves === 'yes' ? 'changes' : 'may change';
    return onePerKey(
      record.recordSets.flatMap(({ targets, targetField }) =>
        addressesIn(targets).map((address): Violation => ({
          key: address,
          field: targetField,
          severity: moves === 'yes' ? 'error' : 'warning',
          message: `The load balancer is known only by hostname and ${changes} its addresses, so the record for ${address} would go stale.`,
          fix: record.kind === 'Service' ? WAYS_OUT : USE_CNAME,
        })),
      ),
    );
  },
});
