import { isDeepStrictEqual } from 'node:util';
import { isMapping } from '../manifest/parse.js';
import { VARIABLE } from '../manifest/variables.js';
import { type FieldPath, type PathStep, propertyOf, valueAt } from '../meta/field-path.js';
import type { KubeObject } from '../meta/object.js';
import { SchemaError } from '../meta/schema.js';
import type { Resource } from '../resources/resource.js';

/** Each one is tried on the whole object. Past this many, they all count as read. */
const MOST_TRIED = 100;

const ACTION = /\{\{.{0,200}?\}\}/;
/** CoreDNS's `template` plugin has actions of its own. */
const TEMPLATE_PLUGIN = /^[ \t]*template[ \t]/m;

/** In a Corefile, or another of a ConfigMap's files. */
const COMMENT = /(?<=^|\s)#.*/g;

/** A string that something will fill in before the object is applied. */
export interface Placeholder {
  readonly path: FieldPath;
  /** The variable, or undefined for a template's action. */
  readonly variable: string | undefined;
}

export interface WithPlaceholders {
  /** Without the placeholders that stand for something other than a string. */
  readonly readable: KubeObject;
  /** Those in fields that a rule reads. A shell script's variables, say, are nothing to dnsguard. */
  readonly placeholders: readonly Placeholder[];
}

export function findPlaceholders(
  object: KubeObject,
  resources: readonly Resource[],
  mayBeTemplate: boolean,
): WithPlaceholders {
  const all = [...placeholdersIn(object, [], mayBeTemplate)];
  if (all.length === 0) return { readable: object, placeholders: [] };

  const read = (candidate: KubeObject): unknown => {
    try {
      return resources.map((resource) => resource.read(candidate));
    } catch (error) {
      if (error instanceof SchemaError) return error;
      throw error;
    }
  };
  const fits = (candidate: KubeObject): boolean => !(read(candidate) instanceof SchemaError);
  const bare = withValues(object, all, null);
  if (all.length > MOST_TRIED) return { readable: fits(object) ? object : bare, placeholders: all };

  const mistyped = all.filter((one) => !fits(withValues(bare, [one], valueAt(object, one.path))));
  const readable = withValues(object, mistyped, null);
  const isRead = (one: Placeholder): boolean =>
    // A schema takes all annotations, and the record keeps a few. It refuses a wrong type in any field that it names.
    one.path.includes('annotations')
      ? !isDeepStrictEqual(read(readable), read(withValues(readable, [one], '192.0.2.1')))
      : mistyped.includes(one) || !fits(withValues(readable, [one], [[]]));
  return { readable, placeholders: all.filter(isRead) };
}

/** Without a schema, only its spelling tells a map's key from a field's name. */
const markKey = (step: PathStep): PathStep => (typeof step === 'string' && !/^\w+$/.test(step) ? { key: step } : step);

function* placeholdersIn(value: unknown, path: PathStep[], mayBeTemplate: boolean): Iterable<Placeholder> {
  if (typeof value === 'string') {
    const text = path[0] === 'data' ? value.replace(COMMENT, '') : value;
    const [match] = text.includes('${') ? text.matchAll(VARIABLE) : [];
    if (match ?? (mayBeTemplate && ACTION.test(text) && !TEMPLATE_PLUGIN.test(text)))
      yield { path: path.map(markKey), variable: match?.[1] };
    return;
  }
  for (const [step, child] of Array.isArray(value) ? value.entries() : isMapping(value) ? Object.entries(value) : []) {
    path.push(step);
    yield* placeholdersIn(child, path, mayBeTemplate);
    path.pop();
  }
}

/** A copy with one value in the place of each of these. Only what lies on the way to them is copied, and only once. */
function withValues(object: KubeObject, placeholders: readonly Placeholder[], value: unknown): KubeObject {
  if (placeholders.length === 0) return object;
  const root = { ...object };
  const copies = new Set<unknown>();
  for (const { path } of placeholders) {
    let parent: object = root;
    for (const step of path.slice(0, -1)) {
      const child = valueAt(parent, [step]) as object;
      const copy: object = copies.has(child) ? child : Array.isArray(child) ? [...(child as unknown[])] : { ...child };
      copies.add(copy);
      Reflect.set(parent, propertyOf(step), copy);
      parent = copy;
    }
    Reflect.set(parent, propertyOf(path.at(-1) ?? ''), value);
  }
  return root;
}
