import { setTimeout as sleep } from 'node:timers/promises';

export interface ReadLimits {
  /** Reads under way at once, over all keys. */
  readonly concurrent: number;
  /** Keys that may wait for their turn. More are refused. */
  readonly waiting: number;
  /** The least time from the start of one read of a key to the start of the next. */
  readonly spacingMs: number;
}

/**
 * Lets many callers share one read, yet never hands out a read that began before the caller asked: that one could
 * miss the very change which the caller is after. So a key has at most one read under way and one waiting.
 */
export class SharedReads<T> {
  readonly #waiting = new Map<string, Promise<T>>();
  /** Resolves when a key may be read again. */
  readonly #resting = new Map<string, Promise<unknown>>();
  readonly #queue: (() => void)[] = [];
  #running = 0;

  constructor(
    private readonly load: (key: string) => Promise<T>,
    private readonly limits: ReadLimits,
  ) {}

  read(key: string): Promise<T> {
    let read = this.#waiting.get(key);
    if (!read) {
      if (this.#waiting.size >= this.limits.waiting) return Promise.reject(new Error('too many reads are waiting'));
      read = this.#readInTurn(key);
      this.#waiting.set(key, read);
    }
    return read;
  }

  async #readInTurn(key: string): Promise<T> {
    await this.#resting.get(key);
    if (this.#running < this.limits.concurrent) this.#running++;
    else await new Promise<void>((resolve) => this.#queue.push(resolve));

    this.#waiting.delete(key);
    const read = this.load(key);
    const rested = Promise.allSettled([read, sleep(this.limits.spacingMs)]).then(() => this.#resting.delete(key));
    this.#resting.set(key, rested);
    try {
      return await read;
    } finally {
      // The slot passes straight to the next in line.
      const next = this.#queue.shift();
      if (next) next();
      else this.#running--;
    }
  }
}
