import { createReadStream } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { messageOf } from './error.js';

/** What a ConfigMap or a Secret can hold. */
const MAX_BYTES = 1024 * 1024;

/** These files start with a byte-order mark or an ASCII character, so two bytes tell the encoding. */
export function detectEncoding([first, second]: Uint8Array): string {
  if ((first === 0xff && second === 0xfe) || (first !== 0 && second === 0)) return 'utf-16le';
  if ((first === 0xfe && second === 0xff) || (first === 0 && second !== 0)) return 'utf-16be';
  return 'utf-8';
}

/** Text without a byte-order mark, every line ending in `\n`. */
export function decodeWhole(bytes: Uint8Array): string {
  return new TextDecoder(detectEncoding(bytes)).decode(bytes).replace(/\r\n?/g, '\n');
}

/** Reads a file of up to 1 MiB. `what` names its purpose in errors. */
export async function readSmallFile(file: string, what: string): Promise<Buffer> {
  const bytes = await buffer(createReadStream(file, { end: MAX_BYTES })).catch((error: unknown) => {
    throw new Error(`${file}: cannot read the ${what}: ${messageOf(error)}`, { cause: error });
  });
  if (bytes.length > MAX_BYTES) throw new Error(`${file}: a ${what} may be at most 1 MiB`);
  return bytes;
}
