import { resources } from '../engine/catalog.js';
import { apiVersionOf } from '../resources/resource.js';
import { describeSkip, formatPlace, isFailing, noticesOf, type Report } from './report.js';

type Status = 'pass' | 'fail' | 'warn' | 'error' | 'skip';
type Result = Readonly<Record<string, unknown>> & { readonly result: Status };

const SOURCE = 'dnsguard';

function typeOf(id: string): { apiVersion?: string; kind: string } {
  const resource = resources.find((one) => one.id === id);
  return resource ? { apiVersion: apiVersionOf(resource), kind: resource.kind } : { kind: id };
}

/** openreports.io objects: a Report for each namespace with findings, and a ClusterReport for the rest. */
export function openReportsOf(report: Report): object[] {
  const results = new Map<string, Result[]>();
  results.set('', [
    ...report.skipped.map((skip): Result => ({ policy: skip.id, result: 'skip', message: describeSkip(skip) })),
    ...noticesOf(report).map((message): Result => ({ policy: SOURCE, result: 'skip', message })),
    ...report.errors.map((error): Result => ({
      policy: SOURCE,
      result: 'error',
      message: [formatPlace(error), error.message].filter(Boolean).join(': '),
    })),
  ]);
  for (const finding of report.findings) {
    const { rule, kind, namespace, name, field, address, message } = finding;
    if (!results.has(namespace)) results.set(namespace, []);
    results.get(namespace)?.push({
      policy: rule,
      rule,
      result: isFailing(report, finding) ? 'fail' : 'warn',
      severity: finding.severity === 'error' ? 'high' : 'low',
      message,
      resources: [{ ...typeOf(kind), ...(namespace && { namespace }), name }],
      properties: { field, ...(address && { address }) },
    });
  }
  return [...results].map(([namespace, list]) => {
    const summary = { pass: 0, fail: 0, warn: 0, error: 0, skip: 0 };
    for (const { result } of list) summary[result]++;
    return {
      apiVersion: 'openreports.io/v1alpha1',
      kind: namespace === '' ? 'ClusterReport' : 'Report',
      metadata: { name: SOURCE, ...(namespace && { namespace }), labels: { 'app.kubernetes.io/managed-by': SOURCE } },
      source: SOURCE,
      summary,
      results: list.map((result) => ({ source: SOURCE, ...result })),
    };
  });
}
