const REDRAW_MS = 100;

/** A status line on standard error, if that is a terminal. */
export class Progress {
  #drawnAt = -Infinity;

  constructor(private readonly stream: Pick<NodeJS.WriteStream, 'isTTY' | 'write'> = process.stderr) {}

  show(status: string): void {
    if (!this.stream.isTTY || performance.now() - this.#drawnAt < REDRAW_MS) return;
    this.#drawnAt = performance.now();
    this.stream.write(`\r${status}\x1b[K`);
  }

  /** The next status shows at once. */
  clear(): void {
    if (this.#drawnAt !== -Infinity) this.stream.write('\r\x1b[K');
    this.#drawnAt = -Infinity;
  }
}
