// Puts a question about the DNS pods' own policies, before and after a change.
import { mayHostResolver } from '../../model/dns-service.js';
import { memoize } from '../../model/memoize.js';
import { clusterDnsOf } from '../../model/traffic/cluster-dns.js';
import type { TrafficContext } from '../../model/traffic/inputs.js';
import { AS_STORED, networkOf, type Revision } from '../../model/traffic/network.js';
import type { Direction } from '../../model/traffic/policy.js';
import { type PolicyChange, revisionsAround, versionsOn } from './policy-change.js';

/** Undefined where all is well. */
type Question<Loss> = (revision: Revision, context: TrafficContext) => Loss | undefined;

export interface Comparison<Loss> {
  readonly before: Loss | undefined;
  readonly after: Loss;
}

/** The comparison is undefined if the change doesn't bear on the DNS pods, or leaves all well. */
export function comparer<Loss>(
  direction: Direction,
  question: Question<Loss>,
): (change: PolicyChange, context: TrafficContext) => Comparison<Loss> | undefined {
  const ask: Question<Loss> = (revision, context) => {
    networkOf(context).budget.renew();
    return question(revision, context);
  };
  const asStored = memoize((context: TrafficContext) => ask(AS_STORED, context));
  return (change, context) => {
    if (!selectsDnsPods(direction, change, context)) return undefined;
    const revisions = change.operation === 'AUDIT' ? undefined : revisionsAround(change, context);
    const after = revisions ? ask(revisions.after, context) : asStored(context);
    return after && { after, before: revisions && ask(revisions.before, context) };
  };
}

function selectsDnsPods(direction: Direction, change: PolicyChange, context: TrafficContext): boolean {
  const { record } = change;
  if (record.namespace !== '' && !mayHostResolver(record, context.policy)) return false;
  return versionsOn(direction, change, context).some((version) =>
    clusterDnsOf(context).servers.some(({ endpoint }) => {
      const network = networkOf(context);
      network.budget.renew();
      return network.selecting(version, endpoint, direction).length > 0;
    }),
  );
}
