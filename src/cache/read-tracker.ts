import type { RecordOf, Resource } from '../resources/resource.js';
import type { Cache, Unknown } from './cache.js';

/** Passes reads on to a cache, and notes which resources they were for. */
export class ReadTracker implements Cache {
  readonly read = new Set<Resource>();

  constructor(private readonly cache: Cache) {}

  knows(resource: Resource): boolean {
    return this.cache.knows(resource);
  }

  whyUnknown(resource: Resource): Unknown | undefined {
    return this.cache.whyUnknown(resource);
  }

  get<S extends Resource>(resource: S, namespace: string, name: string): RecordOf<S> | undefined {
    const record = this.cache.get(resource, namespace, name);
    // An object that the files hold is known, whatever else they leave out.
    if (!record || this.cache.whyUnknown(resource) !== 'omitted') this.read.add(resource);
    return record;
  }

  list<S extends Resource>(resource: S, namespace?: string): Iterable<RecordOf<S>> {
    return this.#reading(resource).list(resource, namespace);
  }

  namespaces(resource: Resource): Iterable<string> {
    return this.#reading(resource).namespaces(resource);
  }

  byIndex<S extends Resource>(resource: S, index: string, key: string): readonly RecordOf<S>[] {
    return this.#reading(resource).byIndex(resource, index as never, key);
  }

  oldestOutside<S extends Resource>(
    resource: S,
    index: string,
    key: string,
    namespace: string,
  ): RecordOf<S> | undefined {
    return this.#reading(resource).oldestOutside(resource, index as never, key, namespace);
  }

  derive<S extends Resource, T>(resource: S, compute: (records: Iterable<RecordOf<S>>) => T, namespace?: string): T {
    return this.#reading(resource).derive(resource, compute, namespace);
  }

  tombstones<S extends Resource>(resource: S): Iterable<RecordOf<S>> {
    return this.#reading(resource).tombstones(resource);
  }

  sizeOf(resource: Resource, namespace: string): number {
    return this.#reading(resource).sizeOf(resource, namespace);
  }

  #reading(resource: Resource): Cache {
    this.read.add(resource);
    return this.cache;
  }
}
