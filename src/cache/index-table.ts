import { isOlder, type ObjectRecord } from '../meta/object.js';

const NONE: readonly never[] = [];

/** One index: the records under each key, oldest first. */
export class IndexTable<R extends ObjectRecord> {
  /** Most keys have one record, which then needs no list. */
  readonly #entries = new Map<string, R | R[]>();
  /** For a list, its oldest record outside the namespace of its first. Worked out when asked for. */
  readonly #runnersUp = new WeakMap<readonly R[], R | undefined>();

  get(key: string): readonly R[] {
    const entry = this.#entries.get(key);
    return entry === undefined ? NONE : Array.isArray(entry) ? entry : [entry];
  }

  oldestOutside(key: string, namespace: string): R | undefined {
    const records = this.get(key);
    if (records[0]?.namespace !== namespace) return records[0];
    if (records.length === 1) return undefined;
    if (!this.#runnersUp.has(records)) {
      this.#runnersUp.set(
        records,
        records.find((one) => one.namespace !== namespace),
      );
    }
    return this.#runnersUp.get(records);
  }

  /** Adding a record twice under one key changes nothing. */
  add(key: string, record: R): void {
    const entry = this.#entries.get(key);
    if (entry === undefined || entry === record) return void this.#entries.set(key, record);
    if (!Array.isArray(entry))
      return void this.#entries.set(key, isOlder(entry, record) ? [entry, record] : [record, entry]);
    const at = positionOf(entry, record);
    if (entry[at] === record) return;
    entry.splice(at, 0, record);
    const isSettled = at > 0 && record.namespace === entry[0]?.namespace;
    if (!isSettled) this.#runnersUp.delete(entry);
  }

  remove(key: string, record: R): void {
    const entry = this.#entries.get(key);
    if (entry === record) return void this.#entries.delete(key);
    if (!Array.isArray(entry)) return;
    const at = positionOf(entry, record);
    if (entry[at] !== record) return;
    entry.splice(at, 1);
    if (entry.length === 0) this.#entries.delete(key);
    if (at === 0 || this.#runnersUp.get(entry) === record) this.#runnersUp.delete(entry);
  }
}

/** Where the record stands, or would stand, in a list that is sorted by age. */
function positionOf<R extends ObjectRecord>(records: readonly R[], record: R): number {
  let [low, high] = [0, records.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (isOlder(records[middle] ?? record, record)) low = middle + 1;
    else high = middle;
  }
  return low;
}
