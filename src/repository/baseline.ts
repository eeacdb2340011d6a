import { rename, rm, writeFile } from 'node:fs/promises';
import * as v from 'valibot';
import { groupBy } from '../collections/group-by.js';
import type { Finding } from '../engine/finding.js';
import { formatRef } from '../meta/object.js';
import type { PlacedFinding, Report, Suppressed } from '../report/report.js';
import { messageOf } from '../text/error.js';
import { toJson } from '../text/escape.js';
import { readTextFile } from './config-file.js';

/** Nothing in it changes when lines or files move, or when a message is reworded. */
const entrySchema = v.object({
  rule: v.string(),
  kind: v.string(),
  namespace: v.string(),
  name: v.string(),
  key: v.string(),
  severity: v.picklist(['error', 'warning']),
});

const schema = v.pipe(v.string(), v.parseJson(), v.object({ version: v.literal(1), findings: v.array(entrySchema) }));

type Entry = v.InferOutput<typeof entrySchema>;

/** Findings that a team has accepted for now. */
export interface Baseline {
  readonly file: string;
  readonly entries: readonly Entry[];
}

const identityOf = ({ rule, kind, namespace, name, key }: Entry): string =>
  JSON.stringify([namespace, kind, name, rule, key]);

export async function readBaseline(file: string): Promise<Baseline> {
  const result = v.safeParse(schema, await readTextFile(file));
  if (result.success) return { file, entries: result.output.findings };
  const field = v.getDotPath(result.issues[0]);
  const fault = field === null ? 'it is not valid JSON, or not an object' : `${field} is missing or wrong`;
  throw new Error(`${file}: not a baseline: ${fault}. Make one with --write-baseline.`);
}

/** The entries are sorted, so that the file changes only where the findings do. */
export async function writeBaseline(file: string, findings: readonly Finding[]): Promise<Baseline> {
  const entries = findings
    .map(({ rule, kind, namespace, name, key, severity }) => ({ rule, kind, namespace, name, key, severity }))
    .sort((a, b) => Number(identityOf(a) > identityOf(b)) - Number(identityOf(a) < identityOf(b)));
  const draft = `${file}.${process.pid}.tmp`;
  try {
    await writeFile(draft, toJson({ version: 1, findings: entries }));
    await rename(draft, file);
  } catch (error) {
    await rm(draft, { force: true });
    throw new Error(`${file}: cannot write the baseline: ${messageOf(error)}`, { cause: error });
  }
  return { file, entries };
}

/** Each entry suppresses one finding. An entry for a warning does not suppress the error that it has since become. */
export function applyBaseline(report: Report, { file, entries }: Baseline): Report {
  const unused = groupBy(entries, (entry) => `${entry.severity} ${identityOf(entry)}`);
  const take = (severity: Entry['severity'], finding: Finding): Entry | undefined =>
    unused.get(`${severity} ${identityOf(finding)}`)?.pop();

  const findings: PlacedFinding[] = [];
  const suppressed: Suppressed[] = [];
  for (const finding of report.findings) {
    if (take(finding.severity, finding) ?? take('error', finding)) suppressed.push({ ...finding, by: 'baseline' });
    else findings.push(finding);
  }
  const unmatched = [...unused.values()].flat().map((entry) => ({
    by: 'baseline' as const,
    rule: entry.rule,
    file,
    message: `the entry for ${entry.rule} on ${formatRef(entry)} matches no finding`,
  }));
  return {
    ...report,
    findings,
    suppressed: [...(report.suppressed ?? []), ...suppressed],
    unmatched: [...(report.unmatched ?? []), ...unmatched],
  };
}
