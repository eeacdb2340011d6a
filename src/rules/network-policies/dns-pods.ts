// Puts a question about the DNS pods' own policies, before and after a change.
import { mayHostResolver } from '../../model/dns-service.js';
import { memoize } from '../../model/memoize.js';
import { clusterDnsOf } from '../../model/traffic/cluster-dns.js';
import { deriveFrom } from '../../model/traffic/derive.js';
import { everyInput, type TrafficContext } from '../../model/traffic/inputs.js';
import { AS_STORED, networkOf, type Revision } from '../../model/traffic/network.js';
import type { Direction } from '../../model/traffic/policy.js';
import { namespaces } from '../../resources/core/namespace.js';
import { nodes } from '../../resources/core/node.js';
import { type PolicyChange, revisionsAround, versionsOn } from './policy-change.js';

/** Undefined where all is well. */
type Question<Loss> = (revision: Revision, context: TrafficContext) => Loss | undefined;

export interface Comparison<Loss> {
  /** Most writes leave all well, so it is asked on demand. An audit has no before. */
  readonly before: () => Loss | undefined;
  readonly after: Loss | undefined;
}

/** Both are undefined if the change doesn't bear on the DNS pods. */
export function comparer<Loss>(
  direction: Direction,
  question: Question<Loss>,
): (change: PolicyChange, context: TrafficContext) => Comparison<Loss> {
  const ask: Question<Loss> = (revision, context) => {
    networkOf(context).budget.renew();
    return question(revision, context);
  };
  const asStored = memoize((context: TrafficContext) => {
    // Only asking tells whether the answer needs the Namespaces.
    if (!context.cache.knows(namespaces)) return ask(AS_STORED, context);
    const inputs = [context.policy, context.cache.knows(nodes)];
    // What the context remembers may be older than the cache.
    return deriveFrom({ resources: everyInput(context), inputs }, ask, context, () => ask(AS_STORED, { ...context }));
  });
  return (change, context) => {
    if (!selectsDnsPods(direction, change, context)) return { before: () => undefined, after: undefined };
    if (change.operation === 'AUDIT') return { before: () => undefined, after: asStored(context) };
    const { before, after } = revisionsAround(change, context);
    return { before: () => ask(before, context), after: ask(after, context) };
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
