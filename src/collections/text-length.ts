/** The characters in all the strings that a value holds, at any depth. */
export function textLength(value: unknown, seen = new Set<unknown>()): number {
  if (typeof value === 'string') return value.length;
  if (typeof value !== 'object' || value === null || seen.has(value)) return 0;
  seen.add(value);
  let length = 0;
  const parts: Iterable<unknown> =
    Symbol.iterator in value ? (value as Iterable<unknown>) : Object.entries(value).flat();
  for (const part of parts) length += textLength(part, seen);
  return length;
}
