import { isDeepStrictEqual } from 'node:util';
import type { Store } from '../cache/store.js';
import { forEachYielding } from '../collections/for-each-yielding.js';
import type { ObjectRecord } from '../meta/object.js';
import type { Resource } from '../resources/resource.js';
import type { Listing } from './paths.js';
import type { Mirror } from './reflector.js';
import type { ApiObject } from './watch.js';

/** One watch's part of the store. A relist updates it in place, so there is never a second copy. */
export class StoreMirror implements Mirror {
  constructor(
    private readonly store: Store,
    private readonly resource: Resource,
    private readonly listing: Listing,
    private readonly onError: (error: unknown) => void,
  ) {}

  /** Returns the record that the store now holds. */
  put(object: ApiObject): ObjectRecord | undefined {
    const stored = this.store.get(this.resource, object.metadata.namespace ?? '', object.metadata.name);
    const version = Number(object.metadata.resourceVersion);
    // A relist finds nearly everything as it was. What was left out may fit by now.
    if (stored?.version === version && !stored.leftOut) return stored;
    try {
      const record = this.store.read(this.resource, object);
      record.version = version;
      if (stored) stored.version = version;
      // Most changes, such as a heartbeat, touch nothing that is kept.
      if (stored && isDeepStrictEqual(stored, record)) return stored;
      this.store.put(this.resource, record);
      return record;
    } catch (error) {
      // One tenant's malformed custom object must not stop the watch for everyone.
      this.onError(error);
      this.remove(object);
      return undefined;
    }
  }

  remove({ metadata }: ApiObject): void {
    this.store.remove(this.resource, metadata.namespace ?? '', metadata.name);
  }

  async replace(batches: AsyncIterable<ApiObject[]> | ApiObject[][]): Promise<void> {
    const { store, resource, listing } = this;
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
