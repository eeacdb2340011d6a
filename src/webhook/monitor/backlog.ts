import type { AnyRecord } from '../../cluster/kinds/index.js';
import { keyOf } from '../../cluster/kinds/kind.js';
import { type ClusterStore, forEachHolding } from '../../cluster/store.js';

export type RecordRef = Pick<AnyRecord, 'kind' | 'namespace' | 'name'>;

/** The objects whose verdict may have changed. It follows addresses, so its work doesn't grow with the cluster. */
export class Backlog {
  readonly #objects = new Map<string, RecordRef>();
  readonly #addresses = new Set<string>();

  constructor(private readonly store: ClusterStore) {
    store.onChange((before, after) => {
      for (const record of [before, after]) {
        if (!record) continue;
        this.#add(record);
        forEachHolding(record, (address) => this.#addresses.add(address));
      }
    });
  }

  #add(ref: RecordRef): void {
    this.#objects.set(keyOf(ref), ref);
  }

  /** Empties the backlog. */
  take(): RecordRef[] {
    for (const address of this.#addresses) {
      for (const holder of this.store.holders(address)) this.#add(holder.kind === 'Listing' ? holder.source : holder);
    }
    const refs = [...this.#objects.values()];
    this.#addresses.clear();
    this.#objects.clear();
    return refs;
  }
}
