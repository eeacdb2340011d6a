import type { Store } from '../cache/store.js';
import { inNamespace, withoutIdentity } from '../engine/apply.js';
import { resourcesOf, resourcesOfKind } from '../engine/catalog.js';
import type { Applied, DryRun } from '../engine/dry-run.js';
import { isDenial, mergeSkipped, type Skipped } from '../engine/finding.js';
import { ManifestError } from '../manifest/error.js';
import type { Manifest, ReadResult } from '../manifest/objects.js';
import type { Source } from '../manifest/source.js';
import type { KubeObject } from '../meta/object.js';
import { fields, parse, SchemaError, text } from '../meta/schema.js';
import type { Policy } from '../policy/policy.js';
import type { Report, ReportError } from '../report/report.js';
import { etcdClusters } from '../resources/etcd-operator/etcd-cluster.js';
import type { Resource } from '../resources/resource.js';
import { version } from './version.js';

/** What manifests are checked against. */
export interface Target {
  readonly store: Store;
  /** For objects that name none. */
  readonly namespace: string;
  /** Fetches what judging this object needs, of the resources that a cluster is not listed for. */
  readonly prepare?: (resource: Resource, manifest: KubeObject) => Promise<void>;
}

const withName = fields({ metadata: fields({ name: text, generateName: text }) });

/** Takes manifests through a dry run in order, and collects the report with its positions. */
export class Checker {
  readonly #judged: { readonly applied: Applied; readonly source: Source }[] = [];
  readonly #errors: ReportError[] = [];
  #objects = 0;

  constructor(
    private readonly dryRun: DryRun,
    private readonly target: Target,
    private readonly policy: Policy,
    /** Gets each object as it would be stored, with the rules that deny it. */
    private readonly onObject: (object: KubeObject, deniedBy: readonly string[]) => void,
  ) {}

  async run(results: AsyncIterable<ReadResult>): Promise<Report> {
    const last: Manifest[] = [];
    for await (const result of results) {
      if (result instanceof ManifestError)
        this.#errors.push({ file: result.file, ...result.position, message: result.reason });
      // The Secrets that it names may come after it.
      else if (resourcesOfKind(result.object).includes(etcdClusters)) last.push(result);
      else await this.#take(result);
    }
    for (const manifest of last) await this.#take(manifest);
    this.dryRun.conclude();

    const skipped = new Map<string, Skipped>();
    for (const { applied } of this.#judged) mergeSkipped(skipped, applied.skipped);
    return {
      command: 'check',
      version,
      objects: this.#objects,
      findings: this.#judged.flatMap(({ applied, source }) =>
        applied.findings.map((finding) => ({ ...finding, ...source.locate(finding.field, finding.fieldLine) })),
      ),
      mutations: this.#judged.flatMap(({ applied: { ref, mutations, notes }, source }) =>
        mutations.length + notes.length > 0 ? { ...ref, ...source.locate(), applied: mutations, notes } : [],
      ),
      skipped: [...skipped.values()],
      errors: this.#errors,
    };
  }

  async #take({ object: written, source }: Manifest): Promise<void> {
    this.#objects++;
    const [ofKind] = resourcesOfKind(written);
    const manifest = ofKind ? inNamespace(written, ofKind, this.target.namespace) : written;
    const [resource] = resourcesOf(manifest, this.policy);
    if (!resource) return this.onObject(written, []);
    try {
      const { metadata } = parse(manifest, withName);
      if (!metadata?.name && !metadata?.generateName) throw new SchemaError('metadata.name', 'is missing');
      await this.target.prepare?.(resource, manifest);
      const applied = this.dryRun.apply(resource, manifest);
      this.#judged.push({ applied, source });
      const deniedBy = new Set(applied.findings.filter(isDenial).map(({ rule }) => rule));
      this.onObject(withoutIdentity(applied.object), [...deniedBy]);
    } catch (error) {
      if (!(error instanceof SchemaError)) throw error;
      this.#errors.push({ ...source.locate(error.field), message: error.message });
      this.onObject(written, []);
    }
  }
}
