import type { IndexOf, RecordOf, Resource } from '../resources/resource.js';

/**
 * Why finding no object of a resource proves nothing: the files that were given leave it `omitted`, dnsguard is
 * `forbidden` to read it, or its watch is `stale` or has yet to start. A resource that a cluster doesn't serve is empty.
 */
export type Unknown = 'omitted' | 'forbidden' | 'stale';

/** What may be read of a cluster, whether it comes from watches or from files. Only `Inputs` can be asked for. */
export interface Cache<in Inputs extends Resource = Resource> {
  /** Asking this is no read: it doesn't make a rule count as skipped. */
  readonly knows: (resource: Inputs) => boolean;
  readonly whyUnknown: (resource: Inputs) => Unknown | undefined;
  get<S extends Inputs>(resource: S, namespace: string, name: string): RecordOf<S> | undefined;
  /** Without a namespace this walks the whole cluster, which a review can't afford for pods or endpoints. */
  list<S extends Inputs>(resource: S, namespace?: string): Iterable<RecordOf<S>>;
  /** Those that hold an object of the resource. */
  readonly namespaces: (resource: Inputs) => Iterable<string>;
  /** The records with this key, oldest first. The list is the cache's own: don't keep it past the next change. */
  byIndex<S extends Inputs>(resource: S, index: IndexOf<S>, key: string): readonly RecordOf<S>[];
  /** The oldest record with this key in another namespace. It takes constant time, however many share the key. */
  oldestOutside<S extends Inputs>(
    resource: S,
    index: IndexOf<S>,
    key: string,
    namespace: string,
  ): RecordOf<S> | undefined;
  /**
   * What `compute` makes of a resource's records, in one namespace or in all. It runs again only once they have changed,
   * so pass the same function each time.
   */
  derive<S extends Inputs, T>(resource: S, compute: (records: Iterable<RecordOf<S>>) => T, namespace?: string): T;
  /** The last state of deleted objects whose resource asks for it, until their name is used again. */
  tombstones<S extends Inputs>(resource: S): Iterable<RecordOf<S>>;
  /** What a namespace's objects count against the resource's limit. */
  readonly sizeOf: (resource: Inputs, namespace: string) => number;
}
