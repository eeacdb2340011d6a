import type { AnyRecord, Kind } from '../resources/index.js';
import { keyOf, type KubeObject, type ObjectRef } from '../meta/object.js';
import type { ClusterStore } from '../cache/store.js';
import type { User } from '../policy/matching.js';
import type { Policy } from '../policy/policy.js';
import { applyManifest, type Stored, storedFrom, withDefaults } from './apply.js';
import { bugIn, type Finding, type Skipped } from './finding.js';
import { mutate } from './mutate.js';
import { changeOf, type Request } from './request.js';
import { validate } from './validate.js';

export interface Applied {
  readonly record: AnyRecord;
  /** As it would be stored. */
  readonly object: KubeObject;
  readonly findings: readonly Finding[];
  readonly mutations: readonly string[];
  /** What the mutations have to tell the writer. */
  readonly notes: readonly string[];
  readonly skipped: readonly Skipped[];
}

/** The whole objects that a later manifest may update. They are kept as text, which is far smaller. */
export class StoredObjects {
  readonly #texts = new Map<string, string>();

  get(ref: ObjectRef): Stored | undefined {
    const text = this.#texts.get(keyOf(ref));
    return text === undefined ? undefined : (JSON.parse(text) as Stored);
  }

  set(ref: ObjectRef, stored: Stored): void {
    // A Secret is replaced whole, so that no stored key can reach the output.
    if (ref.kind === 'Secret') return;
    // Pods are most of a cluster, and only their status outlasts an apply in a way that rules can see.
    const kept = ref.kind === 'Pod' ? { object: { status: stored.object.status }, applied: {} } : stored;
    this.#texts.set(keyOf(ref), JSON.stringify(kept));
  }

  /** For an object of a snapshot or a cluster. */
  remember(ref: ObjectRef, object: KubeObject): void {
    this.set(ref, storedFrom(object));
  }
}

/** Applies manifests to a store as kubectl and the API server would: merged, mutated, judged, and kept unless denied. */
export class DryRun {
  constructor(
    private readonly store: ClusterStore,
    private readonly stored: StoredObjects,
    private readonly policy: Policy,
    private readonly user: User | undefined,
  ) {}

  /** Throws a ShapeError for a field of the wrong type. */
  apply(kind: Kind, manifest: KubeObject): Applied {
    const ref = kind.slim(manifest);
    const before = ref.name === '' ? undefined : this.stored.get(ref);
    const context = { view: this.store, policy: this.policy, now: Date.now() };
    const request: Request = {
      operation: before ? 'UPDATE' : 'CREATE',
      object: applyManifest(manifest, before),
      oldObject: before?.object,
      user: this.user,
    };
    const mutated = mutate(request, context);
    const { object } = mutated;
    const change = changeOf({ ...request, object });
    const validation = change && validate(change, context);
    const [failure] = [...mutated.failures, ...(validation?.failures ?? [])];
    if (failure) throw bugIn(failure);

    const record = change?.record ?? kind.slim(object);
    const findings = validation?.findings ?? [];
    if (!findings.some(({ action }) => action === 'deny')) {
      // Objects with only a generateName are all different.
      this.store.put(ref.name === '' ? { ...record, name: `(generated ${this.store.count(kind.kind)})` } : record);
      this.stored.set(ref, { object: withDefaults(object), applied: manifest });
    }
    const skipped = [...mutated.skipped, ...(validation?.skipped ?? [])];
    return { record, object, findings, mutations: mutated.applied, notes: mutated.warnings, skipped };
  }
}
