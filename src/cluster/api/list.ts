import { setTimeout as sleep } from 'node:timers/promises';
import type { ApiClient, CallOptions } from './client.js';
import { hasStatus } from './error.js';

export interface Page<T> {
  /** Items of built-in kinds carry no `kind` or `apiVersion`. */
  readonly items: T[];
  /** The same on every page of one list. */
  readonly resourceVersion: string;
}

export interface ListOptions extends CallOptions {
  readonly pageSize?: number;
}

interface List<T> {
  readonly metadata: { readonly resourceVersion: string; readonly continue?: string };
  readonly items: T[] | null;
}

const THROTTLED_RETRIES = 3;

/**
 * A consistent list of a collection, such as `/api/v1/pods`, a page at a time: a large one neither fills memory nor
 * holds the event loop. The time-out is for each page.
 */
export async function* listPages<T>(
  client: ApiClient,
  path: string,
  { pageSize = 500, ...options }: ListOptions = {},
): AsyncGenerator<Page<T>, void> {
  async function getPage(token?: string): Promise<List<T>> {
    const query = { ...options.query, limit: pageSize, continue: token };
    for (let retries = 0; ; retries++) {
      try {
        return await client.get<List<T>>(path, { ...options, query });
      } catch (error) {
        if (!hasStatus(error, 429) || retries === THROTTLED_RETRIES) throw error;
        await sleep(error.retryAfterMs ?? 1000, undefined, { signal: options.signal });
      }
    }
  }

  let next: Promise<List<T>> | undefined = getPage();
  while (next) {
    const { metadata, items }: List<T> = await next;
    // The server prepares the next page while the caller works on this one.
    next = metadata.continue ? getPage(metadata.continue) : undefined;
    // A failure surfaces at the await above, unless the caller has stopped reading.
    next?.catch(() => undefined);
    yield { items: items ?? [], resourceVersion: metadata.resourceVersion };
  }
}
