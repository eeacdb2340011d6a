// A tenant chooses how long a value is. These keep that from multiplying the cost of the names that share it.
import { digestOf } from '../text/digest.js';
import { canonicalName } from './names.js';

/** In canonical form, and cut to a length that is still too long to be valid. */
export function boundedName(text: string): string {
  return canonicalName(text.slice(0, 300));
}

/** A value that is only ever compared. One that is longer than any valid one is kept as a digest. */
export function boundedKey(text: string): string {
  return text.length <= 253 ? text : digestOf(text);
}

/** What a value counts against a limit: one, and one more for every 256 characters. */
export function sizeOfText(text: string | null | undefined): number {
  return 1 + Math.floor((text?.length ?? 0) / 256);
}
