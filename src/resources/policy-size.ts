// The limit that every kind of network policy shares.
import { metadata } from '../meta/object.js';
import { anything, fields, type Parsed } from '../meta/schema.js';

/** A spec is counted before it is parsed: an object can hold half a million empty rules, which take too long to parse. */
export const unparsedPolicy = fields({ metadata, spec: anything, specs: anything });

type UnparsedPolicy = Parsed<typeof unparsedPolicy>;

const CHARACTERS_PER_VALUE = 32;

export const POLICY_LIMIT = {
  unit: 'values',
  field: 'spec',
  perObject: 50_000,
  perNamespace: 200_000,
  count: ({ spec, specs }: UnparsedPolicy): number => countValues([spec, specs]),
  without: (object: UnparsedPolicy): UnparsedPolicy => ({ metadata: object.metadata }),
};

/** Each mapping, list and scalar is one value. A long string is several, since Calico writes whole selectors as one. */
function countValues(pending: unknown[]): number {
  let count = 0;
  while (pending.length > 0) {
    const value = pending.pop();
    if (value == null) continue;
    count += typeof value === 'string' ? Math.ceil((value.length + 1) / CHARACTERS_PER_VALUE) : 1;
    if (typeof value === 'object') for (const item of Object.values(value)) pending.push(item ?? '');
  }
  return count;
}
