import { matchesGlob } from '../text/glob.js';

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
  return patterns === undefined || patterns.some((pattern) => matchesGlob(pattern, text));
}

export function isInForce({ expires }: { readonly expires?: string }, now: number): boolean {
  return expires === undefined || now < Date.parse(expires) + DAY_MS;
}
