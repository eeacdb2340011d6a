import { pipeline } from 'node:stream/promises';
import splitLines from 'split2';
import type { ApiClient, CallOptions } from './client.js';
import { ApiError } from './error.js';

export interface ApiObject {
  readonly [field: string]: unknown;
  readonly metadata: { readonly name: string; readonly namespace?: string; readonly resourceVersion: string };
}

export interface WatchEvent {
  readonly type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'BOOKMARK';
  readonly object: ApiObject;
}

interface ErrorEvent {
  readonly type: 'ERROR';
  readonly object: { readonly code: number; readonly message: string };
}

export interface WatchOptions extends Pick<CallOptions, 'query'> {
  readonly resourceVersion: string;
  /** When the server is to end the watch. */
  readonly seconds: number;
  /** How much longer to wait before taking the connection for dead. */
  readonly graceMs: number;
  readonly signal: AbortSignal;
  readonly onEvent: (event: WatchEvent) => void;
}

// A server with a backlog to send does not pause for this long.
const DRAINED_AFTER_MS = 500;

/**
 * Runs one watch to its end. Returns the time (of `performance.now`) before which no change was missed, if the watch
 * proves one.
 *
 * Events prove nothing, as they may be old, and neither does silence, as the connection may be dead. The proof is a
 * watch that the server ended on schedule, having had nothing left to send: it sent a bookmark, or paused.
 */
export async function watchOnce(client: ApiClient, path: string, options: WatchOptions): Promise<number | undefined> {
  const { resourceVersion, seconds, graceMs, signal, onEvent } = options;
  const scheduledEnd = performance.now() + seconds * 1000;
  const query = { ...options.query, watch: true, allowWatchBookmarks: true, resourceVersion, timeoutSeconds: seconds };
  const response = await client.stream(path, { query, signal, timeoutMs: seconds * 1000 + graceMs });

  let drainedAt: number | undefined;
  let waitingSince = performance.now();
  const noteSilence = () => {
    if (performance.now() - waitingSince >= DRAINED_AFTER_MS) drainedAt = performance.now();
  };

  await pipeline(response, splitLines(), async (lines: AsyncIterable<string>) => {
    for await (const line of lines) {
      if (line === '') continue;
      noteSilence();
      const event = JSON.parse(line) as WatchEvent | ErrorEvent;
      if (event.type === 'ERROR') throw new ApiError(event.object.code, event.object.message, `WATCH ${path}`);
      if (event.type === 'BOOKMARK') drainedAt = performance.now();
      onEvent(event);
      waitingSince = performance.now();
    }
  });
  noteSilence();

  // The slack is for clocks that tick at slightly different rates.
  if (performance.now() < scheduledEnd - 100) throw new Error(`WATCH ${path}: the server ended it early`);
  return drainedAt === undefined ? undefined : Math.min(drainedAt, scheduledEnd);
}
