// A shape lists the fields that dnsguard reads from an object, and gives both their type and their check. It stands in
// for a schema library, whose import and compilation would take up most of the start-up time of `check`.

/** `'strings'` is a map of strings, such as labels; `'port'` is a number or a name; `[shape]` is a list. */
export type Shape = keyof Scalars | readonly [Shape] | { readonly [field: string]: Shape };

interface Scalars {
  string: string;
  number: number;
  boolean: boolean;
  port: number | string;
  strings: Readonly<Record<string, string>>;
}

/** Any field may be absent or null, as in Kubernetes. */
export type Shaped<S> = S extends keyof Scalars
  ? Scalars[S]
  : S extends readonly [infer Item]
    ? readonly Shaped<Item>[]
    : { readonly [Field in keyof S]?: Shaped<S[Field]> | null };

/** A field of the wrong type: the object is at fault, not dnsguard. */
export class ShapeError extends Error {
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

/** Types the value, or throws a ShapeError. A null in a list or a map becomes its empty value, as the API server reads it. */
export function conform<const S extends Shape>(value: unknown, shape: S): Shaped<S> {
  const mismatch = findMismatch(value, shape);
  if (mismatch) throw new ShapeError(mismatch.path.replace(/^\./, ''), mismatch.problem);
  return value as Shaped<S>;
}

interface Mismatch {
  path: string;
  problem: string;
}

function findMismatch(value: unknown, shape: Shape): Mismatch | undefined {
  if (shape === 'strings') return isMapping(value) ? inStrings(value) : wrong(value, 'a mapping');
  if (shape === 'port') return typeof value === 'number' ? undefined : findMismatch(value, 'string');
  if (typeof shape === 'string') return typeof value === shape ? undefined : wrong(value, `a ${shape}`);
  if (isListShape(shape)) return Array.isArray(value) ? inList(value, shape[0]) : wrong(value, 'a list');
  if (!isMapping(value)) return wrong(value, 'a mapping');
  for (const field in shape) {
    const child = value[field];
    const mismatch = child == null ? undefined : findMismatch(child, shape[field] as Shape);
    if (mismatch) return under(`.${field}`, mismatch);
  }
  return undefined;
}

function inList(list: unknown[], shape: Shape): Mismatch | undefined {
  for (let i = 0; i < list.length; i++) {
    const mismatch = findMismatch((list[i] ??= shape === 'string' ? '' : {}), shape);
    if (mismatch) return under(`[${i}]`, mismatch);
  }
  return undefined;
}

function inStrings(map: Record<string, unknown>): Mismatch | undefined {
  for (const key in map) {
    const mismatch = findMismatch((map[key] ??= ''), 'string');
    if (mismatch) return under(`[${key}]`, mismatch);
  }
  return undefined;
}

function isListShape(shape: Shape): shape is readonly [Shape] {
  return Array.isArray(shape);
}

function under(step: string, { path, problem }: Mismatch): Mismatch {
  return { path: step + path, problem };
}

function wrong(value: unknown, expected: string): Mismatch {
  const found =
    value === null ? 'null' : Array.isArray(value) ? 'a list' : isMapping(value) ? 'a mapping' : `a ${typeof value}`;
  return { path: '', problem: `must be ${expected}, not ${found}` };
}
