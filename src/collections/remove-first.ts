/**
 * For a list of what is under way. A Map or a Set whose entries come and go keeps them all alive until V8's next full
 * collection, since each of its outgrown tables points to the next.
 */
export function removeFirst<T>(items: T[], matches: (item: T) => boolean): T | undefined {
  const at = items.findIndex(matches);
  return at < 0 ? undefined : items.splice(at, 1)[0];
}
