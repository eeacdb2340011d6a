/** Matches every name, as a Gateway's listener or a route does that has no hostname. */
export const ANY_HOST = '*';

/** A tenant chooses how many labels a name has, and each one costs a look-up. */
const MAX_LABELS_UNDER_WILDCARD = 8;

export function isWildcard(name: string): boolean {
  return name === ANY_HOST || name.startsWith('*.');
}

/** In DNS and in Gateway API, `*.example.com` covers `a.example.com` and `a.b.example.com`, but not `example.com`. */
export function covers(pattern: string, name: string): boolean {
  return pattern === name || (isWildcard(pattern) && name.endsWith(pattern.slice(1)));
}

/** The more specific of two hostnames, or undefined if neither covers the other. */
export function intersection(a: string, b: string): string | undefined {
  if (covers(a, b)) return b;
  return covers(b, a) ? a : undefined;
}

/** The other wildcards that cover a name, nearest first. */
export function wildcardsOver(name: string): string[] {
  const wildcards: string[] = [];
  let dot = name.indexOf('.', isWildcard(name) ? 2 : 0);
  while (dot >= 0 && wildcards.length < MAX_LABELS_UNDER_WILDCARD) {
    wildcards.push(`*${name.slice(dot)}`);
    dot = name.indexOf('.', dot + 1);
  }
  return wildcards;
}
