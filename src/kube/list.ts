import type { IncomingMessage } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../text/error.js';
import type { ApiClient, CallOptions } from './client.js';
import { hasStatus } from './error.js';
import { type List, ListParser } from './list-parser.js';

export interface Batch<T> {
  /** Items of built-in kinds carry no `kind` or `apiVersion`. */
  readonly items: T[];
  /** That of the whole list. Only the last batch is sure to have it. */
  readonly resourceVersion: string;
  /** The length of the whole list, if it has several pages and the server says. */
  readonly total?: number | undefined;
}

const PAGE_SIZE = 500;
const THROTTLED_RETRIES = 3;

/**
 * A consistent list of a collection, such as `/api/v1/pods`, asked for in pages and handed on in small batches: a large
 * one neither fills memory nor holds the event loop. The time-out is for each page.
 */
export async function* listInBatches<T>(
  client: ApiClient,
  path: string,
  options: CallOptions = {},
): AsyncGenerator<Batch<T>, void> {
  async function openPage(token?: string): Promise<IncomingMessage> {
    const query = { ...options.query, limit: PAGE_SIZE, continue: token };
    for (let retries = 0; ; retries++) {
      try {
        return await client.stream(path, { ...options, query });
      } catch (error) {
        if (!hasStatus(error, 429) || retries === THROTTLED_RETRIES) throw error;
        await sleep(error.retryAfterMs ?? 1000, undefined, { signal: options.signal });
      }
    }
  }

  let resourceVersion = '';
  let total: number | undefined;
  let next: Promise<IncomingMessage> | undefined = openPage();
  try {
    while (next) {
      const page: IncomingMessage = await next;
      next = undefined;
      for await (const { metadata, items } of partsOf<T>(page, path)) {
        resourceVersion = metadata?.resourceVersion ?? resourceVersion;
        if (metadata?.remainingItemCount) total ??= PAGE_SIZE + metadata.remainingItemCount;
        // The server prepares the next page while the caller works on this one.
        if (metadata?.continue) next ??= openPage(metadata.continue);
        // A failure surfaces at the await above, unless the caller has stopped reading.
        if (metadata) next?.catch(() => undefined);
        yield { items, resourceVersion, total };
      }
    }
  } finally {
    next?.then((unread) => unread.destroy()).catch(() => undefined);
  }
}

async function* partsOf<T>(page: IncomingMessage, path: string): AsyncGenerator<List<T>, void> {
  const parser = new ListParser<T>();
  try {
    for await (const chunk of page) yield* parser.write(chunk as Buffer);
    const last = parser.end();
    if (!last.metadata) throw new Error('it is not a list');
    yield last;
  } catch (error) {
    throw new Error(`GET ${path}: no usable answer: ${messageOf(error)}`, { cause: error });
  }
}
