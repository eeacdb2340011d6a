import type { Violation } from '../rules/rule.js';

/** Tells whether the replaced object, which had the violations `before`, already had one that was at least as bad. */
export function ratchetAgainst(before: readonly Violation[]): (violation: Violation) => boolean {
  const degrees = new Map<string, number>();
  for (const { key, severity, degree = 0, latent } of before) {
    if (latent) continue;
    for (const covered of new Set([severity, 'warning'])) {
      const entry = `${covered} ${key}`;
      degrees.set(entry, Math.max(degree, degrees.get(entry) ?? degree));
    }
  }
  return ({ key, severity, degree = 0 }) => degree <= (degrees.get(`${severity} ${key}`) ?? -Infinity);
}
