import { formatRef } from '../meta/object.js';
import { escapeText } from '../text/escape.js';
import { counted } from '../text/phrases.js';
import { countIncomplete, describeSkip, formatPlace, isFailing, type PlacedFinding, type Report } from './report.js';

const COLOURS = { red: 31, green: 32, yellow: 33, bold: 1 };
type Paint = (colour: keyof typeof COLOURS, text: string) => string;

const VERDICTS = { deny: 'denied', warn: 'warning', audit: 'audited' };

/** Errors are not part of it: the command prints those to standard error. */
export function renderText(report: Report, coloured: boolean): string {
  const paint: Paint = (colour, text) => (coloured ? `\x1b[${COLOURS[colour]}m${text}\x1b[0m` : text);
  const sections = [
    ...(report.command === 'check' ? inFileOrder(report, paint) : byAddress(report, paint)),
    report.mutations.flatMap((entry) => {
      const what = entry.applied.length > 0 ? `mutated by ${entry.applied.join(', ')}` : 'not mutated';
      return [`${formatPlace(entry)}: ${formatRef(entry)}: ${what}`, ...entry.notes.map((note) => `  ${note}`)].map(
        escapeText,
      );
    }),
    skips(report, paint),
    [summary(report, paint)],
  ];
  return sections
    .filter((lines) => lines.length > 0)
    .map((lines) => `${lines.join('\n')}\n`)
    .join('\n');
}

function inFileOrder(report: Report, paint: Paint): string[][] {
  return report.findings.map((finding) => [
    `${escapeText(formatPlace(finding))}: ${label(report, finding, paint)}: ${escapeText(formatRef(finding))}`,
    `  ${escapeText(finding.message)}`,
  ]);
}

function byAddress(report: Report, paint: Paint): string[][] {
  const groups = new Map<string, string[]>();
  for (const finding of report.findings) {
    const heading = finding.address ?? formatRef(finding);
    if (!groups.has(heading)) groups.set(heading, [paint('bold', escapeText(heading))]);
    const place = finding.file === undefined ? '' : ` (${formatPlace(finding)})`;
    groups
      .get(heading)
      ?.push(
        `  ${label(report, finding, paint)} ${escapeText(`[${finding.rule}] ${formatRef(finding)}, ${finding.field}${place}`)}`,
        `    ${escapeText(finding.description)}`,
        `    Fix: ${escapeText(finding.fix)}`,
      );
  }
  return [...groups.values()];
}

function label(report: Report, finding: PlacedFinding, paint: Paint): string {
  return paint(
    isFailing(report, finding) ? 'red' : 'yellow',
    report.command === 'check' ? VERDICTS[finding.action] : finding.severity,
  );
}

function skips({ skipped, command }: Report, paint: Paint): string[] {
  if (skipped.length === 0) return [];
  const hint =
    command === 'check' ? 'give --cluster, or a fuller --state' : 'use the live cluster, or a fuller --state';
  return [paint('yellow', `Skipped for lack of state (${hint}):`), ...skipped.map((skip) => `  ${describeSkip(skip)}`)];
}

function summary(report: Report, paint: Paint): string {
  const { command, objects, findings, errors } = report;
  const incomplete = countIncomplete(report);
  const failing = findings.filter((finding) => isFailing(report, finding)).length;
  const counts = [
    counted(failing, command === 'check' ? 'denial' : 'error'),
    counted(findings.length - failing, 'warning'),
    ...(incomplete > 0 ? [`${counted(incomplete, 'check')} incomplete`] : []),
    ...(errors.length > 0 ? [`${counted(errors.length, command === 'check' ? 'input' : 'look-up')} failed`] : []),
  ];
  const colour = failing + errors.length > 0 ? 'red' : findings.length + incomplete > 0 ? 'yellow' : 'green';
  return paint(colour, `${counted(objects, 'object')}: ${counts.join(', ')}.`);
}
