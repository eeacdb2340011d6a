// What the rules on the DNS pods' own policies have in common. They judge the cluster as a whole.
import type { Change } from '../../model/context.js';
import { mayHostResolver } from '../../model/setup/dns-service.js';
import { setupOf } from '../../model/setup/setup.js';
import type { TrafficContext } from '../../model/traffic/inputs.js';
import { networkOf } from '../../model/traffic/network.js';
import { translated } from '../../model/traffic/scope.js';
import type { Direction } from '../../model/traffic/policy.js';
import type { StateChecks, StateViolation, Violation } from '../rule.js';
import {
  isPolicyChange,
  isTerminating,
  namespacesWithPolicies,
  ON_TRAFFIC,
  type PolicyChange,
  versionsOn,
} from './policy-change.js';

export interface DnsPodViolation extends StateViolation {
  readonly describe: (change: PolicyChange) => Violation;
}

type Checks = Partial<Record<Direction, (context: TrafficContext, change?: Change) => DnsPodViolation[]>>;

export function onDnsPods(
  checks: Checks,
): StateChecks<DnsPodViolation, PolicyChange, TrafficContext> & typeof ON_TRAFFIC {
  const directions = (['ingress', 'egress'] as const).filter((direction) => checks[direction]);
  // Any other input may count: every pod is a client, and its namespace's labels may decide whether it is let in.
  const borneOnBy = (change: Change | undefined, context: TrafficContext): Direction[] =>
    directions.filter((direction) => !isPolicyChange(change) || selectsDnsPods(direction, change, context));
  return {
    ...ON_TRAFFIC,
    namespaces: (context) =>
      [...namespacesWithPolicies(directions, context)].some((one) => mayReach(one, context)) ? [''] : [],
    affectedBy: (change, context) => (borneOnBy(change, context).length > 0 ? [''] : []),
    check(_, context, change) {
      const { service } = setupOf(context);
      if (!service || isTerminating(service.namespace, context)) return [];
      return borneOnBy(change, context).flatMap((direction) => {
        networkOf(context).budget.renew();
        return checks[direction]?.(context, change) ?? [];
      });
    },
    describe: (violations, change) => violations.map((one) => one.describe(change)),
  };
}

function mayReach(namespace: string, { policy }: TrafficContext): boolean {
  return namespace === '' || mayHostResolver({ namespace }, policy);
}

function selectsDnsPods(direction: Direction, change: PolicyChange, context: TrafficContext): boolean {
  const { namespace } = change.record;
  return (mayReach(namespace, context) ? versionsOn[direction](change) : []).some((version) =>
    setupOf(context).servers.some(
      ({ endpoint }) =>
        endpoint.role === 'pod' &&
        (namespace === '' || namespace === endpoint.namespace) &&
        (version.leftOut !== undefined ||
          translated(version, direction).some(({ subject }) => subject.matches(endpoint) !== 'no')),
    ),
  );
}
