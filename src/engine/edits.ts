import { isDeepStrictEqual } from 'node:util';
import { valueAt } from '../meta/field-path.js';
import { isMapping, SchemaError } from '../meta/schema.js';
import type { Edit } from '../mutations/mutation.js';

type Mapping = Record<string, unknown>;

/** Makes the edit on `object` in place. Returns whether that changed anything. */
export function applyEdit(object: Mapping, edit: Exclude<Edit, { warn: string }>): boolean {
  if ('default' in edit) return valueAt(object, edit.default) == null && set(object, edit.default, edit.value);
  if ('assign' in edit)
    return !isDeepStrictEqual(valueAt(object, edit.assign), edit.value) && set(object, edit.assign, edit.value);

  const list = valueAt(object, edit.include) ?? [];
  if (!Array.isArray(list)) throw new SchemaError(edit.include, 'must be a list');
  const present = new Set<unknown>(list);
  const missing = [...new Set(edit.values)].filter((value) => !present.has(value));
  return missing.length > 0 && set(object, edit.include, list.concat(missing));
}

function set(object: Mapping, path: readonly string[], value: unknown): true {
  const parentPath = path.slice(0, -1);
  const key = path.at(-1) ?? '';
  const parent = valueAt(object, parentPath);
  if (parent == null) return set(object, parentPath, { [key]: value });
  if (!isMapping(parent)) throw new SchemaError(parentPath, 'must be a mapping');
  parent[key] = value;
  return true;
}
