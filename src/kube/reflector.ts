import { setTimeout as sleep } from 'node:timers/promises';
import type { ApiClient } from './client.js';
import { ApiError, hasStatus } from './error.js';
import { listInBatches } from './list.js';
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
  /** How often to look for a custom kind that is not installed. */
  absentPollMs: 10_000,
};

export type Timing = typeof DEFAULT_TIMING;

export interface ReflectorOptions {
  readonly path: string;
  /** A custom kind: where the server has none such, the collection is empty. */
  readonly optional: boolean;
  readonly mirror: Mirror;
  readonly onError: (error: unknown) => void;
  readonly timing?: Partial<Timing> | undefined;
}

const MAX_RETRY_AFTER_MS = 30_000;
// Reviews go on during a relist, so it leaves them and the garbage collector a share of the CPU.
const RELIST_WORK_MS = 4;
const RELIST_REST_MS = 4;

/** Keeps a mirror equal to a collection by list and watch, through any failure, and knows how old the copy may be. */
export class Reflector {
  /** No change before this time (of `performance.now`) is missing. */
  currentAsOf = -Infinity;
  /** Resolves after the first list. For an optional kind a failed attempt counts, so that it holds nothing up. */
  readonly synced: Promise<void>;
  readonly #timing: Timing;
  #markSynced: () => void = () => undefined;
  #resourceVersion: string | undefined;
  #failures = 0;

  constructor(
    private readonly client: ApiClient,
    private readonly options: ReflectorOptions,
  ) {
    this.#timing = { ...DEFAULT_TIMING, ...options.timing };
    this.synced = new Promise((resolve) => (this.#markSynced = resolve));
  }

  /** Runs until the signal aborts. */
  async run(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      const pauseMs = await this.#follow(signal).catch((error: unknown) => (signal.aborted ? 0 : this.#recover(error)));
      if (this.options.optional) this.#markSynced();
      await sleep(pauseMs, undefined, { signal }).catch(() => undefined);
    }
  }

  async #follow(signal: AbortSignal): Promise<never> {
    const { path, mirror } = this.options;
    let resourceVersion = await this.#resumePoint(signal);
    for (let seconds = this.#timing.firstWatchSeconds; ; seconds = this.#timing.watchSeconds) {
      const provenUntil = await watchOnce(this.client, path, {
        resourceVersion,
        seconds,
        graceMs: this.#timing.graceMs,
        signal,
        onEvent: ({ type, object }) => {
          if (type === 'DELETED') mirror.remove(object);
          else if (type !== 'BOOKMARK') mirror.put(object);
          this.#resourceVersion = resourceVersion = object.metadata.resourceVersion;
        },
      });
      this.currentAsOf = provenUntil ?? this.currentAsOf;
      this.#failures = 0;
    }
  }

  async #resumePoint(signal: AbortSignal): Promise<string> {
    if (this.#resourceVersion !== undefined) {
      // After etcd is restored from a backup our version lies in the future, and a watch from there just stays silent.
      const { metadata } = await this.client.get<ApiObject>(this.options.path, {
        query: { limit: 1 },
        timeoutMs: this.#timing.graceMs,
        signal,
      });
      const wentBack = Number(metadata.resourceVersion) < Number(this.#resourceVersion);
      if (!wentBack) return this.#resourceVersion;
    }
    this.#resourceVersion = undefined;
    return (this.#resourceVersion = await this.#list(signal));
  }

  async #list(signal: AbortSignal): Promise<string> {
    const startedAt = performance.now();
    const batches = listInBatches<ApiObject>(this.client, this.options.path, { signal });
    const isRelist = this.currentAsOf > -Infinity;
    let restAt = startedAt + RELIST_WORK_MS;
    let resourceVersion = '';
    async function* items() {
      for await (const batch of batches) {
        resourceVersion = batch.resourceVersion;
        yield batch.items;
        if (!isRelist || performance.now() < restAt) continue;
        await sleep(RELIST_REST_MS);
        restAt = performance.now() + RELIST_WORK_MS;
      }
    }
    await this.options.mirror.replace(items());
    this.currentAsOf = startedAt;
    this.#markSynced();
    return resourceVersion;
  }

  /** Returns how long to wait before the next attempt. */
  async #recover(error: unknown): Promise<number> {
    const { optional, mirror, onError } = this.options;
    if (optional && hasStatus(error, 404)) {
      this.#resourceVersion = undefined;
      await mirror.replace([]);
      this.currentAsOf = performance.now();
      return this.#timing.absentPollMs;
    }
    onError(error);
    if (hasStatus(error, 410)) this.#resourceVersion = undefined;
    const { minBackoffMs, maxBackoffMs, absentPollMs } = this.#timing;
    const ceiling = Math.min(minBackoffMs * 2 ** this.#failures++, optional ? 6 * absentPollMs : maxBackoffMs);
    const asked = error instanceof ApiError ? Math.min(error.retryAfterMs ?? 0, MAX_RETRY_AFTER_MS) : 0;
    return Math.max(asked, ceiling * (0.5 + Math.random() / 2));
  }
}
