const DAY_MS = 24 * 60 * 60 * 1000;

/** The writer of an object, as the API server authenticated it. */
export interface User {
  readonly username: string;
  readonly groups: readonly string[];
  /** Only for asking the API server what the writer may read. Some authorizers go by these. */
  readonly uid?: string | undefined;
  readonly extra?: Readonly<Record<string, unknown>> | undefined;
}

/** In a pattern, `*` stands for any run of characters. A condition that the policy leaves out matches everything. */
export function matchesAny(patterns: readonly string[] | undefined, text: string): boolean {
  return patterns === undefined || patterns.some((pattern) => matches(pattern, text));
}

export function isInForce({ expires }: { readonly expires?: string }, now: number): boolean {
  return expires === undefined || now < Date.parse(expires) + DAY_MS;
}

// No regular expression: tenants choose the text, and this takes linear time on any of it.
function matches(pattern: string, text: string): boolean {
  if (!pattern.includes('*')) return pattern === text;
  const [first = '', ...middle] = pattern.split('*');
  const last = middle.pop() ?? '';
  if (!text.startsWith(first)) return false;
  let at = first.length;
  for (const part of middle) {
    at = text.indexOf(part, at);
    if (at < 0) return false;
    at += part.length;
  }
  return text.length - last.length >= at && text.endsWith(last);
}
