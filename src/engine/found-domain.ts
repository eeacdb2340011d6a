// Rules read the cluster's domain from the policy. This puts the one that was found there.
import { keyOf } from '../meta/object.js';
import type { Context } from '../model/context.js';
import { domainOf, inDomain, isDomainInDoubt } from '../model/setup/domain.js';
import { type Finding, isDenial } from './finding.js';

/**
 * Runs `judge` in the domain that the cluster had `before`, so that no Corefile certifies itself. Where only the Corefile
 * gives that domain it may be a slip, so nothing is denied that would pass in the usual one.
 */
export function inFoundDomain<Result extends { readonly findings: Finding[] }>(
  before: Context,
  judge: (adapt: (context: Context) => Context) => Result,
): Result {
  const { domain } = domainOf(before);
  const result = judge((context) => inDomain(context, domain));
  const isGrave = (finding: Finding): boolean => isDenial(finding) || finding.severity === 'error';
  if (!isDomainInDoubt(before) || !result.findings.some(isGrave)) return result;

  // Keys may hold the domain.
  const identify = (finding: Finding): string =>
    `${finding.rule} ${keyOf(finding)} ${finding.field} ${finding.severity}`;
  const certain = new Set(
    judge((context) => context)
      .findings.filter(isGrave)
      .map(identify),
  );
  const findings = result.findings.map((finding): Finding =>
    !isGrave(finding) || certain.has(identify(finding))
      ? finding
      : { ...finding, action: isDenial(finding) ? 'warn' : finding.action, severity: 'warning', isNewError: false },
  );
  return { ...result, findings };
}
