import type { ChildProcess } from 'node:child_process';
import type { ToWorker } from './messages.js';

type Review = Extract<ToWorker, { type: 'review' }>;

/**
 * Messages on their way to the worker. It reads nothing while it is busy, so reviews go one at a time, and their flows
 * take turns. Otherwise a flood would pile up in the channel, where it can't be taken back, ahead of everyone else.
 */
export class Outbox {
  /** By flow, the next one first, and then by id. */
  readonly #waiting = new Map<string, Map<number, Review>>();
  #isSending = false;

  constructor(private readonly child: Pick<ChildProcess, 'send'>) {}

  send(message: ToWorker): void {
    if (message.type === 'cancel' && [...this.#waiting.values()].some((reviews) => reviews.delete(message.id))) return;
    if (message.type !== 'review') return this.#write(message);
    const { name } = message.job.flow;
    this.#waiting.set(name, (this.#waiting.get(name) ?? new Map<number, Review>()).set(message.id, message));
    if (!this.#isSending) this.#sendNext();
  }

  #sendNext(): void {
    this.#isSending = false;
    for (const [name, reviews] of this.#waiting) {
      const [next] = reviews.values();
      this.#waiting.delete(name);
      if (!next) continue;
      reviews.delete(next.id);
      if (reviews.size > 0) this.#waiting.set(name, reviews);
      this.#isSending = true;
      return this.#write(next, () => this.#sendNext());
    }
  }

  // A worker that can't be written to has ended, and is replaced for that.
  #write(message: ToWorker, onWritten = (): void => undefined): void {
    this.child.send(message, onWritten);
  }
}
