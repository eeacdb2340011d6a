const REDRAW_MS = 100;

/** A status line on standard error, if that is a terminal. */
export class Progress {
  #drawnAt = -Infinity;

  show(status: string): void {
    if (!process.stderr.isTTY || performance.now() - this.#drawnAt < REDRAW_MS) return;
    this.#drawnAt = performance.now();
    process.stderr.write(`\r${status}\x1b[K`);
  }

  /** The next status shows at once. */
  clear(): void {
    if (this.#drawnAt !== -Infinity) process.stderr.write('\r\x1b[K');
    this.#drawnAt = -Infinity;
  }
}
