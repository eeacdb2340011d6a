/** Of the values as JSON. A count of values would not do, since whoever sends one chooses its size. */
const MAX_CHARACTERS = 256 * 1024;

/** Makes equal values share one copy. Replicas are listed side by side, so a small table catches most of them. */
export function interner<T>(): (value: T) => T {
  const seen = new Map<string, T>();
  let characters = 0;
  return (value) => {
    const key = JSON.stringify(value);
    const known = seen.get(key);
    if (known !== undefined) return known;
    if (key.length > MAX_CHARACTERS) return value;
    if (characters + key.length > MAX_CHARACTERS) {
      seen.clear();
      characters = 0;
    }
    characters += key.length;
    seen.set(key, value);
    return value;
  };
}
