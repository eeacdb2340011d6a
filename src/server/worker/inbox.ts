import type { Job } from '../../webhook/part.js';
import type { Piece, Review } from './messages.js';

/** Puts together again the bodies that the outbox sends in pieces. */
export class Inbox {
  readonly #pieces = new Map<number, Uint8Array[]>();

  add({ id, bytes }: Piece): void {
    if (!this.#pieces.get(id)?.push(bytes)) this.#pieces.set(id, [bytes]);
  }

  complete({ id, job }: Review): Job {
    const pieces = this.#pieces.get(id);
    this.drop(id);
    return pieces ? { ...job, body: Buffer.concat([...pieces, job.body]) } : job;
  }

  drop(id: number): void {
    this.#pieces.delete(id);
  }
}
