/** A user's text in a message, cut to a little more than the longest valid name. */
export function quoted(text: string): string {
  return `"${text.slice(0, 300)}"`;
}
