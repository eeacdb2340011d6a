// The patterns of Cilium's DNS proxy. They are matched label by label, since a regular expression made from a tenant's
// `*a*a*a…` would backtrack for ever.

const ONLY_STARS = /^\*+$/;

/** Both are canonical. `*` stays within a label, but alone it matches every name; a leading `**.` is one or more labels. */
export function matchesDnsPattern(pattern: string, name: string): boolean {
  if (ONLY_STARS.test(pattern)) return true;
  const [globs, labels] = [pattern.split('.'), name.split('.')];
  const [first = ''] = globs;
  const extra = labels.length - globs.length;
  if (first.length > 1 && ONLY_STARS.test(first) ? extra < 0 : extra !== 0) return false;
  return globs.every((glob, index) => matchesLabel(glob, labels[extra + index] ?? ''));
}

function matchesLabel(glob: string, label: string): boolean {
  const [head = '', ...middle] = glob.split(/\*+/);
  const tail = middle.pop();
  if (tail === undefined) return glob === label;
  if (!label.startsWith(head)) return false;
  let matched = head.length;
  for (const part of middle) {
    const start = label.indexOf(part, matched);
    if (start < 0) return false;
    matched = start + part.length;
  }
  return label.length - tail.length >= matched && label.endsWith(tail);
}

/** A name that the pattern allows. */
export function exampleName(pattern: string): string {
  return pattern.replace(/\*+/g, 'name');
}
