import type { Store } from '../cache/store.js';
import { groupBy } from '../collections/group-by.js';
import type { Resource } from '../resources/resource.js';
import type { PartStatus } from '../telemetry/metrics.js';

export function kindsIn(store: Store, watched: readonly Resource[]): PartStatus['kinds'] {
  // Where several resources read one kind, the widest has all its objects.
  return [...groupBy(watched, ({ id }) => id)].map(([kind, ofKind]) => ({
    kind,
    objects: Math.max(...ofKind.map((resource) => store.count(resource))),
    leftOut: Math.max(...ofKind.map((resource) => store.countLeftOut(resource))),
    unknown: ofKind.flatMap((resource) => store.whyUnknown(resource) ?? []).filter((why) => why !== 'omitted'),
  }));
}
