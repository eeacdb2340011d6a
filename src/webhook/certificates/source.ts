import { X509Certificate } from 'node:crypto';
import { messageOf } from '../../text/error.js';

/** PEM, in the shape that `https.createServer` and `setSecureContext` take. */
export interface KeyPair {
  readonly key: string;
  readonly cert: string;
}

/** The part of a pino logger that the sources use. */
export interface Log {
  info(fields: object, message: string): void;
  warn(fields: object, message: string): void;
}

/** The pair being served, and who wants to know when it changes. */
export class ServedCertificate {
  readonly #listeners: ((pair: KeyPair) => void)[] = [];
  #pair: KeyPair;
  #timer: NodeJS.Timeout | undefined;
  #stopped = false;

  constructor({ key, cert }: KeyPair) {
    this.#pair = { key, cert };
  }

  current(): KeyPair {
    return this.#pair;
  }

  onChange(listener: (pair: KeyPair) => void): void {
    this.#listeners.push(listener);
  }

  expiresAt(): Date {
    return new Date(new X509Certificate(this.#pair.cert).validTo);
  }

  stop(): void {
    this.#stopped = true;
    clearTimeout(this.#timer);
  }

  /** Asks `next` for the pair to serve, again and again until stopped. If it throws, the last good pair stays. */
  follow(next: () => Promise<KeyPair>, intervalMs: number, log: Log): this {
    let lastProblem: string | undefined;
    const refresh = async (): Promise<void> => {
      try {
        this.#serve(await next(), log);
        lastProblem = undefined;
      } catch (error) {
        const problem = messageOf(error);
        if (problem !== lastProblem && !this.#stopped) log.warn({ error: problem }, 'cannot refresh the certificate');
        lastProblem = problem;
      }
      schedule();
    };
    const schedule = (): void => {
      if (!this.#stopped) this.#timer = setTimeout(() => void refresh(), intervalMs).unref();
    };
    schedule();
    return this;
  }

  #serve({ key, cert }: KeyPair, log: Log): void {
    if (cert === this.#pair.cert && key === this.#pair.key) return;
    this.#pair = { key, cert };
    for (const listener of this.#listeners) listener(this.#pair);
    log.info({ expires: this.expiresAt() }, 'serving a new certificate');
  }
}
