// Results are kept on the context or the record that they come from, and go when it does. In a WeakMap they would stay
// until V8's next full collection.
import type { Cache } from '../cache/cache.js';
import { ReadTracker } from '../cache/read-tracker.js';
import type { Resource } from '../resources/resource.js';
import type { Context } from './context.js';

// eslint-disable-next-line @typescript-eslint/no-extraneous-class -- it makes `this` an object that already exists
class Existing {
  constructor(object: object) {
    return object;
  }
}

/** Gives an object a private field, which no copy or comparison sees. `defineProperty` is much slower. */
class Results extends Existing {
  readonly #byFunction: Map<unknown, unknown>;

  private constructor(owner: object, byFunction: Map<unknown, unknown>) {
    super(owner);
    this.#byFunction = byFunction;
  }

  static of(owner: object, shared?: Map<unknown, unknown>): Map<unknown, unknown> {
    return (#byFunction in owner ? owner : new Results(owner, shared ?? new Map())).#byFunction;
  }
}

/** Runs `compute` once for each record, or for each part of one. Mind that a stored record lasts long. */
export function memoizeOn<R extends object, T>(compute: (record: R) => T): (record: R) => T {
  return (record) => {
    const results = Results.of(record);
    if (!results.has(compute)) results.set(compute, compute(record));
    return results.get(compute) as T;
  };
}

/** A context that differs from the given one only in noting its reads. */
export function withTrackedReads<I extends Resource>(context: Context<I>): Context & { readonly cache: ReadTracker } {
  const tracked = { ...context, cache: new ReadTracker(context.cache as Cache) };
  Results.of(tracked, Results.of(context));
  return tracked;
}

interface Entry<T> {
  result?: { readonly value: T; readonly read: ReadonlySet<Resource> };
  byKey?: Map<unknown, Entry<T>>;
}

/**
 * Runs `compute` once for each context and list of keys, so that rules share their work. A rule that gets a remembered
 * result still counts as having read what went into it.
 */
export function memoize<I extends Resource, T, Keys extends readonly unknown[]>(
  compute: (context: Context<I>, ...keys: Keys) => T,
): (context: Context<I>, ...keys: Keys) => T {
  const entryIn = memoizeOn((): Entry<T> => ({}));
  return (context, ...keys) => {
    let entry = entryIn(context);
    for (const key of keys) {
      const next = entry.byKey?.get(key) ?? {};
      (entry.byKey ??= new Map()).set(key, next);
      entry = next;
    }
    if (!entry.result) {
      const tracked = withTrackedReads(context);
      entry.result = { value: compute(tracked, ...keys), read: tracked.cache.read };
    }
    if (context.cache instanceof ReadTracker)
      for (const resource of entry.result.read) context.cache.read.add(resource);
    return entry.result.value;
  };
}
