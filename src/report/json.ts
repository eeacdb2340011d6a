import { toJson } from '../text/escape.js';
import { countIncomplete, isFailing, type Report } from './report.js';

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
    skipped: report.skipped.map(({ reason, ...skip }) => (reason === 'omitted' ? skip : { ...skip, reason })),
    errors: report.errors,
    summary: {
      objects: report.objects,
      failing,
      other: report.findings.length - failing,
      complete: countIncomplete(report) + report.errors.length === 0,
    },
  });
}
