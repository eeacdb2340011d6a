import type { Cache } from '../cache/cache.js';
import { ReadTracker } from '../cache/read-tracker.js';
import type { Resource } from '../resources/resource.js';
import type { Context } from './context.js';

/** A context that differs from another only in noting its reads. */
const origins = new WeakMap<object, object>();

export function withTrackedReads<I extends Resource>(context: Context<I>): Context & { readonly cache: ReadTracker } {
  const tracked = { ...context, cache: new ReadTracker(context.cache as Cache) };
  origins.set(tracked, origins.get(context) ?? context);
  return tracked;
}

/**
 * Runs `compute` once for each context and key, so that an audit doesn't repeat shared work for every object. A rule
 * that gets a remembered result still counts as having read what went into it.
 */
export function memoize<I extends Resource, T, Key = void>(
  compute: (context: Context<I>, key: Key) => T,
): (context: Context<I>, key: Key) => T {
  const results = new WeakMap<object, Map<Key, { value: T; read: ReadonlySet<Resource> }>>();
  return (context, key) => {
    const origin = origins.get(context) ?? context;
    const known = results.get(origin) ?? new Map<Key, { value: T; read: ReadonlySet<Resource> }>();
    let result = known.get(key);
    if (!result) {
      const tracked = withTrackedReads(context);
      result = { value: compute(tracked, key), read: tracked.cache.read };
      results.set(origin, known.set(key, result));
    }
    if (context.cache instanceof ReadTracker) for (const resource of result.read) context.cache.read.add(resource);
    return result.value;
  };
}

/** For work that several rules share: they run one after another, on the same change and context. */
export function memoizeLast<Subject, State, T>(
  compute: (subject: Subject, context: State) => T,
): (subject: Subject, context: State) => T {
  let last: { subject: Subject; context: State; value: T } | undefined;
  return (subject, context) => {
    if (!last || last.subject !== subject || last.context !== context)
      last = { subject, context, value: compute(subject, context) };
    return last.value;
  };
}
