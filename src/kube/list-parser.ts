export interface List<T> {
  readonly metadata?: { readonly resourceVersion: string; readonly continue?: string };
  readonly items: T[] | null;
}

const ITEMS = '"items":[';
/** How the API server ends one item of a built-in kind and starts the next. A quote inside a string is escaped. */
const BETWEEN_ITEMS = '},{"metadata":{';

/**
 * Parses a list piece by piece as it arrives. A page parsed whole lives long enough to reach V8's old generation, which
 * doubles the server's memory, and holds up reviews meanwhile. Text that isn't laid out as expected is parsed at the end.
 */
export class ListParser<T> {
  #head: string | undefined;
  #rest = '';
  #splits = true;

  /** What is complete so far, if anything. The first part has the metadata, if that comes before the items. */
  write(chunk: string): List<T> | undefined {
    const before = this.#rest.length;
    this.#rest += chunk;
    if (!this.#splits) return undefined;
    if (this.#head === undefined) {
      const end = this.#rest.indexOf(ITEMS) + ITEMS.length;
      this.#splits = end >= ITEMS.length;
      const head = this.#splits ? this.#attempt(`${this.#rest.slice(0, end)}]}`) : undefined;
      if (head) [this.#head, this.#rest] = [this.#rest.slice(0, end), this.#rest.slice(end)];
      return head;
    }
    const boundary = chunk.lastIndexOf(BETWEEN_ITEMS);
    if (boundary < 0) return undefined;
    // If the text up to there parses, the boundary was one between items and not inside one.
    const part = this.#attempt(`{${ITEMS}${this.#rest.slice(0, before + boundary + 1)}]}`);
    if (part) this.#rest = chunk.slice(boundary + 2);
    return part;
  }

  /** The remaining items, with the metadata. */
  end(): List<T> {
    return JSON.parse((this.#head ?? '') + this.#rest) as List<T>;
  }

  #attempt(text: string): List<T> | undefined {
    try {
      return JSON.parse(text) as List<T>;
    } catch {
      this.#splits = false;
      return undefined;
    }
  }
}
