import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Readable } from 'node:stream';
import { finished } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import express from 'express';
import { BadRequest } from './review.js';

const MIB = 1024 * 1024;
/** A review holds up to two objects, and the API server takes up to 3 MiB for each. */
export const MAX_BODY_BYTES = 7 * MIB;
/** So much of every body is read at once. The rest stays with the caller until there is room for it. */
export const START_BYTES = 64 * 1024;

const DISCARD_MS = 25;

type Middleware = (request: IncomingMessage, response: ServerResponse, next: (error?: unknown) => void) => void;
type ParserError = Error & { readonly status: number; readonly type: string };

const readRaw: Middleware = express.raw({ limit: MAX_BODY_BYTES, type: () => true, inflate: false });

/** A request's body. Reading it fails with a BadRequest. */
export class Body {
  /** Its length or, if it doesn't say, the most that it may have. */
  readonly bytes: number;
  #whole: Promise<Buffer> | undefined;

  constructor(
    private readonly request: IncomingMessage & { body?: Buffer },
    private readonly response: ServerResponse,
  ) {
    this.bytes = Number(request.headers['content-length'] ?? MAX_BODY_BYTES);
    if (this.bytes > MAX_BODY_BYTES) throw tooLarge();
  }

  /** Its first bytes, which `whole` gives again. */
  start(): Promise<Buffer> {
    if (this.bytes <= START_BYTES) return this.whole();
    const { request } = this;
    return new Promise((resolve, reject) => {
      const peek = (): void => {
        const start = request.read(START_BYTES) as Buffer | null;
        if (!start && !request.complete) return;
        request.off('readable', peek).off('error', reject);
        if (start) request.unshift(start);
        resolve(start ?? Buffer.alloc(0));
      };
      request.on('readable', peek).on('error', reject);
    });
  }

  whole(): Promise<Buffer> {
    return (this.#whole ??= new Promise((resolve, reject) => {
      const chunks: Buffer[] = [];
      readRaw(this.request, this.response, (error) => {
        if (error) reject(refusalFor(error as ParserError));
        else resolve(this.request.body ?? Buffer.alloc(0));
        chunks.splice(0).forEach(free);
      });
      // Only a declared length bounds them. The parser reads any other body to its end, even past the limit.
      if (Number(this.request.headers['content-length']) > START_BYTES)
        this.request.on('data', (chunk: Buffer) => chunks.push(chunk));
    }));
  }

  /** Gives a large body's memory back. Nothing may read it afterwards. */
  release(): void {
    const { body } = this.request;
    if (body && body.length > START_BYTES) free(body);
  }

  /** Reads what is left of it, and keeps nothing that `whole` isn't waiting for. */
  drop(): Readable {
    if (!this.#whole) this.request.on('data', free);
    return this.request.resume();
  }
}

/** Reads and drops what is left of bodies that get their answer unread, so that their connections can be used again. */
export class Discarder {
  #last: Promise<unknown> = Promise.resolve();

  /**
   * One after another, since a hundred at once would hold up the event loop. A slow one is left to finish by itself.
   * It resolves within `mostMs` in any case: a new connection costs less than a late answer.
   */
  discard(body: Pick<Body, 'drop'>, mostMs: number): Promise<unknown> {
    this.#last = this.#last.then(() =>
      finished(body.drop(), { signal: AbortSignal.timeout(DISCARD_MS) }).catch(() => undefined),
    );
    return Promise.race([this.#last, sleep(Math.max(mostMs, 0), undefined, { ref: false })]);
  }
}

const { port1: nowhere } = new MessageChannel();
nowhere.close();

/**
 * Gives a buffer's memory back at once, by sending it through a closed port. Left to V8, a flood's bodies bring on one
 * full collection after another. A buffer that shares its memory with others is left alone.
 */
function free({ buffer, byteLength }: Buffer): void {
  if (buffer.byteLength === byteLength) nowhere.postMessage(undefined, [buffer as ArrayBuffer]);
}

function refusalFor({ status, type, message }: ParserError): BadRequest {
  return type === 'entity.too.large' ? tooLarge() : new BadRequest(status, message);
}

function tooLarge(): BadRequest {
  return new BadRequest(413, `the body is larger than ${MAX_BODY_BYTES / MIB} MiB`);
}
