import { isDeepStrictEqual } from 'node:util';
import type { Store } from '../cache/store.js';
import { forEachYielding } from '../collections/for-each-yielding.js';
import type { ObjectRecord } from '../meta/object.js';
import type { Resource } from '../resources/resource.js';
import type { Listing } from './paths.js';
import type { Mirror } from './reflector.js';
import type { ApiObject } from './watch.js';

export interface MirrorOptions {
  readonly store: Store;
  /** A failed list or watch, which will be tried again, or an object that could not be read and is left out. */
  readonly onError: (error: unknown, resource: Resource) => void;
  /** Asked before an object is read. With false, it is left out. */
  readonly mayRead?: ((resource: Resource, namespace: string) => boolean) | undefined;
}

/** One watch's part of the store. A relist updates it in place, so there is never a second copy. */
export class StoreMirror implements Mirror {
  constructor(
    private readonly resource: Resource,
    private readonly listing: Listing,
    private readonly options: MirrorOptions,
  ) {}

  /** Returns the record that the store now holds. */
  put(object: ApiObject): ObjectRecord | undefined {
    const { store, mayRead, onError } = this.options;
    const { namespace = '', name } = object.metadata;
    const stored = store.get(this.resource, namespace, name);
    const version = Number(object.metadata.resourceVersion);
    // A relist finds nearly everything as it was. What was left out may fit by now.
    if (stored?.version === version && !stored.leftOut) return stored;
    if (mayRead?.(this.resource, namespace) === false) return undefined;
    try {
      const whole = store.read(this.resource, object);
      const record = this.resource.compact?.(whole) ?? whole;
      record.version = version;
      if (stored) stored.version = version;
      // Most changes, such as a heartbeat, touch nothing that is kept.
      if (stored && isDeepStrictEqual(stored, record)) return stored;
      store.put(this.resource, record);
      return record;
    } catch (error) {
      // One tenant's malformed custom object must not stop the watch for everyone.
      onError(error, this.resource);
      this.remove(object);
      return undefined;
    }
  }

  remove({ metadata }: ApiObject): void {
    this.options.store.remove(this.resource, metadata.namespace ?? '', metadata.name);
  }

  async replace(batches: AsyncIterable<ApiObject[]> | ApiObject[][]): Promise<void> {
    const { resource, listing } = this;
    const { store } = this.options;
    // An array, and a Set only if something has gone: for the pods of a large cluster, a Set takes several times more.
    const listed: ObjectRecord[] = [];
    for await (const batch of batches) {
      await forEachYielding(batch, (object) => {
        const record = this.put(object);
        if (record) listed.push(record);
      });
    }
    if (listed.length === store.count(resource)) return;
    const kept = new Set<ObjectRecord>();
    await forEachYielding(listed, (record) => kept.add(record));
    await forEachYielding(store.list(resource, listing.namespace || undefined), (record) => {
      if (!kept.has(record) && record.name === (listing.name ?? record.name))
        store.remove(resource, record.namespace, record.name);
    });
  }
}
