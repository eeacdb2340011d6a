import { isOlder, type ObjectRecord } from '../meta/object.js';
import type { RecordOf, Resource, Selection } from '../resources/resource.js';
import type { Cache, Unknown } from './cache.js';
import { Store } from './store.js';

/** A selection, and a store that holds what is to stand in for it. */
export interface Replacement extends Selection {
  readonly store: Store;
  /** It holds all that is needed of the resource, which then counts as known. */
  readonly suffices?: boolean;
}

/** A cache with some objects replaced. The cache itself is left as it is. Make every replacement before the first read. */
export class Overlay implements Cache {
  #own = new Store();
  /** By resource and namespace, the names that are replaced. Undefined stands for all of them. */
  readonly #replaced = new Map<Resource, Map<string, Set<string | undefined>>>();
  readonly #known = new Set<Resource>();
  /** By resource, namespace and function. */
  readonly #derived = new Map<Resource, Map<string | undefined, Map<unknown, unknown>>>();

  constructor(private readonly base: Cache) {}

  /** Reads go to the replacement's own store, which others share. To copy a large namespace would hold up every review. */
  static onto(base: Cache, replacement: Replacement): Cache {
    const overlay = new Overlay(base).replace({ ...replacement, store: new Store() });
    overlay.#own = replacement.store;
    return overlay;
  }

  /** Without a record, it is as if the selection had never been there. */
  set({ resource, namespace, name }: Selection, records: Iterable<ObjectRecord> = []): this {
    const byNamespace = this.#replaced.get(resource) ?? new Map<string, Set<string | undefined>>();
    this.#replaced.set(resource, byNamespace.set(namespace, (byNamespace.get(namespace) ?? new Set()).add(name)));
    for (const one of name === undefined ? [...this.#own.list(resource, namespace)] : [{ name }])
      this.#own.forget(resource, namespace, one.name);
    for (const record of records) this.#own.put(resource, record);
    return this;
  }

  put(resource: Resource, record: ObjectRecord): this {
    return this.set({ resource, namespace: record.namespace, name: record.name }, [record]);
  }

  remove(resource: Resource, record: ObjectRecord): this {
    this.put(resource, record).#own.remove(resource, record.namespace, record.name);
    return this;
  }

  replace(replacement: Replacement): this {
    if (replacement.suffices) this.#known.add(replacement.resource);
    return this.set(replacement, replacement.store.list(replacement.resource));
  }

  knows(resource: Resource): boolean {
    return this.whyUnknown(resource) === undefined;
  }

  whyUnknown(resource: Resource): Unknown | undefined {
    return this.#known.has(resource) ? undefined : this.base.whyUnknown(resource);
  }

  get<S extends Resource>(resource: S, namespace: string, name: string): RecordOf<S> | undefined {
    return (this.#keeps(resource, { namespace, name }) ? this.base : this.#own).get(resource, namespace, name);
  }

  /** In the order that a store would have after the same writes. */
  *list<S extends Resource>(resource: S, namespace?: string): Iterable<RecordOf<S>> {
    if (!this.#touches(resource, namespace)) {
      yield* this.base.list(resource, namespace);
      return;
    }
    for (const stored of this.base.list(resource, namespace)) {
      const record = this.#keeps(resource, stored) ? stored : this.#own.get(resource, stored.namespace, stored.name);
      if (record) yield record;
    }
    for (const record of this.#own.list(resource, namespace))
      if (!this.base.get(resource, record.namespace, record.name)) yield record;
  }

  namespaces(resource: Resource): Iterable<string> {
    if (!this.#touches(resource)) return this.base.namespaces(resource);
    const all = new Set([...this.base.namespaces(resource), ...this.#own.namespaces(resource)]);
    return [...all].filter((one) => !this.list(resource, one)[Symbol.iterator]().next().done);
  }

  byIndex<S extends Resource>(resource: S, index: string, key: string): readonly RecordOf<S>[] {
    const stored = this.base.byIndex(resource, index as never, key);
    if (!this.#touches(resource)) return stored;
    const kept = stored.filter((record) => this.#keeps(resource, record));
    const added = this.#own.byIndex(resource, index, key);
    return added.length === 0 ? kept : [...kept, ...added].sort((a, b) => (isOlder(a, b) ? -1 : 1));
  }

  oldestOutside<S extends Resource>(
    resource: S,
    index: string,
    key: string,
    namespace: string,
  ): RecordOf<S> | undefined {
    const touched = this.#replaced.get(resource);
    if (touched && (touched.size > 1 || !touched.has(namespace)))
      return this.byIndex(resource, index, key).find((record) => record.namespace !== namespace);
    return this.base.oldestOutside(resource, index as never, key, namespace);
  }

  derive<S extends Resource, T>(resource: S, compute: (records: Iterable<RecordOf<S>>) => T, namespace?: string): T {
    if (!this.#touches(resource, namespace)) return this.base.derive(resource, compute, namespace);
    const byNamespace = this.#derived.get(resource) ?? new Map<string | undefined, Map<unknown, unknown>>();
    const known = byNamespace.get(namespace) ?? new Map<unknown, unknown>();
    this.#derived.set(resource, byNamespace.set(namespace, known));
    if (!known.has(compute)) known.set(compute, compute(this.list(resource, namespace)));
    return known.get(compute) as T;
  }

  tombstones<S extends Resource>(resource: S): Iterable<RecordOf<S>> {
    const stored = [...this.base.tombstones(resource)];
    return [...stored.filter((one) => !this.get(resource, one.namespace, one.name)), ...this.#own.tombstones(resource)];
  }

  sizeOf(resource: Resource, namespace: string): number {
    const isWhole = this.#replaced.get(resource)?.get(namespace)?.has(undefined);
    return (isWhole ? this.#own : this.base).sizeOf(resource, namespace);
  }

  #touches(resource: Resource, namespace?: string): boolean {
    const touched = this.#replaced.get(resource);
    return touched !== undefined && (namespace === undefined || touched.has(namespace));
  }

  #keeps(resource: Resource, { namespace, name }: Pick<ObjectRecord, 'namespace' | 'name'>): boolean {
    const names = this.#replaced.get(resource)?.get(namespace);
    return !names?.has(name) && !names?.has(undefined);
  }
}

/** It takes no longer for a large namespace than for a small one. Single objects are laid over whole namespaces. */
export function withReplaced<I extends Resource>(cache: Cache<I>, replacements: readonly Replacement[]): Cache<I> {
  const isWhole = ({ name }: Replacement): boolean => name === undefined;
  const base = replacements.filter(isWhole).reduce((below, one) => Overlay.onto(below, one), cache as Cache);
  return replacements.filter((one) => !isWhole(one)).reduce((overlay, one) => overlay.replace(one), new Overlay(base));
}
