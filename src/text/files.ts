import { createReadStream } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { decodeBuffer } from 'encoding-sniffer';
import { messageOf } from './error.js';

/** What a ConfigMap or a Secret can hold. */
const MAX_BYTES = 1024 * 1024;

/** How messages name standard input. */
export const STANDARD_INPUT = '<stdin>';

/** UTF-8 unless a byte-order mark says otherwise, as in kubectl. */
export const ENCODING = { transportLayerEncodingLabel: 'utf-8' };

/** Text without a byte-order mark, every line ending in `\n`. */
export function decodeWhole(bytes: Buffer): string {
  return decodeBuffer(bytes, ENCODING).replace(/\r\n?/g, '\n');
}

/** Reads a file of up to 1 MiB, or standard input for `-`. `what` names its purpose in errors. */
export async function readSmallFile(file: string, what: string): Promise<Buffer> {
  const [name, fd] = file === '-' ? [STANDARD_INPUT, 0] : [file, undefined];
  const bytes = await buffer(createReadStream(file, { fd, end: MAX_BYTES })).catch((error: unknown) => {
    throw new Error(`${name}: cannot read the ${what}: ${messageOf(error)}`, { cause: error });
  });
  if (bytes.length > MAX_BYTES) throw new Error(`${name}: a ${what} may be at most 1 MiB`);
  return bytes;
}
