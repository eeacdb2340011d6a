import type { Command } from 'commander';
import type { Report } from '../report/report.js';
import { warn } from '../telemetry/warn.js';

export interface BaselineOptions {
  readonly baseline?: string;
  readonly writeBaseline?: string;
}

export function addBaselineOptions(command: Command): Command {
  return command
    .option('--baseline <file>', 'suppress the findings that this file lists')
    .option('--write-baseline <file>', "accept today's findings, and list them in this file");
}

/** The report less what the baseline accepts. A baseline that is being written takes the place of the old one. */
export async function withBaseline(report: Report, options: BaselineOptions): Promise<Report> {
  if ((options.baseline ?? options.writeBaseline) === undefined) return report;
  const { applyBaseline, readBaseline, writeBaseline } = await import('../repository/baseline.js');
  if (options.writeBaseline !== undefined) {
    if (report.errors.length === 0 && report.objects > 0) {
      return applyBaseline(report, await writeBaseline(options.writeBaseline, report.findings));
    }
    warn(`${options.writeBaseline} was not written, since findings may be missing from this run`);
  }
  return options.baseline === undefined ? report : applyBaseline(report, await readBaseline(options.baseline));
}
