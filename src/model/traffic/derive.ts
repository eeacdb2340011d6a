// `cache.derive` for work that rests on several resources. An audit shares it between objects, whatever their contexts.
import { isDeepStrictEqual } from 'node:util';
import type { TrafficContext, TrafficInput } from './inputs.js';

interface Derived {
  readonly version: symbol;
  readonly results: Map<unknown, { inputs: readonly unknown[]; readonly value: unknown }>;
}

/** The cache drops it, and so all that it holds, when a record changes. */
function emptyDerived(records: Iterable<unknown>): Derived | undefined {
  return records[Symbol.iterator]().next().done ? undefined : { version: Symbol(), results: new Map() };
}

/** Values that stay the same for as long as the resources' records do, in one namespace or in all. */
export function versionsOf(
  resources: readonly TrafficInput[],
  namespace: string | undefined,
  { cache }: TrafficContext,
): (symbol | undefined)[] {
  return resources.map((resource) => cache.derive(resource, emptyDerived, namespace)?.version);
}

export interface Sources {
  /** The result is kept with the first of these that has records in the namespace, or with none given, in the cluster. */
  readonly resources: readonly TrafficInput[];
  readonly namespace?: string;
  /** All else that it rests on. These are compared by value. */
  readonly inputs?: readonly unknown[];
}

/** Runs `compute` again only once its sources have changed. There is one result for each `key`, so use only constants. */
export function deriveFrom<T>(sources: Sources, key: unknown, context: TrafficContext, compute: () => T): T {
  const all = sources.resources.map((resource) => context.cache.derive(resource, emptyDerived, sources.namespace));
  const results = all.find((one) => one)?.results;
  const inputs = [...all.map((one) => one?.version), ...(sources.inputs ?? [])];
  const known = results?.get(key);
  const isCurrent =
    known?.inputs.length === inputs.length &&
    inputs.every((one, index) => one === known.inputs[index] || isDeepStrictEqual(one, known.inputs[index]));
  const value = isCurrent ? (known.value as T) : compute();
  // With the inputs as they are now, the next comparison is by identity.
  results?.set(key, { inputs, value });
  return value;
}
