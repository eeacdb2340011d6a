import { resourcesOfKind } from '../engine/catalog.js';
import { type Finding, isDenial, mergeSkipped, type Skipped } from '../engine/finding.js';
import { ManifestError } from '../manifest/error.js';
import { formatField } from '../meta/field-path.js';
import { keyOf, type KubeObject, type ObjectRef } from '../meta/object.js';
import { SchemaError } from '../meta/schema.js';
import {
  gapsOf,
  type MutationEntry,
  type PlacedFinding,
  type Report,
  type ReportError,
  type UnknownField,
} from '../report/report.js';
import type { Batch, Input, Inputs } from '../repository/input.js';
import { etcdClusters } from '../resources/etcd-operator/etcd-cluster.js';
import { BatchRun, type Judged, type RunOptions } from './batch-run.js';
import type { CheckInputs } from './inputs.js';

export interface CheckerOptions extends RunOptions {
  /** dnsguard's own, for the report. */
  readonly version: string;
  readonly prune: boolean;
  /** Gets each object as it would be stored, with the rules that deny it. */
  readonly onObject?: ((object: KubeObject, deniedBy: readonly string[]) => void) | undefined;
}

/** Takes each batch of manifests through a dry run of its own, and collects the report with its positions. */
export class Checker {
  readonly #findings: PlacedFinding[] = [];
  readonly #mutations: MutationEntry[] = [];
  readonly #unknown: UnknownField[] = [];
  readonly #errors: ReportError[] = [];
  readonly #pruned: ObjectRef[] = [];
  readonly #skipped = new Map<string, Skipped>();
  /** The root that first gave each entry. Roots share their bases, and what is wrong there is said once. */
  readonly #firstRoot = new Map<string, string | undefined>();
  /** With `prune`, every object. */
  readonly #all: Input[] = [];
  #objects = 0;

  constructor(private readonly options: CheckerOptions) {}

  async run({ batches, comments, repository }: CheckInputs): Promise<Report> {
    for await (const batch of batches) {
      for (const { source } of await this.#judge(batch)) comments.markUnsettled(source.locate().file);
    }
    const report: Report = {
      command: 'check',
      version: this.options.version,
      objects: this.#objects,
      findings: this.#findings,
      mutations: this.#mutations,
      skipped: [],
      errors: this.#errors,
      unknown: this.#unknown,
      roots: repository.roots,
      passedOver: repository.passedOver,
      pruned: this.#pruned,
    };
    if (this.options.prune) await this.#prune(report);
    return comments.applyTo({ ...report, skipped: [...this.#skipped.values()] });
  }

  /** Returns the objects that could not be judged in full. */
  async #judge({ root, inputs }: Batch): Promise<Input[]> {
    const run = new BatchRun(this.options);
    const results: [Input, Judged][] = [];
    for await (const input of this.#objectsOf(inputs)) {
      const judged = await this.#apply(run, input, root);
      if (judged) results.push([input, judged]);
      if (this.options.prune && !input.isBareCorefile) this.#all.push(input);
      if (input.repeated) continue;
      this.#objects++;
      const deniedBy = new Set(judged?.applied.findings.filter(isDenial).map(({ rule }) => rule));
      this.options.onObject?.(judged?.printed ?? input.object, [...deniedBy]);
    }
    run.finish();
    for (const [input, judged] of results) this.#collect(input, judged, root);
    return results.flatMap(([input, { placeholders }]) =>
      placeholders.length > 0 || input.kustomized?.patched || input.kustomized?.renamed ? input : [],
    );
  }

  async *#objectsOf(inputs: Inputs): AsyncGenerator<Input> {
    const last: Input[] = [];
    for await (const input of inputs) {
      if (input instanceof ManifestError)
        this.#errors.push({ file: input.file, ...input.position, message: input.reason });
      // The Secrets that it names may come after it.
      else if (resourcesOfKind(input.object).includes(etcdClusters)) last.push(input);
      else yield input;
    }
    yield* last;
  }

  async #apply(run: BatchRun, input: Input, root: string | undefined): Promise<Judged | undefined> {
    try {
      return await run.apply(input);
    } catch (error) {
      if (!(error instanceof SchemaError)) throw error;
      // A patch may well mend it.
      if (input.kustomized?.patched) return undefined;
      const entry = { ...input.source.locate(error.field), message: error.message };
      if (this.#isNew(entry, root)) this.#errors.push(entry);
      return undefined;
    }
  }

  #collect({ source }: Input, { applied, placeholders }: Judged, root: string | undefined): void {
    const { ref, findings, mutations, notes, skipped } = applied;
    mergeSkipped(this.#skipped, skipped);
    for (const finding of findings) {
      const place = source.locate(finding.path, finding.fieldLine);
      if (this.#isNew([place, finding.action, finding.message], root))
        this.#findings.push({ ...finding, ...place, root });
    }
    if (mutations.length + notes.length > 0) {
      const entry = { ...ref, ...source.locate(), applied: mutations, notes };
      if (this.#isNew(entry, root)) this.#mutations.push(entry);
    }
    for (const { path, variable } of placeholders) {
      const field = formatField(path);
      const reason = variable === undefined ? 'a template fills it in' : `\${${variable}} has no value`;
      const entry = { ...ref, field, reason, ...source.locate(path) };
      if (this.#isNew(entry, root)) this.#unknown.push(entry);
    }
  }

  #isNew(entry: object, root: string | undefined): boolean {
    const key = JSON.stringify(entry);
    if (!this.#firstRoot.has(key)) this.#firstRoot.set(key, root);
    return this.#firstRoot.get(key) === root;
  }

  /** An object may have moved from one root to another, so the deletions follow all roots together. */
  async #prune(report: Report): Promise<void> {
    const unnamed = this.#unknown.filter(({ field }) => /^metadata\.name(space)?$/.test(field));
    const gaps = [
      ...gapsOf({ ...report, unknown: unnamed }),
      ...(this.#errors.length > 0 ? ['some input failed'] : []),
    ];
    if (gaps.length > 0) {
      this.#errors.push({ message: `--prune can't tell what the input lacks: ${gaps.join(', ')}` });
      return;
    }
    const run = new BatchRun(this.options);
    const writes: (Judged | undefined)[] = [];
    for (const input of this.#all) writes.push(await run.apply(input));
    const deletions = run.prune();
    run.finish();
    // What a write does to an object that is pruned is no harm.
    const idOf = (finding: Finding): string => `${finding.rule} ${keyOf(finding)} ${finding.key}`;
    const left = new Set(writes.flatMap((one) => one?.applied.findings.map(idOf) ?? []));
    const kept = this.#findings.splice(0).filter((one) => !one.isIndirect || left.has(idOf(one)));
    for (const finding of kept) this.#findings.push(finding);
    for (const { ref, findings, skipped } of deletions) {
      this.#pruned.push(ref);
      for (const finding of findings) this.#findings.push(finding);
      mergeSkipped(this.#skipped, skipped);
    }
  }
}
