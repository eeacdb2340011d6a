// The limit that every kind of network policy shares.
import { metadata } from '../meta/object.js';
import { anything, fields, isMapping, type Parsed } from '../meta/schema.js';

/** A spec is counted before it is parsed: an object can hold half a million empty rules, which take too long to parse. */
export const unparsedPolicy = fields({ metadata, spec: anything, specs: anything });

type UnparsedPolicy = Parsed<typeof unparsedPolicy>;

/** A long string counts as several values. Calico writes a whole selector as one, with a term every few characters. */
const CHARACTERS_PER_VALUE = { selector: 2, other: 64 };
/** For the object itself and for each of Cilium's `specs`, since even an empty policy has its cost. */
const BASE_VALUES = 10;

export const POLICY_LIMIT = {
  unit: 'values',
  field: ['spec'],
  perObject: 50_000,
  perNamespace: 200_000,
  count: ({ spec, specs }: UnparsedPolicy): number =>
    BASE_VALUES * (1 + (Array.isArray(specs) ? specs.length : 0)) + countValues([spec, specs]),
  without: (object: UnparsedPolicy): UnparsedPolicy => ({ metadata: object.metadata }),
};

/** Each mapping, list and scalar is one value. */
function countValues(pending: unknown[]): number {
  let count = 0;
  while (pending.length > 0) {
    const value = pending.pop();
    if (value === undefined) continue;
    count += typeof value === 'string' ? 1 + Math.floor(value.length / CHARACTERS_PER_VALUE.other) : 1;
    if (Array.isArray(value)) for (const item of value) pending.push(item);
    if (!isMapping(value)) continue;
    for (const [key, item] of Object.entries(value)) {
      if (typeof item !== 'string' || !/selector$/i.test(key)) pending.push(item);
      else count += 1 + Math.floor(item.length / CHARACTERS_PER_VALUE.selector);
    }
  }
  return count;
}
