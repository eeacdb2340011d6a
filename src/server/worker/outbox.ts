import type { ChildProcess } from 'node:child_process';
import { START_BYTES } from '../../webhook/body.js';
import type { ToWorker } from './messages.js';

type Review = Extract<ToWorker, { type: 'review' }>;

/**
 * Messages on their way to the worker. It reads nothing while it is busy, so large reviews go one at a time. Otherwise
 * they would pile up in the channel, where they can't be taken back, and ahead of everyone else's.
 */
export class Outbox {
  readonly #waiting = new Map<number, Review>();
  #isSendingLarge = false;

  constructor(private readonly child: ChildProcess) {}

  send(message: ToWorker): void {
    if (message.type === 'cancel' && this.#waiting.delete(message.id)) return;
    if (message.type !== 'review' || message.job.body.length <= START_BYTES) return this.#write(message);
    this.#waiting.set(message.id, message);
    this.#sendLarge();
  }

  #sendLarge(): void {
    const waiting = [...this.#waiting.values()];
    const next = waiting.find(({ job }) => job.flow.isUrgent) ?? waiting[0];
    if (!next || this.#isSendingLarge) return;
    this.#waiting.delete(next.id);
    this.#isSendingLarge = true;
    this.#write(next, () => {
      this.#isSendingLarge = false;
      this.#sendLarge();
    });
  }

  // A worker that can't be written to has ended, and is replaced for that.
  #write(message: ToWorker, onWritten = (): void => undefined): void {
    this.child.send(message, onWritten);
  }
}
