// The pieces of the policy's schema. Each message completes the sentence "must be ...".
import * as v from 'valibot';
import { canonicalAddress } from '../dns/address.js';
import { parseRange } from '../dns/ranges.js';
import { isMapping } from '../meta/schema.js';

type Json = Readonly<Record<string, unknown>>;

/** What a check that JSON Schema can't derive adds to it, for editors and for Helm. */
export const inJsonSchema = <T>(jsonSchema: Json): v.MetadataAction<T, { jsonSchema: Json }> =>
  v.metadata({ jsonSchema });

export const LABEL = '[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?';

export type Schema<T = unknown> = v.GenericSchema<unknown, T>;
export type Parsed<S extends Schema> = v.InferOutput<S>;

export const string: Schema<string> = v.string('a string');
export const flag: Schema<boolean> = v.boolean('true or false');

export function matching(what: string, pattern: string): Schema<string> {
  return v.pipe(v.string('a string'), v.regex(new RegExp(pattern), what));
}

function satisfying(what: string, isValid: (text: string) => boolean, jsonSchema: Json): Schema<string> {
  return v.pipe(v.string('a string'), v.check(isValid, what), inJsonSchema(jsonSchema));
}

export function integer(min: number, max: number): Schema<number> {
  const range = `a whole number from ${min} to ${max}`;
  return v.pipe(
    v.number('a whole number'),
    v.integer('a whole number'),
    v.minValue(min, range),
    v.maxValue(max, range),
  );
}

export function oneOf<const T extends string | number>(values: readonly T[]): Schema<T> {
  return v.picklist(values, `one of ${values.join(', ')}`);
}

export const list = <T>(item: Schema<T>): Schema<readonly T[]> => v.array(item, 'a list');

export function some<T>(item: Schema<T>): Schema<readonly T[]> {
  return v.pipe(v.array(item, 'a list'), v.minLength(1, 'a list that is not empty'));
}

/** A mapping in which an unknown key is an error. */
export function mapping<Entries extends v.ObjectEntries>(
  entries: Entries,
): Schema<Readonly<v.InferOutput<v.ObjectSchema<Entries, undefined>>>> {
  const unknownKey = v.never(`unknown key; expected one of ${Object.keys(entries).join(', ')}`);
  // valibot takes a list for an object.
  const schema = v.pipe(v.custom(isMapping, 'a mapping'), v.objectWithRest(entries, unknownKey) as Schema);
  return schema as never;
}

type Default = string | number | boolean | object;

/** A key with its default and its description. Those also make policies/default.yaml and the reference. */
export function key<T>(
  description: string,
  schema: Schema<T>,
  fallback: Default,
): v.OptionalSchema<Schema<T>, Default> {
  return v.optional(v.pipe(schema, v.description(description)), fallback);
}

/** A key without a default. */
export function optional<T>(schema: Schema<T>, description?: string): v.OptionalSchema<Schema<T>, undefined> {
  return v.optional(description === undefined ? schema : v.pipe(schema, v.description(description)));
}

/** A mapping that must pass a check of several keys together. */
export function provided<T>(
  schema: Schema<T>,
  what: string,
  holds: (value: T) => boolean,
  jsonSchema: Json,
): Schema<T> {
  return v.pipe(schema, v.check(holds, what), inJsonSchema(jsonSchema));
}

export const requiring = (...keys: string[]): Json[] => keys.map((name) => ({ required: [name] }));

export const text = matching('some text', '\\S');
export const label = matching('a lower-case DNS label', `^${LABEL}$`);
export const domain = matching('a lower-case domain name without a final dot', `^${LABEL}(\\.${LABEL})*$`);
export const namespacePattern = matching('a namespace name, in which * matches anything', '^[-a-z0-9*]+$');
export const namespaces = some(namespacePattern);
export const cidr = satisfying('an IP address or a CIDR range', (one) => !!parseRange(one), { format: 'cidr' });
export const address = satisfying('an IP address', (one) => !!canonicalAddress(one), { format: 'address' });

const isDate = (one: string): boolean =>
  !Number.isNaN(Date.parse(one)) && new Date(one).toISOString().slice(0, 10) === one;

/** Why an exception is made, and the last day on which it holds, in UTC. */
export const justified = {
  reason: text,
  expires: optional(satisfying('a date such as 2030-01-31', isDate, { format: 'date' })),
};

/** A mapping with keys of the user's choice. */
export function stringsBy(name: Schema<string>): Schema<Readonly<Record<string, string>>> {
  const entries = v.record(name as v.GenericSchema<string>, string) as Schema;
  return v.pipe(v.custom(isMapping, 'a mapping'), entries) as never;
}

export const selector = mapping({
  matchLabels: optional(stringsBy(string)),
  matchExpressions: optional(
    list(
      mapping({
        key: text,
        operator: oneOf(['In', 'NotIn', 'Exists', 'DoesNotExist']),
        values: optional(list(string)),
      }),
    ),
  ),
});
