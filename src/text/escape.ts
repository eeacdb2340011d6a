// Terminal escapes, and the characters that reorder, hide or break a line of text.
const UNSAFE = /[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}]/gu;
const UNSAFE_IN_LINES = /[^\n\P{Cc}]|[\p{Cf}\p{Cs}\p{Zl}\p{Zp}]/gu;

const escapeUnits = (character: string): string =>
  character.replace(/[^]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);

/** Text from an object, as one line that a terminal prints and does not obey. */
export function escapeText(text: string): string {
  return text.replace(UNSAFE, escapeUnits);
}

/** The same for text whose line breaks are its own. */
export function escapeLines(text: string): string {
  return text.replace(UNSAFE_IN_LINES, escapeUnits);
}

/** JSON that is as safe to print, and parses back to the same value. */
export function toJson(value: object): string {
  return `${escapeLines(JSON.stringify(value, null, 2))}\n`;
}
