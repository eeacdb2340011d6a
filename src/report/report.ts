import type { Finding, Skipped } from '../engine/finding.js';
import type { ObjectRef } from '../meta/object.js';

export interface Place {
  readonly file: string;
  readonly line: number;
  readonly column: number;
}

/** The place is missing for an object of a live cluster. */
export type PlacedFinding = Finding & Partial<Place>;

/** An object that mutations changed, or had something to say about. */
export interface MutationEntry extends ObjectRef, Place {
  readonly applied: readonly string[];
  readonly notes: readonly string[];
}

/** Something that kept the command from its whole job. */
export interface ReportError extends Partial<Place> {
  readonly message: string;
}

/** All that `check` or `audit` found. Every format is made from this. */
export interface Report {
  readonly command: 'check' | 'audit';
  readonly version: string;
  readonly objects: number;
  readonly findings: readonly PlacedFinding[];
  readonly mutations: readonly MutationEntry[];
  readonly skipped: readonly Skipped[];
  readonly errors: readonly ReportError[];
}

/** What makes the command fail: a denial for `check`, and for `audit` an error in whichever mode. */
export function isFailing({ command }: Report, { action, severity }: Finding): boolean {
  return command === 'check' ? action === 'deny' : severity === 'error';
}

export function exitStatusOf(report: Report): number {
  if (report.errors.length > 0) return 2;
  return report.findings.some((finding) => isFailing(report, finding)) ? 1 : 0;
}

export function formatPlace({ file, line, column }: Partial<Place>): string {
  return [file, line, column].filter((part) => part !== undefined).join(':');
}

/** A rule that only a later ruleset needs more for doesn't count. */
export function countIncomplete({ skipped }: Report): number {
  return skipped.filter(({ beyondRuleset }) => !beyondRuleset).length;
}

export function describeSkip({ id, missing, reason, beyondRuleset }: Skipped): string {
  const objects = `the cluster's ${missing.join(', ')} objects`;
  const what = reason === 'omitted' ? `${id} ran without ${objects}` : `${id} was skipped: it may not read ${objects}`;
  return beyondRuleset ? `${what}, which only a later ruleset needs` : what;
}
