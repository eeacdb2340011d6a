/** The characters in all the strings that a value holds, at any depth. A large part that is shared counts once. */
export function textLength(value: unknown, seen = new Set<unknown>()): number {
  if (typeof value === 'string') return value.length;
  if (typeof value !== 'object' || value === null || seen.has(value)) return 0;
  let length = 0;
  if (Symbol.iterator in value) for (const part of value as Iterable<unknown>) length += textLength(part, seen);
  else for (const key in value) length += key.length + textLength((value as Record<string, unknown>)[key], seen);
  // Noting every small part would cost more than counting it again.
  if (length > 256) seen.add(value);
  return length;
}
