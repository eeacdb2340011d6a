import { setTimeout as sleep } from 'node:timers/promises';
import type { ApiClient, CallOptions } from './client.js';
import { ApiError, hasStatus } from './error.js';
import { listInBatches } from './list.js';
import { checkWatch, isOlder, type Latest, readLatest } from './watch-check.js';
import { type ApiObject, watchOnce } from './watch.js';

/** Where a reflector keeps its copy of a collection. */
export interface Mirror {
  put(object: ApiObject): void;
  remove(object: ApiObject): void;
  /** Takes in every batch, then drops what was on none of them. If a batch fails, it drops nothing. */
  replace(batches: AsyncIterable<ApiObject[]> | ApiObject[][]): Promise<void>;
}

const DEFAULT_TIMING = {
  /** Watches are short because only a finished one proves the copy current. */
  watchSeconds: 10,
  /** After a list or a failure the proof is wanted sooner. The server sends no bookmark in less. */
  firstWatchSeconds: 3,
  graceMs: 5000,
  minBackoffMs: 200,
  maxBackoffMs: 5000,
  /** How long quiet watches are believed before a list checks them. In between, it grows with the cost of the list. */
  minQuietMs: 15_000,
  maxQuietMs: 300_000,
};

export type Timing = typeof DEFAULT_TIMING;

export interface ReflectorOptions {
  readonly path: string;
  /** Selectors, for every list and watch. */
  readonly query?: CallOptions['query'];
  readonly mirror: Mirror;
  readonly onError: (error: unknown) => void;
  readonly timing?: Partial<Timing> | undefined;
}

const MAX_RETRY_AFTER_MS = 30_000;
// Reviews go on during a relist, so it leaves them and the garbage collector a share of the CPU.
const RELIST_WORK_MS = 4;
const RELIST_REST_MS = 1;
/** A relist that has had no answer for this long is stuck. */
const RELIST_PATIENCE_MS = 30_000;
const QUIET_MS_PER_OBJECT = 30;

/** Keeps a mirror equal to a collection by list and watch, through any failure, and knows how old the copy may be. */
export class Reflector {
  /** No change before this time (of `performance.now`) is missing. */
  currentAsOf = -Infinity;
  readonly #timing: Timing;
  #resourceVersion: string | undefined;
  #count = 0;
  /** When the copy last had etcd's resourceVersion. */
  #caughtUpAt = -Infinity;
  #relistAdvancedAt: number | undefined;
  #failures = 0;

  constructor(
    private readonly client: ApiClient,
    private readonly options: ReflectorOptions,
  ) {
    this.#timing = { ...DEFAULT_TIMING, ...options.timing };
  }

  /** The server is well, and the copy is getting old only because listing it again takes long. */
  get isRelisting(): boolean {
    return this.#relistAdvancedAt !== undefined && performance.now() - this.#relistAdvancedAt < RELIST_PATIENCE_MS;
  }

