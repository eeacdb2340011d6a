import { namespaceFor } from '../policy/exemptions.js';
import { modeOf } from '../policy/modes.js';
import type { Policy } from '../policy/policy.js';
import { rules } from '../rules/index.js';
import type { Report } from './report.js';

/** Marks the rules that warned in strict mode, and could not have denied for lack of state. */
export function markSoftened(report: Report, policy: Policy): Report {
  const warned = new Set(
    report.findings
      .filter((one) => one.action === 'warn' && modeOf(policy, one.rule, namespaceFor(one)) === 'strict')
      .map(({ rule }) => rule),
  );
  // An address rule denies on whatever state there is.
  for (const { id, failClosed } of rules) if (failClosed) warned.delete(id);
  const skipped = report.skipped.map((skip) =>
    warned.has(skip.id) && !skip.beyondRuleset ? { ...skip, softened: true as const } : skip,
  );
  return { ...report, skipped };
}
