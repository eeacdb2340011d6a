import type { Severity, Violation } from '../rules/rule.js';

/** Tells whether the replaced object, which had the violations `before`, already had one that was at least as bad. */
export function ratchetAgainst(before: readonly Violation[]): (violation: Violation) => boolean {
  const degrees = { error: new Map<string, number>(), warning: new Map<string, number>() };
  for (const { key, severity, degree = 0, latent } of before) {
    if (!latent) degrees[severity].set(key, Math.max(degree, degrees[severity].get(key) ?? degree));
  }
  const had = (severity: Severity, { key, degree = 0 }: Violation): boolean =>
    degree <= (degrees[severity].get(key) ?? -Infinity);
  return (violation) => had('error', violation) || (violation.severity === 'warning' && had('warning', violation));
}
