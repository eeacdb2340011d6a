import type { IncomingMessage, ServerResponse } from 'node:http';
import { BadRequest } from './review.js';

const MIB = 1024 * 1024;
/** A review holds up to two objects, and the API server takes up to 3 MiB for each. */
const MAX_BODY_BYTES = 7 * MIB;

// Large bodies share a budget, so that many at once cannot exhaust memory. Ordinary ones never compete for it.
const LARGE_BODY_BYTES = MIB / 4;
const LARGE_BODIES_BUDGET = 6 * MAX_BODY_BYTES;
const LARGE_BODY_TIMEOUT_MS = 15_000;

type Done = (body: string | BadRequest) => void;

/** Reads request bodies within limits. It is on every review's path, and express.raw does much that isn't needed. */
export class BodyReader {
  #largeBytes = 0;

  /** Calls back once, unless the caller hangs up first. */
  read(request: IncomingMessage, response: ServerResponse, done: Done): void {
    const declared = Number(request.headers['content-length'] ?? 0);
    if (declared > MAX_BODY_BYTES) return done(tooLarge());

    const chunks: Buffer[] = [];
    let size = 0;
    let budgeted = false;
    const finish = () => done((chunks.length === 1 && chunks[0] ? chunks[0] : Buffer.concat(chunks)).toString());
    // The rest is read and dropped: a client that is still sending would see a reset, and not the answer.
    const refuse = (error: BadRequest) => {
      request.off('data', collect).off('end', finish);
      chunks.length = 0;
      done(error);
    };
    const collect = (chunk: Buffer) => {
      chunks.push(chunk);
      size += chunk.length;
      if (size > MAX_BODY_BYTES) refuse(tooLarge());
      else if (size > LARGE_BODY_BYTES && !budgeted) {
        budgeted = this.#budget(declared || MAX_BODY_BYTES, response);
        if (!budgeted) refuse(new BadRequest(429, 'too many large reviews are under way; try again'));
      }
    };
    request.on('data', collect).on('end', finish);
  }

  #budget(bytes: number, response: ServerResponse): boolean {
    if (this.#largeBytes + bytes > LARGE_BODIES_BUDGET) {
      // The API server's client retries on this header.
      response.setHeader('Retry-After', '1');
      return false;
    }
    this.#largeBytes += bytes;
    const timer = setTimeout(() => response.destroy(), LARGE_BODY_TIMEOUT_MS);
    response.once('close', () => {
      clearTimeout(timer);
      this.#largeBytes -= bytes;
    });
    return true;
  }
}

function tooLarge(): BadRequest {
  return new BadRequest(413, `the body is larger than ${MAX_BODY_BYTES / MIB} MiB`);
}
