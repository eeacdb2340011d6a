/** The characters in all the strings that a value holds, at any depth. */
export function textLength(value: unknown, seen = new Set<unknown>()): number {
  if (typeof value === 'string') return value.length;
  if (typeof value !== 'object' || value === null || seen.has(value)) return 0;
  seen.add(value);
  let length = 0;
  if (Symbol.iterator in value) for (const part of value as Iterable<unknown>) length += textLength(part, seen);
  else for (const key in value) length += key.length + textLength((value as Record<string, unknown>)[key], seen);
  return length;
}
