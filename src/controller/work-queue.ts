import { isNamed } from '../model/addresses/ownership.js';
import type { AnyRecord } from '../resources/index.js';
import { keyOf } from '../meta/object.js';
import { type ClusterStore, forEachHolding } from '../cache/store.js';
import type { Holder } from '../cache/cache.js';

export type RecordRef = Pick<AnyRecord, 'kind' | 'namespace' | 'name'>;

/** The objects whose verdict may have changed. It follows addresses, so its work doesn't grow with the cluster. */
export class Backlog {
  readonly #objects = new Map<string, RecordRef>();
  /** Each address, and whether the change could matter to the unnamed listings of it. */
  readonly #addresses = new Map<string, boolean>();
  /** The Services whose Endpoints changed. A slice that mirrors them is judged through them. */
  readonly #mirrored = new Set<string>();

  constructor(private readonly store: ClusterStore) {
    store.onChange((before, after) => {
      for (const record of [before, after]) {
        if (!record) continue;
        this.#add(record);
        if (record.kind === 'Endpoints') this.#mirrored.add(`${record.namespace}/${record.service}`);
        forEachHolding(record, (address, holder) => {
          this.#addresses.set(address, this.#addresses.get(address) === true || !isPlainListing(holder));
        });
      }
    });
  }

  /** Empties the backlog. */
  take(): RecordRef[] {
    for (const [address, concernsAll] of this.#addresses) {
      for (const holder of this.store.holders(address)) {
        const record = holder.kind === 'Listing' ? holder.source : holder;
        const mirrors = record.kind === 'EndpointSlice' && this.#mirrored.has(`${record.namespace}/${record.service}`);
        if (concernsAll || mirrors || !isPlainListing(holder)) this.#add(record);
      }
    }
    const refs = [...this.#objects.values()];
    for (const taken of [this.#objects, this.#addresses, this.#mirrored]) taken.clear();
    return refs;
  }

  #add(ref: RecordRef): void {
    this.#objects.set(keyOf(ref), ref);
  }
}

/** Two of these never bear on each other, which matters where thousands of objects list one address. */
function isPlainListing(holder: Holder): boolean {
  return holder.kind === 'Listing' && !isNamed(holder);
}
