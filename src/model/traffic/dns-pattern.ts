// The patterns of Cilium's DNS proxy. They are matched label by label, since a regular expression made from a tenant's
// `*a*a*a…` would backtrack for ever.
import { matchesGlob } from '../../text/glob.js';

const ONLY_STARS = /^\*+$/;

/** Both are canonical. `*` stays within a label, but alone it matches every name; a leading `**.` is one or more labels. */
export function matchesDnsPattern(pattern: string, name: string): boolean {
  if (ONLY_STARS.test(pattern)) return true;
  const [globs, labels] = [pattern.split('.'), name.split('.')];
  const [first = ''] = globs;
  const extra = labels.length - globs.length;
  if (first.length > 1 && ONLY_STARS.test(first) ? extra < 0 : extra !== 0) return false;
  return globs.every((glob, index) => matchesGlob(glob, labels[extra + index] ?? ''));
}

/** A name that the pattern allows. */
export function exampleName(pattern: string): string {
  return pattern.replace(/\*+/g, 'name');
}
