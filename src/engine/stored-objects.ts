import { keyOf, type KubeObject, type ObjectRef } from '../meta/object.js';
import { type Stored, storedFrom } from './apply.js';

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

  delete(ref: ObjectRef): void {
    this.#texts.delete(keyOf(ref));
  }

  /** For an object of a snapshot or a cluster. */
  remember(ref: ObjectRef, object: KubeObject): void {
    this.set(ref, storedFrom(object));
  }
}
