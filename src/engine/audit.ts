import type { Change, Context } from '../model/context.js';
import { type AnyRecord, kinds } from '../resources/index.js';
import { rules as allRules } from '../rules/index.js';
import type { Rule } from '../rules/rule.js';
import { mergeSkipped, type Skipped } from './finding.js';
import { validate, type Validation } from './validate.js';

/** Judges one stored object as it stands, whoever wrote it. */
export function auditRecord(record: AnyRecord, context: Context, rules: readonly Rule[] = allRules): Validation {
  const change = { kind: record.kind, operation: 'AUDIT', record, previous: undefined, user: undefined } as Change;
  return validate(change, context, rules);
}

/** Judges everything in the view. */
export function audit(context: Context): Validation {
  const total: Validation = { findings: [], exempted: [], skipped: [], failures: [] };
  const skipped = new Map<string, Skipped>();
  for (const { kind } of Object.values(kinds)) {
    const rules = allRules.filter((rule) => rule.matches[kind]?.includes('AUDIT'));
    if (!context.view.knows(kind))
      mergeSkipped(
        skipped,
        rules.map(({ id }) => ({ id, missing: [kind] })),
      );
    for (const record of rules.length > 0 ? context.view.list(kind) : []) {
      const result = auditRecord(record, context, rules);
      for (const finding of result.findings) total.findings.push(finding);
      mergeSkipped(skipped, result.skipped);
      total.exempted.push(...result.exempted);
      total.failures.push(...result.failures);
    }
  }
  return { ...total, skipped: [...skipped.values()] };
}
