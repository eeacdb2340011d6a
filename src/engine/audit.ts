import type { ObjectRecord } from '../meta/object.js';
import type { Context } from '../model/context.js';
import { rulesetFor } from '../policy/modes.js';
import type { Resource } from '../resources/resource.js';
import { activeRules, wholeCatalog } from './catalog.js';
import { mergeSkipped, type Skipped } from './finding.js';
import { shortfallOf } from './unknown-inputs.js';
import { emptyValidation, validate, type Validation } from './validate.js';

/** Judges one stored object as it stands, whoever wrote it. */
export function auditRecord(
  resource: Resource,
  record: ObjectRecord,
  context: Context,
  catalog = wholeCatalog,
): Validation {
  const change = {
    kind: record.kind,
    resource,
    operation: 'AUDIT',
    record,
    previous: undefined,
    user: undefined,
  } as const;
  return validate([change], context, { catalog });
}

/** Judges everything in the cache, or in one namespace. */
export function audit(context: Context, namespace?: string): Validation {
  const { cache, policy } = context;
  const total = emptyValidation();
  const skipped = new Map<string, Skipped>();
  for (const rule of activeRules(policy).filter(({ operations }) => operations.includes('AUDIT'))) {
    const subjects = rule.subjects.filter(({ checkOnly }) => !checkOnly);
    const unseen = shortfallOf(rule, subjects, cache, rulesetFor(policy, rule)).skipped;
    if (unseen) mergeSkipped(skipped, [unseen]);
  }
  for (const resource of wholeCatalog.audited) {
    for (const record of cache.list(resource, namespace)) {
      const result = auditRecord(resource, record, context);
      for (const finding of result.findings) total.findings.push(finding);
      mergeSkipped(skipped, result.skipped);
      total.exempted.push(...result.exempted);
      total.failures.push(...result.failures);
    }
  }
  return { ...total, skipped: [...skipped.values()] };
}
