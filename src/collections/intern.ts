const CAPACITY = 4096;

/** Makes equal values share one copy. Replicas are listed side by side, so a small table catches most of them. */
export function interner<T>(): (value: T) => T {
  const seen = new Map<string, T>();
  return (value) => {
    const key = JSON.stringify(value);
    const known = seen.get(key);
    if (known !== undefined) return known;
    if (seen.size >= CAPACITY) seen.clear();
    seen.set(key, value);
    return value;
  };
}
