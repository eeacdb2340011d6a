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

/**
 * Tells whether a violation is the price of a repair: a warning that bears on no other namespace, in an update that
 * takes away one of the rule's errors. An error often keeps lesser faults from showing.
 */
export function repairFrom(
  before: readonly Violation[],
  after: readonly Violation[],
  namespace: string,
): (violation: Violation) => boolean {
  if (before.length === 0) return () => false;
  const errorsOf = (all: readonly Violation[]): string[] =>
    all.flatMap(({ key, severity, errorIfFinal, latent }) =>
      !latent && (severity === 'error' || errorIfFinal) ? key : [],
    );
  const left = new Set(errorsOf(after));
  const isRepair = errorsOf(before).some((key) => !left.has(key));
  return ({ severity, other, conflictsWith }) =>
    isRepair && severity === 'warning' && [other, conflictsWith].every((one) => !one || one.namespace === namespace);
}
