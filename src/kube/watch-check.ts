import type { ApiClient, CallOptions } from './client.js';
import type { List } from './list-parser.js';

/** A collection as etcd has it. Unlike a watch, a consistent read is never answered from a cache that has stalled. */
export interface Latest {
  readonly resourceVersion: string;
  /** Undefined where the server doesn't say, as under a selector. */
  readonly count: number | undefined;
}

interface FirstPage extends Required<Pick<List<unknown>, 'metadata'>> {
  readonly items: readonly unknown[] | null;
}

/** Costs the server one object. */
export async function readLatest(client: ApiClient, path: string, options: CallOptions): Promise<Latest> {
  const { metadata, items } = await client.get<FirstPage>(path, { ...options, query: { ...options.query, limit: 1 } });
  const remaining = metadata.continue ? metadata.remainingItemCount : 0;
  const count = remaining === undefined ? undefined : (items?.length ?? 0) + remaining;
  return { resourceVersion: metadata.resourceVersion, count };
}

export const isOlder = (version: string, other: string): boolean => Number(version) < Number(other);

/** The reflector's copy at the end of a watch. */
export interface Watched {
  readonly resourceVersion: string;
  readonly count: number;
  /** The watch delivered more than bookmarks. */
  readonly changed: boolean;
}

/**
 * Compares a watch that ended on schedule with what etcd had when it began.
 *
 * `quiet` can't be told from a stall that hides only updates: before Kubernetes 1.31, or with an old etcd, the API
 * server's cache may learn of a new resourceVersion only when an object of the kind changes.
 */
export function checkWatch(watched: Watched, latest: Latest): 'caught-up' | 'behind' | 'stalled' | 'quiet' {
  const behind = isOlder(watched.resourceVersion, latest.resourceVersion);
  if (watched.changed) return behind ? 'behind' : 'caught-up';
  if (latest.count !== undefined && latest.count !== watched.count) return 'stalled';
  return behind ? 'quiet' : 'caught-up';
}
