import type { ChildProcess } from 'node:child_process';
import { removeFirst } from '../../collections/remove-first.js';
import type { Piece, Review, ToWorker } from './messages.js';

/** Small reviews share a write until it has this much, and a larger one is sent in pieces of this size. */
const WRITE_BYTES = 64 * 1024;

/**
 * Messages on their way to the worker. It reads nothing while it is busy, so one write is under way at a time, and flows
 * take turns. Otherwise a flood would pile up in the channel, where it can't be taken back, ahead of everyone else.
 */
export class Outbox {
  /** By flow. */
  readonly #waiting = new Map<string, Review[]>();
  #isSending = false;

  constructor(private readonly child: Pick<ChildProcess, 'send'>) {}

  send(message: ToWorker): void {
    // The worker is told in any case, since it may have some pieces.
    if (message.type === 'cancel')
      for (const reviews of this.#waiting.values()) removeFirst(reviews, ({ id }) => id === message.id);
    if (message.type !== 'review') return this.#write([message]);
    const { name } = message.job.flow;
    if (!this.#waiting.get(name)?.push(message)) this.#waiting.set(name, [message]);
    if (!this.#isSending) setImmediate(() => this.#sendNext());
    this.#isSending = true;
  }

  /** For a worker that has ended. Its reviews are answered without it, and their bodies released. */
  clear(): void {
    this.#waiting.clear();
  }

  /** Each flow that is waiting gets at least one turn. */
  #sendNext(): void {
    const batch: (Review | Piece)[] = [];
    for (let bytes = 0; bytes < WRITE_BYTES && this.#waiting.size > 0;) {
      for (const [name, reviews] of this.#waiting) {
        const next = takeFrom(reviews);
        if (reviews.length === 0) this.#waiting.delete(name);
        if (!next) continue;
        batch.push(next);
        bytes += (next.type === 'piece' ? next.bytes : next.job.body).length;
      }
    }
    this.#isSending = batch.length > 0;
    if (this.#isSending) this.#write(batch, () => this.#sendNext());
  }

  // A worker that can't be written to has ended, and is replaced for that.
  #write(messages: readonly ToWorker[], onWritten = (): void => undefined): void {
    this.child.send(messages, onWritten);
  }
}

/** The first review or, while it is large, its first piece. */
function takeFrom(reviews: Review[]): Review | Piece | undefined {
  const [first] = reviews;
  if (!first || first.job.body.length <= WRITE_BYTES) return reviews.shift();
  const { id, job } = first;
  reviews[0] = { ...first, job: { ...job, body: job.body.subarray(WRITE_BYTES) } };
  return { type: 'piece', id, bytes: job.body.subarray(0, WRITE_BYTES) };
}
