import { isDeepStrictEqual } from 'node:util';
import type { ApiClient } from './index.js';
import { type Mirror, Reflector } from './reflector.js';
import type { ApiObject } from './watch.js';
import { type AnyRecord, collectionPath, type Kind, type KindName, watchedKinds } from '../resources/index.js';
import { ClusterStore } from '../cache/store.js';
import { inTurns } from '../collections/for-each-yielding.js';

/** An older view judges nothing. Reservations are timed to outlast it: see HOLD_SECONDS. */
const MAX_VIEW_AGE_SECONDS = 30;

export interface LiveOptions {
  /** A failed list or watch, which will be tried again, or an object that could not be read and is left out. */
  readonly onError: (error: unknown, kind: KindName) => void;
}

/** A store that follows a cluster. */
export class LiveCluster {
  readonly store = new ClusterStore();
  /** Resolves when every kind has been listed. */
  readonly synced: Promise<void>;
  // Custom kinds don't count towards the age: a broken add-on must not make the address rules refuse writes.
  readonly #builtIn: Reflector[] = [];
  readonly #stopping = new AbortController();
  #isSynced = false;

  /** Starts listing at once. */
  constructor(client: ApiClient, { onError }: LiveOptions) {
    const reflectors = watchedKinds.map((kind) => {
      const report = (error: unknown): void => onError(error, kind.kind);
      const reflector = new Reflector(client, {
        path: collectionPath(kind),
        optional: kind.custom === true,
        mirror: new StoreMirror(this.store, kind, report),
        onError: report,
      });
      if (!kind.custom) this.#builtIn.push(reflector);
      void reflector.run(this.#stopping.signal);
      return reflector;
    });
    this.synced = Promise.all(reflectors.map((reflector) => reflector.synced)).then(() => {
      this.#isSynced = true;
    });
  }

  /** No change older than this is missing. Until the first lists are in, it is the age of the process. */
  ageSeconds(): number {
    let oldest = Infinity;
    for (const { currentAsOf } of this.#builtIn) oldest = Math.min(oldest, currentAsOf);
    return (performance.now() - Math.max(oldest, 0)) / 1000;
  }

  /** Why the store can't be relied on, or undefined while it can. */
  staleness(): string | undefined {
    if (!this.#isSynced) return 'the view of the cluster is still loading';
    const age = this.ageSeconds();
    if (age <= MAX_VIEW_AGE_SECONDS) return undefined;
    return `the view of the cluster is ${Math.ceil(age)} s old, past the limit of ${MAX_VIEW_AGE_SECONDS} s`;
  }

  stop(): void {
    this.#stopping.abort();
  }
}

/** One kind's part of the store. A relist updates it in place, so there is never a second copy. */
class StoreMirror implements Mirror {
  constructor(
    private readonly store: ClusterStore,
    private readonly kind: Kind,
    private readonly onError: (error: unknown) => void,
  ) {}

  /** Returns the record that the store now holds. */
  put(object: ApiObject): AnyRecord | undefined {
    const stored = this.store.get(this.kind.kind, object.metadata.namespace ?? '', object.metadata.name);
    const version = Number(object.metadata.resourceVersion);
    // A relist finds nearly everything as it was.
    if (stored?.version === version) return stored;
    try {
      const record = this.kind.slim(object);
      record.version = version;
      if (stored) stored.version = version;
      // Most changes, such as a heartbeat, touch nothing that is kept.
      if (stored && isDeepStrictEqual(stored, record)) return stored;
      this.store.put(record);
      return record;
    } catch (error) {
      // One tenant's malformed custom object must not stop the watch for everyone.
      this.onError(error);
      this.remove(object);
      return undefined;
    }
  }

  remove({ metadata }: ApiObject): void {
    this.store.remove(this.kind.kind, metadata.namespace ?? '', metadata.name);
  }

  async replace(batches: AsyncIterable<ApiObject[]> | ApiObject[][]): Promise<void> {
    // An array, and a Set only if something has gone: for the pods of a large cluster, a Set takes several times more.
    const listed: AnyRecord[] = [];
    for await (const batch of batches) {
      await inTurns(batch, (object) => {
        const record = this.put(object);
        if (record) listed.push(record);
      });
    }
    if (listed.length === this.store.count(this.kind.kind)) return;
    const kept = new Set<AnyRecord>();
    await inTurns(listed, (record) => kept.add(record));
    await inTurns(this.store.list(this.kind.kind), (record) => {
      if (!kept.has(record)) this.store.remove(record.kind, record.namespace, record.name);
    });
  }
}
