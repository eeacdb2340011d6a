import { interner } from '../collections/intern.js';

/** A field's name, a list's index or a map's key. A key is marked, since one such as `Corefile` looks like a name. */
export type PathStep = string | number | { readonly key: string };

/** The way from an object to one of its fields. Empty for the object itself. */
export type FieldPath = readonly PathStep[];

/** For a path that a record keeps, since most objects of a kind have the same few. */
export const sharedPath = interner<FieldPath>();

export const propertyOf = (step: PathStep): string | number => (typeof step === 'object' ? step.key : step);

/** For output, such as `subsets[0].addresses[0]` or `metadata.annotations[example.com/key]`. */
export function formatField(path: FieldPath): string {
  let text = '';
  for (const step of path) text += typeof step !== 'string' ? `[${propertyOf(step)}]` : text ? `.${step}` : step;
  return text;
}

/** What a parsed value holds at a path, if anything. */
export function valueAt(value: unknown, path: FieldPath): unknown {
  let found = value;
  for (const step of path) {
    const key = propertyOf(step);
    if (typeof found !== 'object' || !found || !Object.hasOwn(found, key)) return undefined;
    found = Reflect.get(found, key);
  }
  return found;
}
