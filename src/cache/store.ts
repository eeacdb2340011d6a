import { RangeIndex } from '../dns/ranges.js';
import { type AnyRecord, type KindName, kinds, type RecordOf } from '../resources/index.js';
import type { NodeRecord } from '../resources/core/node.js';
import { MultiMap } from './multimap.js';
import type { ClusterView, Holder } from './cache.js';

export type ChangeListener = (before: AnyRecord | undefined, after: AnyRecord | undefined) => void;

class Shelf {
  readonly namespaces = new Map<string, Map<string, AnyRecord>>();
  readonly byKey = new MultiMap<AnyRecord>();
  readonly departed = new Map<string, AnyRecord>();
  size = 0;
}

/** Slim records and their indexes. */
export class ClusterStore implements ClusterView {
  /** The kinds that whoever fills the store could not read. */
  readonly unknownKinds = new Set<KindName>();
  readonly #shelves = new Map<KindName, Shelf>();
  readonly #holders = new MultiMap<Holder>();
  readonly #podRanges = new RangeIndex<NodeRecord>();
  readonly #listeners: ChangeListener[] = [];

  put(record: AnyRecord): void {
    const shelf = this.#shelf(record.kind);
    const names = shelf.namespaces.get(record.namespace) ?? new Map<string, AnyRecord>();
    const before = names.get(record.name);
    if (before) this.#index(before, 'remove');
    else shelf.size++;
    shelf.namespaces.set(record.namespace, names.set(record.name, record));
    if (shelf.departed.size > 0) shelf.departed.delete(`${record.namespace}/${record.name}`);
    this.#index(record, 'add');
    for (const listener of this.#listeners) listener(before, record);
  }

  remove(kind: KindName, namespace: string, name: string): void {
    const shelf = this.#shelf(kind);
    const names = shelf.namespaces.get(namespace);
    const before = names?.get(name);
    if (!names || !before) return;
    names.delete(name);
    if (names.size === 0) shelf.namespaces.delete(namespace);
    shelf.size--;
    if (kinds[kind].outlivesDeletion?.(before)) shelf.departed.set(`${namespace}/${name}`, before);
    this.#index(before, 'remove');
    for (const listener of this.#listeners) listener(before, undefined);
  }

  onChange(listener: ChangeListener): void {
    this.#listeners.push(listener);
  }

  count(kind: KindName): number {
    return this.#shelf(kind).size;
  }

  knows(kind: KindName): boolean {
    return !this.unknownKinds.has(kind);
  }

  get<K extends KindName>(kind: K, namespace: string, name: string): RecordOf<K> | undefined {
    return this.#shelf(kind).namespaces.get(namespace)?.get(name) as RecordOf<K> | undefined;
  }

  *list<K extends KindName>(kind: K, namespace?: string): Iterable<RecordOf<K>> {
    const { namespaces } = this.#shelf(kind);
    for (const names of namespace === undefined ? namespaces.values() : [namespaces.get(namespace)]) {
      if (names) yield* names.values() as Iterable<RecordOf<K>>;
    }
  }

  find<K extends KindName>(kind: K, key: string): readonly RecordOf<K>[] {
    return this.#shelf(kind).byKey.get(key) as readonly RecordOf<K>[];
  }

  departed<K extends KindName>(kind: K): Iterable<RecordOf<K>> {
    return this.#shelf(kind).departed.values() as Iterable<RecordOf<K>>;
  }

  holders(address: string): readonly Holder[] {
    return this.#holders.get(address);
  }

  nodesAssigning(address: string): readonly NodeRecord[] {
    return this.#podRanges.around(address);
  }

  #shelf(kind: KindName): Shelf {
    let shelf = this.#shelves.get(kind);
    if (!shelf) this.#shelves.set(kind, (shelf = new Shelf()));
    return shelf;
  }

  #index(record: AnyRecord, action: 'add' | 'remove'): void {
    for (const key of new Set(kinds[record.kind].keys?.(record))) this.#shelf(record.kind).byKey[action](key, record);
    if (record.kind === 'Node') for (const range of record.podRanges) this.#podRanges[action](range, record);
    forEachHolding(record, (address, holder) => {
      // An address then costs one string, however many objects list it.
      const [first] = this.#holders.get(address);
      if (holder.kind === 'Listing' && first) holder.address = sameAddressOf(first, address);
      this.#holders[action === 'add' && holder.kind !== 'Listing' ? 'addFirst' : action](address, holder);
    });
  }
}

function sameAddressOf(holder: Holder, address: string): string {
  if (holder.kind === 'Listing') return holder.address;
  return (holder.kind === 'Pod' ? holder.addresses.find((own) => own === address) : undefined) ?? address;
}

/** Visits each address that a record has or lists. */
export function forEachHolding(record: AnyRecord, visit: (address: string, holder: Holder) => void): void {
  if (record.kind === 'Node' || (record.kind === 'Pod' && !record.finished)) {
    for (const address of record.addresses) visit(address, record);
  }
  if (record.kind === 'Service') for (const address of record.clusterIPs) visit(address, record);
  if ('listings' in record) for (const listing of record.listings) visit(listing.address, listing);
}