  /** Runs until the signal aborts. */
  async run(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      const pauseMs = await this.#follow(signal).catch((error: unknown) => (signal.aborted ? 0 : this.#recover(error)));
      await sleep(pauseMs, undefined, { signal }).catch(() => undefined);
    }
  }

  async #follow(signal: AbortSignal): Promise<never> {
    // After etcd is restored from a backup our version lies in the future, and a watch from there just stays silent.
    const resumed = this.#resourceVersion;
    if (resumed !== undefined && isOlder((await this.#readLatest(signal)).resourceVersion, resumed)) {
      this.#resourceVersion = undefined;
    }
    for (let seconds = this.#timing.firstWatchSeconds; ; seconds = this.#timing.watchSeconds) {
      if (this.#resourceVersion === undefined) {
        this.#resourceVersion = await this.#list(signal);
        seconds = this.#timing.firstWatchSeconds;
      }
      await this.#watch(this.#resourceVersion, seconds, signal);
      this.#failures = 0;
    }
  }

  async #watch(from: string, seconds: number, signal: AbortSignal): Promise<void> {
    const { path, query, mirror } = this.options;
    const startedAt = performance.now();
    const latest = this.#readLatest(signal);
    // Its failure surfaces after the watch, which goes on meanwhile.
    latest.catch(() => undefined);

    const watched = { resourceVersion: from, changed: false };
    const provenUntil = await watchOnce(this.client, path, {
      query,
      resourceVersion: from,
      seconds,
      graceMs: this.#timing.graceMs,
      signal,
      onEvent: ({ type, object }) => {
        if (type === 'DELETED') mirror.remove(object);
        else if (type !== 'BOOKMARK') mirror.put(object);
        this.#count += Number(type === 'ADDED') - Number(type === 'DELETED');
        watched.changed ||= type !== 'BOOKMARK';
        this.#resourceVersion = watched.resourceVersion = object.metadata.resourceVersion;
      },
    });

    const state = checkWatch({ ...watched, count: this.#count }, await latest);
    if (state === 'caught-up') this.currentAsOf = this.#caughtUpAt = startedAt;
    if (state === 'behind' || provenUntil === undefined) return;
    this.#relistAdvancedAt = undefined;
    if (state === 'stalled') {
      this.#resourceVersion = undefined;
      throw new Error(
        `WATCH ${path}: it delivered nothing while objects came or went, so the API server's cache has stalled`,
      );
    }
    this.currentAsOf = provenUntil;
    if (state === 'quiet' && performance.now() - this.#caughtUpAt > this.#quietLimitMs()) this.#startRelist();
  }

  #quietLimitMs(): number {
    const { minQuietMs, maxQuietMs } = this.#timing;
    return Math.min(Math.max(this.#count * QUIET_MS_PER_OBJECT, minQuietMs), maxQuietMs);
  }

  #readLatest(signal: AbortSignal): Promise<Latest> {
    const { path, query } = this.options;
    return readLatest(this.client, path, { query, signal, timeoutMs: this.#timing.graceMs });
  }

  #startRelist(): void {
    this.#resourceVersion = undefined;
    this.#relistAdvancedAt = performance.now();
  }

  /** Returns the list's resourceVersion. */
  async #list(signal: AbortSignal): Promise<string> {
    const startedAt = performance.now();
    const listed = { resourceVersion: '', count: 0 };
    await this.options.mirror.replace(this.#batches(listed, signal));
    this.#count = listed.count;
    this.currentAsOf = this.#caughtUpAt = startedAt;
    return listed.resourceVersion;
  }

  async *#batches(
    listed: { resourceVersion: string; count: number },
    signal: AbortSignal,
  ): AsyncGenerator<ApiObject[]> {
    const { path, query } = this.options;
    const paced = this.currentAsOf > -Infinity;
    let restAt = performance.now() + RELIST_WORK_MS;
    for await (const { items, resourceVersion } of listInBatches<ApiObject>(this.client, path, { query, signal })) {
      listed.resourceVersion = resourceVersion;
      listed.count += items.length;
      this.#relistAdvancedAt &&= performance.now();
      yield items;
      if (!paced || performance.now() < restAt) continue;
      await sleep(RELIST_REST_MS);
      restAt = performance.now() + RELIST_WORK_MS;
    }
  }

  /** Returns how long to wait before the next attempt. */
  #recover(error: unknown): number {
    this.options.onError(error);
    if (hasStatus(error, 410)) this.#startRelist();
    const { minBackoffMs, maxBackoffMs } = this.#timing;
    const ceiling = Math.min(minBackoffMs * 2 ** this.#failures++, maxBackoffMs);
    const asked = error instanceof ApiError ? Math.min(error.retryAfterMs ?? 0, MAX_RETRY_AFTER_MS) : 0;
    return Math.max(asked, ceiling * (0.5 + Math.random() / 2));
  }
}
