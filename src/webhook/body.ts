import type { IncomingMessage, ServerResponse } from 'node:http';
import express from 'express';
import { BadRequest } from './review.js';

const MIB = 1024 * 1024;
/** A review holds up to two objects, and the API server takes up to 3 MiB for each. */
const MAX_BODY_BYTES = 7 * MIB;

// Large bodies share a budget, so that many at once cannot exhaust memory. Ordinary ones never compete for it.
const LARGE_BODY_BYTES = MIB / 4;
const LARGE_BODIES_BUDGET = 4 * MAX_BODY_BYTES;
const LARGE_BODY_TIMEOUT_MS = 15_000;

type Middleware = (request: IncomingMessage, response: ServerResponse, next: (error?: unknown) => void) => void;
type BodyReader = (request: IncomingMessage & { body?: unknown }, response: ServerResponse) => Promise<unknown>;

/** `express.json`, within the budget. It rejects with a BadRequest. */
export function jsonBody(): BodyReader {
  const parse: Middleware = express.json({ limit: MAX_BODY_BYTES, type: () => true, inflate: false, strict: false });
  const budget = new Budget();

  return (request, response) =>
    new Promise((resolve, reject) => {
      const declared = Number(request.headers['content-length']);
      if (declared > MAX_BODY_BYTES) throw tooLarge();
      if (declared > LARGE_BODY_BYTES && !budget.take(declared, response)) throw tooMany(response);
      parse(request, response, (error) => (error ? reject(refusalFor(error as ParserError)) : resolve(request.body)));
      if (!Number.isNaN(declared)) return;
      onceLarge(request, () => {
        // Only closing the connection stops the parser from collecting the rest.
        if (!budget.take(MAX_BODY_BYTES, response)) reject(tooMany(response.setHeader('Connection', 'close')));
      });
    });
}

class Budget {
  #taken = 0;

  /** Holds the bytes until the response is over. False if they are not free. */
  take(bytes: number, response: ServerResponse): boolean {
    if (this.#taken + bytes > LARGE_BODIES_BUDGET) return false;
    this.#taken += bytes;
    const timer = setTimeout(() => response.destroy(), LARGE_BODY_TIMEOUT_MS);
    response.once('close', () => {
      clearTimeout(timer);
      this.#taken -= bytes;
    });
    return true;
  }
}

/** For a body that doesn't declare its length. */
function onceLarge(request: IncomingMessage, listener: () => void): void {
  let size = 0;
  request.on('data', function count(chunk: Buffer) {
    size += chunk.length;
    if (size <= LARGE_BODY_BYTES) return;
    request.off('data', count);
    listener();
  });
}

type ParserError = Error & { readonly status: number; readonly type: string };

function refusalFor({ status, type, message }: ParserError): BadRequest {
  if (type === 'entity.too.large') return tooLarge();
  return new BadRequest(status, type === 'entity.parse.failed' ? `the body is not JSON: ${message}` : message);
}

function tooLarge(): BadRequest {
  return new BadRequest(413, `the body is larger than ${MAX_BODY_BYTES / MIB} MiB`);
}

function tooMany(response: ServerResponse): BadRequest {
  // The API server's client retries on this header.
  response.setHeader('Retry-After', '1');
  return new BadRequest(429, 'too many large reviews are under way; try again');
}
