import { type AnyRecord, type Kind, kindOf } from '../resources/index.js';
import { type KubeObject, refOf } from '../meta/object.js';
import { conform, ShapeError } from '../meta/schema.js';
import type { ClusterStore } from '../cache/store.js';
import { inNamespace, withoutIdentity } from '../engine/apply.js';
import type { DryRun } from '../engine/dry-run.js';
import { mergeSkipped, type Skipped } from '../engine/finding.js';
import { ManifestError } from '../manifest/error.js';
import type { Manifest, ReadResult } from '../manifest/objects.js';
import type { MutationEntry, PlacedFinding, Report, ReportError } from '../report/report.js';
import { version } from './version.js';

/** What manifests are checked against. */
export interface Target {
  readonly store: ClusterStore;
  /** For objects that name none. */
  readonly namespace: string;
  /** Fetches what judging this object needs, of the kinds that a cluster is not listed for. */
  readonly prepare?: (kind: Kind, record: AnyRecord, manifest: KubeObject) => Promise<void>;
}

/** Takes manifests through a dry run in order, and collects the report with its positions. */
export class Checker {
  readonly #findings: PlacedFinding[] = [];
  readonly #mutations: MutationEntry[] = [];
  readonly #errors: ReportError[] = [];
  readonly #skipped = new Map<string, Skipped>();
  #objects = 0;

  constructor(
    private readonly dryRun: DryRun,
    private readonly target: Target,
    /** Gets each object as it would be stored, with the rules that deny it. */
    private readonly onObject: (object: KubeObject, deniedBy: readonly string[]) => void,
  ) {}

  async run(results: AsyncIterable<ReadResult>): Promise<Report> {
    const last: Manifest[] = [];
    for await (const result of results) {
      if (result instanceof ManifestError)
        this.#errors.push({ file: result.file, ...result.position, message: result.reason });
      // The Secrets that it names may come after it.
      else if (kindOf(result.object)?.kind === 'EtcdCluster') last.push(result);
      else await this.#take(result);
    }
    for (const manifest of last) await this.#take(manifest);
    return {
      command: 'check',
      version,
      objects: this.#objects,
      findings: this.#findings,
      mutations: this.#mutations,
      skipped: [...this.#skipped.values()],
      errors: this.#errors,
    };
  }

  async #take(manifest: Manifest): Promise<void> {
    this.#objects++;
    const kind = kindOf(manifest.object);
    try {
      if (kind) await this.#judge(kind, manifest);
      else this.onObject(manifest.object, []);
    } catch (error) {
      if (!(error instanceof ShapeError)) throw error;
      this.#errors.push({ ...manifest.source.locate(error.field), message: error.message });
      this.onObject(manifest.object, []);
    }
  }

  async #judge(kind: Kind, { object: written, source }: Manifest): Promise<void> {
    const manifest = inNamespace(written, kind, this.target.namespace);
    const { metadata } = conform(manifest, { metadata: { name: 'string', generateName: 'string' } });
    if (!metadata?.name && !metadata?.generateName) throw new ShapeError('metadata.name', 'is missing');
    await this.target.prepare?.(kind, kind.slim(manifest), manifest);

    const { record, object, findings, mutations, notes, skipped } = this.dryRun.apply(kind, manifest);
    for (const finding of findings) this.#findings.push({ ...finding, ...source.locate(finding.field) });
    if (mutations.length + notes.length > 0)
      this.#mutations.push({ ...refOf(record), ...source.locate(), applied: mutations, notes });
    mergeSkipped(this.#skipped, skipped);
    const denials = findings.filter(({ action }) => action === 'deny');
    this.onObject(withoutIdentity(object), [...new Set(denials.map(({ rule }) => rule))]);
  }
}
