import { TextDecoder } from 'node:util';
import { detectEncoding } from '../text/files.js';
import { ManifestError } from './error.js';
import { describeSize, LIMITS } from './limits.js';

export type Bytes = AsyncIterable<Uint8Array> | Iterable<Uint8Array>;

export function tooLarge(file: string): ManifestError {
  return new ManifestError(file, `larger than the limit of ${describeSize(LIMITS.inputBytes)} for one input`);
}

async function* decodeBytes(file: string, bytes: Bytes): AsyncGenerator<string> {
  let decoder: TextDecoder | undefined;
  let undecoded: Uint8Array = new Uint8Array();
  let size = 0;
  for await (const chunk of bytes) {
    size += chunk.length;
    if (size > LIMITS.inputBytes) throw tooLarge(file);
    undecoded = undecoded.length > 0 ? Buffer.concat([undecoded, chunk]) : chunk;
    if (size < 2) continue;
    decoder ??= new TextDecoder(detectEncoding(undecoded));
    yield decoder.decode(undecoded, { stream: true });
    undecoded = new Uint8Array();
  }
  yield (decoder ?? new TextDecoder()).decode(undecoded);
}

/** Yields the input as text without a byte-order mark, every line ending in `\n`. */
export async function* decodeText(file: string, bytes: Bytes): AsyncGenerator<string> {
  let afterCarriageReturn = false;
  for await (const text of decodeBytes(file, bytes)) {
    if (text === '') continue;
    if (text.includes('\0')) throw new ManifestError(file, 'not YAML or JSON text: it holds a NUL byte');
    const rest: string = afterCarriageReturn && text.startsWith('\n') ? text.slice(1) : text;
    afterCarriageReturn = rest.endsWith('\r');
    yield rest.replace(/\r\n?/g, '\n');
  }
}
