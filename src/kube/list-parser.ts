import { StringDecoder } from 'node:string_decoder';
import {
  BACKSLASH,
  CLOSE_BRACE,
  CLOSE_BRACKET,
  COMMA,
  OPEN_BRACE,
  OPEN_BRACKET,
  QUOTE,
} from '../text/json-characters.js';

export interface List<T> {
  readonly metadata?: {
    readonly resourceVersion: string;
    readonly continue?: string;
    readonly remainingItemCount?: number;
  };
  readonly items: T[];
}

/** Inside the list's object, and inside `items`, which is its only array. */
const ITEMS_DEPTH = 2;

/** Offsets in a chunk. */
interface Cuts {
  /** Just after the `[` of `items`. */
  start?: number;
  /** The last comma between two items, or the `]` after them. */
  end?: number;
}

/**
 * Cuts a list between its items as it arrives, for JSON.parse to read a few at a time. A whole page can be larger than
 * a string may be, and even an ordinary one lives long enough to reach V8's old generation, which triples the work.
 */
export class ListParser<T> {
  readonly #decoder = new StringDecoder();
  /** The text up to the first item. */
  #head = '';
  #unparsed = '';
  #depth = 0;
  #inItems = false;
  #inString = false;
  #escaped = false;

  /** The parts that this chunk completes. The first has no items, and the metadata if that comes before them. */
  *write(chunk: Buffer): Generator<List<T>, void> {
    const { start, end } = this.#scan(chunk);
    let from = 0;
    if (start !== undefined) {
      this.#head = this.#take(chunk.subarray(0, start));
      from = start;
      yield JSON.parse(`${this.#head}]}`) as List<T>;
    }
    if (end !== undefined) {
      const items = JSON.parse(`[${this.#take(chunk.subarray(from, end))}]`) as T[];
      from = this.#inItems ? end + 1 : end;
      yield { items };
    }
    this.#unparsed += this.#decoder.write(chunk.subarray(from));
  }

  /** The metadata. Throws if the list is not whole. */
  end(): List<T> {
    return { ...(JSON.parse(this.#head + this.#unparsed) as List<T>), items: [] };
  }

  #take(more: Buffer): string {
    const text = this.#unparsed + this.#decoder.write(more);
    this.#unparsed = '';
    return text;
  }

  #scan(chunk: Buffer): Cuts {
    const cuts: Cuts = {};
    const { length } = chunk;
    let depth = this.#depth;
    let index = this.#inString ? skipString(chunk, Number(this.#escaped)) : 0;
    while (index < length) {
      const byte = chunk[index++];
      if (byte === QUOTE) index = skipString(chunk, index);
      else if (byte === OPEN_BRACE || byte === OPEN_BRACKET) {
        if (++depth !== ITEMS_DEPTH || byte !== OPEN_BRACKET) continue;
        this.#inItems = true;
        cuts.start = index;
      } else if (byte === CLOSE_BRACE || byte === CLOSE_BRACKET) {
        if (depth-- !== ITEMS_DEPTH || !this.#inItems) continue;
        this.#inItems = false;
        cuts.end = index - 1;
      } else if (byte === COMMA && depth === ITEMS_DEPTH && this.#inItems) cuts.end = index - 1;
    }
    this.#depth = depth;
    this.#inString = index > length;
    this.#escaped = index > length + 1;
    return cuts;
  }
}

/** The offset after a string's closing quote. If the chunk ends first, the earliest that this offset can be. */
function skipString(chunk: Buffer, from: number): number {
  const { length } = chunk;
  let index = from;
  while (index < length) {
    const byte = chunk[index++];
    if (byte === QUOTE) return index;
    if (byte === BACKSLASH) index++;
  }
  return index + 1;
}
