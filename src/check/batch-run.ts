import type { Store } from '../cache/store.js';
import { inNamespace, withoutIdentity } from '../engine/apply.js';
import { resourcesOf, resourcesOfKind } from '../engine/catalog.js';
import { type Applied, DryRun } from '../engine/dry-run.js';
import { isDenial } from '../engine/finding.js';
import type { StoredObjects } from '../engine/stored-objects.js';
import { valueAt } from '../meta/field-path.js';
import { keyOf, type KubeObject, type ObjectRef } from '../meta/object.js';
import { fields, isMapping, parse, SchemaError, text } from '../meta/schema.js';
import type { User } from '../policy/matching.js';
import type { Policy } from '../policy/policy.js';
import type { Input } from '../repository/input.js';
import { findPlaceholders, type Placeholder } from '../repository/placeholders.js';
import { findPrunable, namespacesOf, qualifiedKind } from '../repository/prune.js';
import { Unknowns } from '../repository/unknowns.js';
import { isReadForNames, otherObjects, readOther } from '../resources/other-objects.js';
import type { Resource } from '../resources/resource.js';

/** What manifests are checked against. */
export interface Target {
  readonly store: Store;
  /** For objects that name none. */
  readonly namespace: string;
  /** Fetches what judging this object needs, of the resources that a cluster is not listed for. */
  readonly prepare?: (resource: Resource, manifest: KubeObject) => Promise<void>;
}

export interface RunOptions {
  readonly target: Target;
  readonly stored: StoredObjects;
  readonly policy: Policy;
  readonly user: User | undefined;
  readonly admitsAll?: true;
}

export interface Judged {
  readonly applied: Applied;
  readonly placeholders: readonly Placeholder[];
  /** The object to print: as it would be stored, where that loses nothing that was written. */
  readonly printed: KubeObject;
}

const withName = fields({ metadata: fields({ name: text, generateName: text }) });

/** One dry run, of objects that may still have variables or be waiting for kustomize. */
export class BatchRun {
  readonly #unknowns: Unknowns;
  readonly #dryRun: DryRun;
  /** Every object, whether or not a rule knows its kind. */
  readonly #refs: ObjectRef[] = [];
  readonly #others = new Set<string>();

  constructor(private readonly options: RunOptions) {
    const { target, stored, policy, user, admitsAll } = options;
    this.#unknowns = new Unknowns(policy);
    this.#dryRun = new DryRun(target.store, stored, {
      policy,
      user,
      admitsAll,
      holds: (finding) => this.#unknowns.holds(finding),
    });
  }

  /** Undefined for an object that no rule reads. Throws a SchemaError. */
  async apply({
    object: written,
    mayBeTemplate = false,
    isBareCorefile,
    kustomized,
  }: Input): Promise<Judged | undefined> {
    const { target, policy } = this.options;
    const [ofKind] = resourcesOfKind(written);
    const moved = ofKind?.namespaced && kustomized?.namespace ? withNamespace(written, kustomized.namespace) : written;
    const manifest = ofKind ? inNamespace(moved, ofKind, target.namespace) : written;
    const [namespace = '', name = ''] = ['namespace', 'name'].map((key) => metadataText(manifest, key));
    this.#refs.push({ kind: qualifiedKind(manifest), namespace, name });
    const other = isReadForNames(ofKind) ? undefined : readOther(manifest, kustomized?.namespace ?? target.namespace);
    if (other) this.#others.add(keyOf(other));
    if (other) this.#dryRun.set(otherObjects, other, other.uses.length > 0 ? other : undefined);

    const resources = resourcesOf(manifest, policy);
    if (!resources[0]) return undefined;
    const { readable, placeholders } = isBareCorefile
      ? { readable: manifest, placeholders: [] }
      : findPlaceholders(manifest, resources, mayBeTemplate);
    const { metadata } = parse(readable, withName);
    if (!metadata?.name && !metadata?.generateName) throw new SchemaError(['metadata', 'name'], 'is missing');
    for (const { id, namespaced } of resources) {
      this.#unknowns.add({ kind: id, namespace: namespaced ? namespace : '', name }, placeholders, kustomized);
    }
    await target.prepare?.(resources[0], readable);
    const applied = this.#dryRun.apply(resources[0], readable);

    const stored = withoutIdentity(applied.object);
    const unmoved = moved === written ? stored : withNamespace(stored, metadataText(written, 'namespace'));
    return { applied, placeholders, printed: readable === manifest ? unmoved : written };
  }

  /** Deletes what the state holds in the namespaces of the objects so far, and they lack. */
  prune(): Applied[] {
    const { store } = this.options.target;
    for (const namespace of namespacesOf(this.#refs))
      for (const one of [...store.list(otherObjects, namespace)])
        if (!this.#others.has(keyOf(one))) this.#dryRun.set(otherObjects, one, undefined);
    const prunable = findPrunable(this.#refs, store, this.options.stored);
    const attempts = prunable.map((one) => ({ ...one, applied: this.#dryRun.delete(one.resource, one.object) }));
    // Deletions have no order, so one that was denied gets another try once the others are made.
    return attempts.map(({ resource, object, applied }) =>
      applied.findings.some(isDenial) ? this.#dryRun.delete(resource, object) : applied,
    );
  }

  /** Adds the warnings to what `apply` and `prune` returned, and leaves the state as it was found. */
  finish(): void {
    this.#dryRun.conclude();
    this.#dryRun.revert();
  }
}

function metadataText(object: KubeObject, key: string): string | undefined {
  const value = valueAt(object, ['metadata', key]);
  return typeof value === 'string' ? value : undefined;
}

function withNamespace(object: KubeObject, namespace: string | undefined): KubeObject {
  return isMapping(object.metadata) ? { ...object, metadata: { ...object.metadata, namespace } } : object;
}
