// The pieces of a resource's schema. As in Kubernetes, any field may be absent or null, and unknown fields are ignored.
import * as v from 'valibot';

export type Schema<T = unknown> = v.GenericSchema<unknown, T>;
export type Parsed<S extends Schema> = v.InferOutput<S>;

/** A field of the wrong type: the object is at fault, not dnsguard. */
export class SchemaError extends Error {
  constructor(
    readonly field: string,
    readonly problem: string,
  ) {
    super(`${field || 'the object'} ${problem}`);
  }
}

export function isMapping(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export const text: Schema<string> = v.string('a string');
export const number: Schema<number> = v.number('a number');
export const flag: Schema<boolean> = v.boolean('a boolean');
export const numberOrText: Schema<number | string> = v.union([number, text], 'a string');
export const anything: Schema = v.unknown();

// valibot takes a list for an object.
const mapping = v.custom<Record<string, unknown>>(isMapping, 'a mapping');

/** Labels and the like. valibot's own record would drop the valid key `constructor`. */
export const textMap = v.pipe(
  mapping,
  v.rawCheck(({ dataset, addIssue }) => {
    if (!dataset.typed) return;
    const input = dataset.value;
    for (const key in input) {
      const value = (input[key] ??= '');
      if (typeof value === 'string') continue;
      addIssue({ message: 'a string', input: value, path: [{ type: 'unknown', origin: 'value', input, key, value }] });
      return;
    }
  }),
) as unknown as Schema<Readonly<Record<string, string>>>;

type Fields<Entries extends Record<string, Schema>> = { readonly [Key in keyof Entries]?: Parsed<Entries[Key]> | null };

export function fields<Entries extends Record<string, Schema>>(entries: Entries): Schema<Fields<Entries>> {
  const optional = Object.fromEntries(Object.entries(entries).map(([key, schema]) => [key, v.nullish(schema)]));
  return v.pipe(mapping, v.object(optional));
}

/** A null item becomes an empty one, as the API server reads it. */
export function list<T>(item: Schema<T>): Schema<readonly T[]> {
  const empty = [{}, '', 0, false, []].find((value) => v.is(item, value));
  return v.array(v.nullish(item, empty), 'a list') as Schema<readonly T[]>;
}

/** The fields that the schema names. Throws a SchemaError for the first of the wrong type. */
export function parse<T>(value: unknown, schema: Schema<T>): T {
  const result = v.safeParse(schema, value, FIRST_ISSUE);
  if (result.success) return result.output;
  const [{ path = [], message, input }] = result.issues;
  const steps = path.map(({ type, key }) => (type === 'object' ? `.${key}` : `[${String(key)}]`));
  throw new SchemaError(steps.join('').replace(/^\./, ''), `must be ${message}, not ${describeType(input)}`);
}

const FIRST_ISSUE = { abortEarly: true };

function describeType(value: unknown): string {
  if (value === null) return 'null';
  return Array.isArray(value) ? 'a list' : isMapping(value) ? 'a mapping' : `a ${typeof value}`;
}
