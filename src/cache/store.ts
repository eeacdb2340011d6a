import type { KubeObject, ObjectRecord } from '../meta/object.js';
import type { RecordOf, Resource } from '../resources/resource.js';
import type { Cache, Unknown } from './cache.js';
import { Indexer } from './indexer.js';

export type ChangeListener = (
  resource: Resource,
  before: ObjectRecord | undefined,
  after: ObjectRecord | undefined,
) => void;

/** A cache that can be written to. */
export class Store implements Cache {
  /** Whoever fills the store says here what it could not read. */
  readonly unknown = new Map<Resource, Unknown>();
  readonly #indexers = new Map<Resource, Indexer>();
  readonly #listeners: ChangeListener[] = [];

  /** The record to store for an object. It lacks the object's contents if its namespace has no room for them. */
  read<S extends Resource>(resource: S, object: KubeObject): RecordOf<S> {
    if (!resource.limit) return resource.read(object) as RecordOf<S>;
    const { namespace = '', name = '' } = (object.metadata ?? {}) as Partial<ObjectRecord>;
    const used = this.sizeOf(resource, namespace) - heldBy(this.get(resource, namespace, name));
    return resource.read(object, resource.limit.perNamespace - used) as RecordOf<S>;
  }

  put(resource: Resource, record: ObjectRecord): void {
    const before = this.#indexer(resource).put(record);
    for (const listener of this.#listeners) listener(resource, before, record);
  }

  remove(resource: Resource, namespace: string, name: string): void {
    const before = this.#indexer(resource).remove(namespace, name);
    if (before) for (const listener of this.#listeners) listener(resource, before, undefined);
  }

  /** Removes a record as if it had never been there: it leaves no tombstone. */
  forget(resource: Resource, namespace: string, name: string): void {
    this.remove(resource, namespace, name);
    this.#indexer(resource).tombstones.delete(`${namespace}/${name}`);
  }

  /** Keeps the indexes that another store has been asked for, so that they grow with each record and not all at once. */
  indexLike(other: Store, resource: Resource): void {
    for (const name of other.#indexer(resource).builtIndexes()) this.#indexer(resource).index(name);
  }

  onChange(listener: ChangeListener): void {
    this.#listeners.push(listener);
  }

  count(resource: Resource): number {
    return this.#indexer(resource).count;
  }

  namespaces(resource: Resource): Iterable<string> {
    return this.#indexer(resource).namespaces();
  }

  countLeftOut(resource: Resource): number {
    return this.#indexer(resource).leftOut;
  }

  knows(resource: Resource): boolean {
    return !this.unknown.has(resource);
  }

  whyUnknown(resource: Resource): Unknown | undefined {
    return this.unknown.get(resource);
  }

  get<S extends Resource>(resource: S, namespace: string, name: string): RecordOf<S> | undefined {
    return this.#indexer(resource).get(namespace, name) as RecordOf<S> | undefined;
  }

  list<S extends Resource>(resource: S, namespace?: string): Iterable<RecordOf<S>> {
    return this.#indexer(resource).list(namespace) as Iterable<RecordOf<S>>;
  }

  byIndex<S extends Resource>(resource: S, index: string, key: string): readonly RecordOf<S>[] {
    return this.#indexer(resource).index(index).get(key) as readonly RecordOf<S>[];
  }

  oldestOutside<S extends Resource>(
    resource: S,
    index: string,
    key: string,
    namespace: string,
  ): RecordOf<S> | undefined {
    return this.#indexer(resource).index(index).oldestOutside(key, namespace) as RecordOf<S> | undefined;
  }

  derive<S extends Resource, T>(resource: S, compute: (records: Iterable<RecordOf<S>>) => T, namespace?: string): T {
    return this.#indexer(resource).derive(compute as (records: Iterable<ObjectRecord>) => T, namespace);
  }

  tombstones<S extends Resource>(resource: S): Iterable<RecordOf<S>> {
    return this.#indexer(resource).tombstones.values() as Iterable<RecordOf<S>>;
  }

  sizeOf(resource: Resource, namespace: string): number {
    return this.#indexer(resource).sizeOf(namespace);
  }

  #indexer(resource: Resource): Indexer {
    let indexer = this.#indexers.get(resource);
    if (!indexer) this.#indexers.set(resource, (indexer = new Indexer(resource)));
    return indexer;
  }
}

/** What a stored record takes of its namespace's limit. */
export function heldBy(record: ObjectRecord | undefined): number {
  return record?.leftOut ? 0 : (record?.size ?? 0);
}
