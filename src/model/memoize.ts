import type { Cache } from '../cache/cache.js';
import { ReadTracker } from '../cache/read-tracker.js';
import type { Resource } from '../resources/resource.js';
import type { Context } from './context.js';

interface Result {
  readonly value: unknown;
  readonly read: ReadonlySet<Resource>;
}

/** By function, then by key. */
type Results = Map<unknown, Map<unknown, Result>>;

// Results are kept on their context, and go when it does. In a WeakMap they would stay until V8's next full collection.
const RESULTS = Symbol('results');

/** The property is not enumerable, so a copy of the context with another cache starts afresh. */
function withResults<C extends object>(context: C, results: Results): C {
  return Object.defineProperty(context, RESULTS, { value: results });
}

function resultsOf(context: object): Results {
  if (!(RESULTS in context)) withResults(context, new Map());
  return (context as { [RESULTS]: Results })[RESULTS];
}

/** A context that differs from the given one only in noting its reads. */
export function withTrackedReads<I extends Resource>(context: Context<I>): Context & { readonly cache: ReadTracker } {
  return withResults({ ...context, cache: new ReadTracker(context.cache as Cache) }, resultsOf(context));
}

/**
 * Runs `compute` once for each context and key, so that an audit doesn't repeat shared work for every object. A rule
 * that gets a remembered result still counts as having read what went into it.
 */
export function memoize<I extends Resource, T, Key = void>(
  compute: (context: Context<I>, key: Key) => T,
): (context: Context<I>, key: Key) => T {
  return (context, key) => {
    const results = resultsOf(context);
    let result = results.get(compute)?.get(key);
    if (!result) {
      const tracked = withTrackedReads(context);
      result = { value: compute(tracked, key), read: tracked.cache.read };
      results.set(compute, (results.get(compute) ?? new Map<unknown, Result>()).set(key, result));
    }
    if (context.cache instanceof ReadTracker) for (const resource of result.read) context.cache.read.add(resource);
    return result.value as T;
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

/** Computes once for each key, for as long as the caller keeps the function. */
export function memoizeByKey<Key, T>(compute: (key: Key) => T): (key: Key) => T {
  const known = new Map<Key, T>();
  return (key) => {
    const value = known.get(key) ?? compute(key);
    known.set(key, value);
    return value;
  };
}
