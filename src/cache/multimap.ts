const NONE: readonly never[] = [];

/** Several values a key. Each list is replaced, never changed, so it has no spare capacity and is safe to hand out. */
export class MultiMap<V> {
  readonly #lists = new Map<string, readonly V[]>();

  get(key: string): readonly V[] {
    return this.#lists.get(key) ?? NONE;
  }

  add(key: string, value: V): void {
    this.#lists.set(key, this.get(key).concat([value]));
  }

  addFirst(key: string, value: V): void {
    this.#lists.set(key, [value].concat(this.get(key)));
  }

  remove(key: string, value: V): void {
    const list = this.get(key);
    const at = list.indexOf(value);
    if (at < 0) return;
    if (list.length === 1) this.#lists.delete(key);
    else this.#lists.set(key, list.toSpliced(at, 1));
  }
}
