import { setTimeout as sleep } from 'node:timers/promises';
import type { Resource } from '../resources/resource.js';
import type { ApiClient } from './client.js';
import type { Discovery } from './discovery.js';
import { hasStatus } from './error.js';
import { collectionPath, type Listing, queryFor } from './paths.js';
import { Reflector } from './reflector.js';
import { type MirrorOptions, StoreMirror } from './store-mirror.js';

/** How often to look for a resource, or a scope's namespace, that the cluster doesn't have. */
const ABSENT_POLL_MS = 10_000;
const RETRY_MS = 2000;

export interface InformerOptions extends MirrorOptions {
  readonly client: ApiClient;
  readonly discovery: Discovery;
  /** Whether the cluster is known to have no such namespace. Nobody can be given a Role there. */
  readonly lacksNamespace: (name: string) => Promise<boolean>;
}

/** Keeps one listing of one resource in the store, in whichever version the cluster serves. It starts at once. */
export class Informer {
  /** A list or a watch of its has failed at some time. */
  hasFailed = false;
  readonly #stopping = new AbortController();
  readonly #mirror: StoreMirror;
  #reflector: Reflector | undefined;
  #absentAsOf = -Infinity;
  #forbiddenAt = -Infinity;

  constructor(
    readonly resource: Resource,
    private readonly listing: Listing,
    private readonly options: InformerOptions,
  ) {
    this.#mirror = new StoreMirror(resource, listing, options);
    void this.#run();
  }

  /** No change before this time (of `performance.now`) is missing. */
  get currentAsOf(): number {
    return Math.max(this.#reflector?.currentAsOf ?? -Infinity, this.#absentAsOf);
  }

  get hasListed(): boolean {
    return this.currentAsOf > -Infinity;
  }

  get isRelisting(): boolean {
    return this.#reflector?.isRelisting ?? false;
  }

  get isForbidden(): boolean {
    return this.#forbiddenAt > this.currentAsOf;
  }

  stop(): void {
    this.#stopping.abort();
  }

  /** Stops, and takes its objects out of the store. */
  async drop(): Promise<void> {
    this.stop();
    await this.#mirror.replace([]);
  }

  async #run(): Promise<void> {
    const { signal } = this.#stopping;
    while (!signal.aborted) {
      const pauseMs = await this.#follow().catch((error: unknown) => {
        this.hasFailed = true;
        if (!signal.aborted) this.options.onError(error, this.resource);
        return RETRY_MS;
      });
      await sleep(pauseMs, undefined, { signal }).catch(() => undefined);
    }
  }

  /** Watches for as long as the version is served. Returns how long to wait before looking again. */
  async #follow(): Promise<number> {
    const { client, discovery, lacksNamespace, onError } = this.options;
    const { resource, listing } = this;
    const askedAt = performance.now();
    const apiVersion = await discovery.servedVersion(resource);
    if (apiVersion === undefined || (listing.namespace !== '' && (await lacksNamespace(listing.namespace)))) {
      await this.#mirror.replace([]);
      this.#absentAsOf = askedAt;
      return ABSENT_POLL_MS;
    }

    const watching = new AbortController();
    const end = (): void => watching.abort();
    this.#reflector = new Reflector(client, {
      path: collectionPath(resource, listing.namespace, apiVersion),
      query: queryFor(listing),
      mirror: this.#mirror,
      onError: (error) => {
        this.hasFailed = true;
        if (hasStatus(error, 403)) this.#forbiddenAt = performance.now();
        // A restarting API server answers 403 until it has loaded its roles. That must not be blamed for a later fault.
        else if (this.hasListed) this.#forbiddenAt = -Infinity;
        // Its definition or its namespace may have gone.
        const mayBeGone = resource.custom === true || resource.versions.length > 1 || listing.namespace !== '';
        if (mayBeGone && hasStatus(error, 403, 404)) end();
        if (!mayBeGone || !hasStatus(error, 404)) onError(error, resource);
      },
    });
    const { signal } = this.#stopping;
    signal.addEventListener('abort', end);
    if (!signal.aborted) await this.#reflector.run(watching.signal);
    signal.removeEventListener('abort', end);
    return RETRY_MS;
  }
}
