import { isOlder, type ObjectRecord } from '../meta/object.js';
import type { RecordOf, Resource } from '../resources/resource.js';
import type { Cache, Unknown } from './cache.js';
import { Store } from './store.js';

/** A resource's objects in one namespace or, with a name, just one of them. */
export interface Selection<S extends Resource = Resource> {
  readonly resource: S;
  readonly namespace: string;
  readonly name?: string | undefined;
}

/** A selection, and a store that holds what is to stand in for it. */
export interface Replacement extends Selection {
  readonly store: Store;
  /** It holds all that is needed of the resource, which then counts as known. */
  readonly suffices?: boolean;
}

/** A cache with one selection replaced. The cache itself is left as it is. */
class Overlay implements Cache {
  readonly #derived = new Map<string | undefined, WeakMap<object, unknown>>();

  constructor(
    private readonly base: Cache,
    private readonly replacement: Replacement,
  ) {}

  knows(resource: Resource): boolean {
    return this.whyUnknown(resource) === undefined;
  }

  whyUnknown(resource: Resource): Unknown | undefined {
    return this.replacement.suffices && this.#touches(resource) ? undefined : this.base.whyUnknown(resource);
  }

  get<S extends Resource>(resource: S, namespace: string, name: string): RecordOf<S> | undefined {
    const isReplaced = this.#touches(resource) && !this.#keeps({ namespace, name });
    return (isReplaced ? this.replacement.store : this.base).get(resource, namespace, name);
  }

  *list<S extends Resource>(resource: S, namespace?: string): Iterable<RecordOf<S>> {
    if (this.#touches(resource, namespace)) yield* this.replacement.store.list(resource, namespace);
    for (const record of this.base.list(resource, namespace))
      if (!this.#touches(resource) || this.#keeps(record)) yield record;
  }

  byIndex<S extends Resource>(resource: S, index: string, key: string): readonly RecordOf<S>[] {
    const stored = this.base.byIndex(resource, index as never, key);
    if (!this.#touches(resource)) return stored;
    const kept = stored.filter((record) => this.#keeps(record));
    const added = this.replacement.store.byIndex(resource, index, key);
    return added.length === 0 ? kept : [...kept, ...added].sort((a, b) => (isOlder(a, b) ? -1 : 1));
  }

  oldestOutside<S extends Resource>(
    resource: S,
    index: string,
    key: string,
    namespace: string,
  ): RecordOf<S> | undefined {
    if (this.#touches(resource) && namespace !== this.replacement.namespace)
      return this.byIndex(resource, index, key).find((record) => record.namespace !== namespace);
    return this.base.oldestOutside(resource, index as never, key, namespace);
  }

  derive<S extends Resource, T>(resource: S, compute: (records: Iterable<RecordOf<S>>) => T, namespace?: string): T {
    if (!this.#touches(resource, namespace)) return this.base.derive(resource, compute, namespace);
    const known = this.#derived.get(namespace) ?? new WeakMap<object, unknown>();
    if (!known.has(compute)) this.#derived.set(namespace, known.set(compute, compute(this.list(resource, namespace))));
    return known.get(compute) as T;
  }

  tombstones<S extends Resource>(resource: S): Iterable<RecordOf<S>> {
    return this.base.tombstones(resource);
  }

  sizeOf(resource: Resource, namespace: string): number {
    const isWhole = this.#touches(resource, namespace) && this.replacement.name === undefined;
    return (isWhole ? this.replacement.store : this.base).sizeOf(resource, namespace);
  }

  #touches(resource: Resource, namespace = this.replacement.namespace): boolean {
    return resource === this.replacement.resource && namespace === this.replacement.namespace;
  }

  #keeps({ namespace, name }: Pick<ObjectRecord, 'namespace' | 'name'>): boolean {
    return namespace !== this.replacement.namespace || name !== (this.replacement.name ?? name);
  }
}

export function withReplaced<I extends Resource>(cache: Cache<I>, replacements: readonly Replacement[]): Cache<I> {
  return replacements.reduce<Cache>((base, replacement) => new Overlay(base, replacement), cache as Cache);
}

/** The cache once this record is stored. */
export function withRecord<I extends Resource, S extends I>(
  cache: Cache<I>,
  resource: S,
  record: RecordOf<S>,
): Cache<I> {
  const store = new Store();
  store.put(resource, record);
  return withReplaced(cache, [{ resource, namespace: record.namespace, name: record.name, store }]);
}

/** The cache once this object is deleted. */
export function withoutRecord<I extends Resource>(
  cache: Cache<I>,
  resource: I,
  { namespace, name }: ObjectRecord,
): Cache<I> {
  return withReplaced(cache, [{ resource, namespace, name, store: new Store() }]);
}
