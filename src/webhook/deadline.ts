/** For all of a review's API calls together. Reservations are timed for this: see HOLD_SECONDS. */
const MAX_MS = 8000;
/** The rest of the API server's timeout is for the verdict, and for the answer's way back. */
const SHARE_OF_TIMEOUT = 0.7;

/** How long a review may wait for the API server. Most never ask it, and start no timer. */
export class Deadline {
  readonly #startedAt = performance.now();
  readonly #ms: number;
  #signal: AbortSignal | undefined;

  /** `timeoutMs` is how long the API server will wait for the answer, if it said. */
  constructor(timeoutMs = Infinity) {
    this.#ms = Math.min(MAX_MS, timeoutMs * SHARE_OF_TIMEOUT);
  }

  get signal(): AbortSignal {
    return (this.#signal ??= AbortSignal.timeout(this.#msLeft()));
  }

  get isHalfOver(): boolean {
    return this.#msLeft() < this.#ms / 2;
  }

  /** Stops waiting at the deadline, or sooner if told to. The work may be shared with others, and goes on. */
  race<T>(work: Promise<T>, mostMs = Infinity): Promise<T> {
    return new Promise((resolve, reject) => {
      const timer = setTimeout(
        () => reject(new Error(`no answer within ${this.#ms / 1000} s`)),
        Math.min(this.#msLeft(), mostMs),
      );
      void work.then(resolve, reject).finally(() => clearTimeout(timer));
    });
  }

  #msLeft(): number {
    return Math.max(Math.round(this.#startedAt + this.#ms - performance.now()), 0);
  }
}
