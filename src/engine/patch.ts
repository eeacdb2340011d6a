import { isDeepStrictEqual } from 'node:util';
import { isMapping, SchemaError } from '../meta/schema.js';
import type { Edit } from '../mutations/mutation.js';

/** RFC 6902. `add` also replaces a mapping's value, so no other operation is needed. */
export interface PatchOperation {
  readonly op: 'add';
  readonly path: string;
  readonly value: unknown;
}

type Mapping = Record<string, unknown>;

/** Makes the edit on `object` in place, and returns the patch that does the same: none if it already holds. */
export function applyEdit(object: Mapping, edit: Exclude<Edit, { warn: string }>): PatchOperation[] {
  if ('default' in edit) return valueAt(object, edit.default) == null ? [set(object, edit.default, edit.value)] : [];
  if ('assign' in edit)
    return isDeepStrictEqual(valueAt(object, edit.assign), edit.value) ? [] : [set(object, edit.assign, edit.value)];

  const list = valueAt(object, edit.include);
  const wanted = [...new Set(edit.values)];
  if (list == null) return wanted.length > 0 ? [set(object, edit.include, wanted)] : [];
  if (!Array.isArray(list)) throw new SchemaError(edit.include.join('.'), 'must be a list');
  const present = new Set(list);
  const missing = wanted.filter((value) => !present.has(value));
  for (const value of missing) list.push(value);
  return missing.map((value) => ({ op: 'add', path: `${pointer(edit.include)}/-`, value }));
}

function valueAt(object: Mapping, path: readonly string[]): unknown {
  return path.reduce<unknown>(
    (parent, key) => (isMapping(parent) && Object.hasOwn(parent, key) ? parent[key] : undefined),
    object,
  );
}

function set(object: Mapping, path: readonly string[], value: unknown): PatchOperation {
  const parentPath = path.slice(0, -1);
  const key = path.at(-1) ?? '';
  const parent = valueAt(object, parentPath);
  if (parent == null) return set(object, parentPath, { [key]: value });
  if (!isMapping(parent)) throw new SchemaError(parentPath.join('.'), 'must be a mapping');
  // A copy, so that later edits don't reach into this operation's value.
  parent[key] = structuredClone(value);
  return { op: 'add', path: pointer(path), value };
}

function pointer(path: readonly string[]): string {
  return path.map((key) => `/${key.replaceAll('~', '~0').replaceAll('/', '~1')}`).join('');
}
