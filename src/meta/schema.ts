// The pieces of a resource's schema. As in Kubernetes, any field may be absent or null, and unknown fields are ignored.
import * as S from 'sury';

export type Schema<T = unknown> = S.Schema<unknown, T>;
export type Parsed<Of> = Of extends Schema<infer T> ? T : never;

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

export const text: Schema<string> = S.string;
export const number: Schema<number> = S.number;
export const flag: Schema<boolean> = S.boolean;
export const numberOrText: Schema<number | string> = S.union([text, number]);
export const anything: Schema = S.unknown;

const mapValue = S.nullish(text);

/** Labels and the like. It is mended in place, since a copy would lose the valid key `__proto__`. */
export const textMap = S.refine(S.record(mapValue), (map) => {
  for (const key in map) map[key] ??= '';
  return true;
}) as Schema<Readonly<Record<string, string>>>;

type Fields<Entries extends Record<string, Schema>> = { readonly [Key in keyof Entries]?: Parsed<Entries[Key]> | null };

export function fields<Entries extends Record<string, Schema>>(entries: Entries): Schema<Fields<Entries>> {
  const optional = Object.entries(entries).map(([key, schema]) => [
    key,
    schema === anything ? schema : S.nullish(schema),
  ]);
  return S.schema(Object.fromEntries(optional) as Record<string, Schema>) as Schema<Fields<Entries>>;
}

const EMPTY: Readonly<Record<string, unknown>> = { string: '', number: 0, boolean: false, array: [] };

let mappings = 0;

/** A null item becomes an empty one, as the API server reads it. */
export function list<T>(item: Schema<T>): Schema<readonly T[]> {
  const type = typeOf(item);
  const orEmpty = S.nullable(item, () => (EMPTY[type] ?? {}) as T) as Schema<T>;
  // By reference, a mapping is compiled as a function of its own. V8 needs 400 MiB to optimise a Cilium policy as one.
  const each = type === 'object' ? S.recursive<unknown, T>(`mapping${mappings++}`, () => orEmpty) : orEmpty;
  return S.array(each);
}

const parsers = new WeakMap<Schema, (value: unknown) => unknown>();

/** The fields that the schema names. Throws a SchemaError for the first of the wrong type. */
export function parse<T>(value: unknown, schema: Schema<T>): T {
  // Compiled on first use, so that a command pays only for the kinds that it meets.
  let parser = parsers.get(schema);
  if (!parser) parsers.set(schema, (parser = S.parseOrThrow(schema)));
  try {
    return parser(value) as T;
  } catch (error) {
    if (!(error instanceof S.Error) || error.code !== 'invalid_input') throw error;
    const { path, expected, input } = error;
    const isKey = (index: number): boolean => index === path.length - 1 && expected === mapValue;
    const steps = path.map((step, index) =>
      typeof step === 'number' || isKey(index) ? `[${String(step)}]` : `.${String(step)}`,
    );
    const problem = `must be ${describeType(typeOf(expected))}, not ${describeValue(input)}`;
    throw new SchemaError(steps.join('').replace(/^\./, ''), problem);
  }
}

/** Of a union, that of its first member. */
function typeOf(schema: Schema): string {
  return schema.type === 'anyOf' && schema.anyOf[0] ? typeOf(schema.anyOf[0]) : schema.type;
}

function describeType(type: string): string {
  return type === 'array' ? 'a list' : type === 'object' ? 'a mapping' : `a ${type}`;
}

function describeValue(value: unknown): string {
  return value === null ? 'null' : describeType(Array.isArray(value) ? 'array' : typeof value);
}
