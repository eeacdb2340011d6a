import { resolve } from 'node:path';
import type { SourcePosition } from '../manifest/error.js';
import { Lines, type Piece } from '../manifest/piece.js';
import type { PlacedFinding, Report, ReportError, Suppressed, Unmatched } from '../report/report.js';

const MARKER = 'dnsguard:ignore';
const COMMENT = /(?<=^|\s)# *dnsguard: ?ignore\b[ \t]*([\w-]+(?:, *[\w-]+)*)?[ \t:-]*(.*)/gm;

/** One rule of one comment. It covers the document or List item that it stands in. */
interface IgnoreComment {
  readonly rule: string;
  readonly reason: string;
  readonly position: SourcePosition;
  readonly firstLine: number;
  readonly lastLine: number;
}

interface FileComments {
  /** By position and rule, since a file may be read twice. */
  readonly comments: Map<string, IgnoreComment>;
  /** For each rule, in the order of their lines. */
  readonly byRule: Map<string, IgnoreComment[]>;
  readonly errors: Map<number, ReportError>;
}

/** The comments `# dnsguard:ignore RULE[,RULE] REASON` of all that was read. */
export class IgnoreComments {
  readonly #files = new Map<string, FileComments>();
  readonly #unsettled = new Set<string>();

  constructor(private readonly ruleIds: readonly string[]) {}

  scan({ text, start }: Pick<Piece, 'text' | 'start'>): void {
    if (!text.includes('dnsguard:')) return;
    const lines = new Lines(start, text);
    const range = { firstLine: start.line, lastLine: lines.positionAt(text.length - 1).line };
    for (const { index, 1: names, 2: rest = '' } of text.matchAll(COMMENT)) {
      const { comments, byRule, errors } = this.#of(start.file);
      const position = { file: start.file, ...lines.positionAt(index) };
      const [rules, reason] = [names?.split(/, */) ?? [], rest.trim()];
      const fault = this.#faultOf(rules, reason);
      if (fault) errors.set(position.line, { ...position, message: fault });
      for (const rule of fault ? [] : rules) {
        if (comments.has(`${position.line} ${rule}`)) continue;
        const comment = { rule, reason, position, ...range };
        comments.set(`${position.line} ${rule}`, comment);
        if (!byRule.get(rule)?.push(comment)) byRule.set(rule, [comment]);
      }
    }
  }

  /** For a file that is not read as documents, such as a template. A comment covers all of it. */
  scanFile(file: string, text: string): void {
    this.scan({ text, start: { file, line: 1, column: 1 } });
  }

  /** For a file that turned out to be no manifest. */
  forget(file: string): void {
    this.#files.delete(resolve(file));
  }

  /** The report less the findings that comments cover. A comment without a rule or a reason is an error. */
  applyTo(report: Report): Report {
    const files = [...this.#files.values()];
    const unused = new Set(files.flatMap(({ comments }) => [...comments.values()]));
    const findings: PlacedFinding[] = [];
    const suppressed: Suppressed[] = [];
    for (const finding of report.findings) {
      const comments = this.#covering(finding);
      for (const comment of comments) unused.delete(comment);
      if (comments[0]) suppressed.push({ ...finding, by: 'comment', reason: comments[0].reason });
      else findings.push(finding);
    }

    // Where state or a value was missing, the finding may well come back with it.
    const skipped = new Set(report.skipped.map(({ id }) => id));
    const unmatched = [...unused]
      .filter(({ rule, position }) => !skipped.has(rule) && !this.#unsettled.has(resolve(position.file)))
      .map(({ rule, position }): Unmatched => {
        return { by: 'comment', rule, ...position, message: `the comment that ignores ${rule} matches no finding` };
      });
    const errors = files.flatMap((file) => [...file.errors.values()]);
    return { ...report, findings, suppressed, unmatched, errors: [...report.errors, ...errors] };
  }

  /** For a file with an object that could not be judged in full. */
  markUnsettled(file: string): void {
    this.#unsettled.add(resolve(file));
  }

  #covering({ rule, file, line }: PlacedFinding): IgnoreComment[] {
    const comments = (file === undefined ? undefined : this.#files.get(resolve(file))?.byRule.get(rule)) ?? [];
    if (line === undefined) return comments;
    return comments.filter(({ firstLine, lastLine }) => firstLine <= line && line <= lastLine);
  }

  #faultOf(rules: readonly string[], reason: string): string | undefined {
    const unknown = rules.find((rule) => !this.ruleIds.includes(rule));
    if (unknown !== undefined) return `${MARKER} names "${unknown}", which is not a rule`;
    return rules.length > 0 && reason ? undefined : `a rule and a reason are needed: # ${MARKER} RULE REASON`;
  }

  #of(file: string): FileComments {
    const known = this.#files.get(resolve(file)) ?? { comments: new Map(), byRule: new Map(), errors: new Map() };
    this.#files.set(resolve(file), known);
    return known;
  }
}
