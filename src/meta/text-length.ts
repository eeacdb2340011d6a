import { type FieldPath, formatField } from './field-path.js';

/** The characters in all the strings that a value holds, at any depth. A large part that is shared counts once. */
export function textLength(value: unknown, seen = new Set<unknown>()): number {
  if (typeof value === 'string') return value.length;
  if (typeof value !== 'object' || value === null || seen.has(value)) return 0;
  let length = 0;
  if (Symbol.iterator in value) for (const part of value as Iterable<unknown>) length += textLength(part, seen);
  else {
    for (const key in value) {
      const part = (value as Record<string, unknown>)[key];
      // A path counts as it is written, with its dots and indexes.
      const isPath = (key === 'field' || key === 'targetField') && Array.isArray(part);
      length += key.length + (isPath ? formatField(part as FieldPath).length : textLength(part, seen));
    }
  }
  // Noting every small part would cost more than counting it again.
  if (length > 256) seen.add(value);
  return length;
}
