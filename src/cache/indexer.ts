import type { ObjectRecord } from '../meta/object.js';
import type { Resource } from '../resources/resource.js';
import { IndexTable } from './index-table.js';

/** The records of one resource, with its indexes. */
export class Indexer {
  readonly tombstones = new Map<string, ObjectRecord>();
  count = 0;
  /** How many records are past a limit. */
  leftOut = 0;
  readonly #namespaces = new Map<string, Map<string, ObjectRecord>>();
  readonly #sizes = new Map<string, number>();
  /** Each is built when it is first asked for, so that a process holds only those that its rules read. */
  readonly #indexes = new Map<string, IndexTable<ObjectRecord>>();
  /** By namespace, or by undefined for all of them. */
  readonly #derived = new Map<string | undefined, WeakMap<object, unknown>>();

  constructor(private readonly resource: Resource) {}

  namespaces(): Iterable<string> {
    return this.#namespaces.keys();
  }

  get(namespace: string, name: string): ObjectRecord | undefined {
    return this.#namespaces.get(namespace)?.get(name);
  }

  *list(namespace?: string): Iterable<ObjectRecord> {
    for (const names of namespace === undefined ? this.#namespaces.values() : [this.#namespaces.get(namespace)]) {
      if (names) yield* names.values();
    }
  }

  builtIndexes(): Iterable<string> {
    return this.#indexes.keys();
  }

  index(name: string): IndexTable<ObjectRecord> {
    let table = this.#indexes.get(name);
    if (table) return table;
    const keysOf = this.resource.indexes[name];
    if (!keysOf) throw new Error(`${this.resource.id} has no index named ${name}`);
    this.#indexes.set(name, (table = new IndexTable()));
    for (const record of this.list()) for (const key of keysOf(record)) table.add(key, record);
    return table;
  }

  sizeOf(namespace: string): number {
    return this.#sizes.get(namespace) ?? 0;
  }

  derive<T>(compute: (records: Iterable<ObjectRecord>) => T, namespace?: string): T {
    // Anyone can ask about a namespace that holds nothing, and no change would ever clear that entry.
    if (namespace !== undefined && !this.#namespaces.has(namespace)) return compute([]);
    const known = this.#derived.get(namespace) ?? new WeakMap<object, unknown>();
    if (!known.has(compute)) this.#derived.set(namespace, known.set(compute, compute(this.list(namespace))));
    return known.get(compute) as T;
  }

  /** Returns the record that it replaces. */
  put(record: ObjectRecord): ObjectRecord | undefined {
    const names = this.#namespaces.get(record.namespace) ?? new Map<string, ObjectRecord>();
    const before = names.get(record.name);
    if (before) this.#account(before, -1);
    this.#namespaces.set(record.namespace, names.set(record.name, record));
    if (this.tombstones.size > 0) this.tombstones.delete(`${record.namespace}/${record.name}`);
    this.#account(record, 1);
    return before;
  }

  remove(namespace: string, name: string): ObjectRecord | undefined {
    const names = this.#namespaces.get(namespace);
    const before = names?.get(name);
    if (!names || !before) return undefined;
    names.delete(name);
    if (names.size === 0) this.#namespaces.delete(namespace);
    if (this.resource.keepsTombstone?.(before)) this.tombstones.set(`${namespace}/${name}`, before);
    this.#account(before, -1);
    return before;
  }

  #account(record: ObjectRecord, sign: 1 | -1): void {
    const { namespace, size, leftOut } = record;
    this.count += sign;
    if (leftOut) this.leftOut += sign;
    else if (size) {
      const total = this.sizeOf(namespace) + sign * size;
      if (total > 0) this.#sizes.set(namespace, total);
      else this.#sizes.delete(namespace);
    }
    for (const [name, table] of this.#indexes) {
      for (const key of this.resource.indexes[name]?.(record) ?? []) table[sign > 0 ? 'add' : 'remove'](key, record);
    }
    if (this.#derived.size === 0) return;
    this.#derived.delete(namespace);
    this.#derived.delete(undefined);
  }
}
