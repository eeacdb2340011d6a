import type { AnyRecord, KindName, RecordOf } from '../resources/index.js';
import { ClusterStore } from './store.js';
import type { ClusterView, Holder } from './cache.js';

/** All that one namespace holds of one kind. */
export interface Replacement {
  readonly kind: KindName;
  readonly namespace: string;
  readonly records: readonly AnyRecord[];
}

// Reviews that share a read share its index too.
const indexes = new WeakMap<Replacement, ClusterStore>();

function indexOf(replacement: Replacement): ClusterStore {
  let store = indexes.get(replacement);
  if (!store) {
    indexes.set(replacement, (store = new ClusterStore()));
    for (const record of replacement.records) store.put(record);
  }
  return store;
}

/** The view with some collections replaced. The view itself is left as it is. */
export function withReplaced(view: ClusterView, replacements: readonly Replacement[]): ClusterView {
  const stores = replacements.map(indexOf);
  const storeFor = (kind: KindName, namespace: string): ClusterView =>
    stores[replacements.findIndex((one) => one.kind === kind && one.namespace === namespace)] ?? view;
  const isKept = (holder: Holder | AnyRecord): boolean => {
    const { kind, namespace } = holder.kind === 'Listing' ? holder.source : holder;
    return storeFor(kind, namespace) === view;
  };
  return {
    knows: (kind) => view.knows(kind),
    get: (kind, namespace, name) => storeFor(kind, namespace).get(kind, namespace, name),
    *list<K extends KindName>(kind: K, namespace?: string): Iterable<RecordOf<K>> {
      for (const store of stores) yield* store.list(kind, namespace);
      for (const record of view.list(kind, namespace)) if (isKept(record)) yield record;
    },
    find: (kind, key) => [...stores.flatMap((store) => store.find(kind, key)), ...view.find(kind, key).filter(isKept)],
    departed: (kind) => view.departed(kind),
    holders: (address) =>
      [...stores.flatMap((store) => store.holders(address)), ...view.holders(address).filter(isKept)].sort(
        (a, b) => Number(a.kind === 'Listing') - Number(b.kind === 'Listing'),
      ),
    nodesAssigning: (address) => view.nodesAssigning(address),
  };
}

/** The view once this record is stored. It copies the record's collection, so keep it off the hot path. */
export function withRecord(view: ClusterView, record: AnyRecord): ClusterView {
  const { kind, namespace } = record;
  return withReplaced(view, [{ kind, namespace, records: [...view.list(kind, namespace), record] }]);
}
