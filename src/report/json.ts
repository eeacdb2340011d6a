import { toJson } from '../text/escape.js';
import { isFailing, type Report } from './report.js';

export function renderJson(report: Report): string {
  const failing = report.findings.filter((finding) => isFailing(report, finding)).length;
  return toJson({
    findings: report.findings.map(
      ({ rule, action, severity, kind, namespace, name, field, message, fix, address, other, file, line, column }) => ({
        ...{ rule, action, severity, kind, namespace, name, field, message, fix },
        ...{ address, other, file, line, column },
      }),
    ),
    mutations: report.mutations,
    skipped: report.skipped,
    errors: report.errors,
    summary: {
      objects: report.objects,
      failing,
      other: report.findings.length - failing,
      complete: report.skipped.length + report.errors.length === 0,
    },
  });
}
