import type { KindName, RecordOf } from '../resources/index.js';
import { formatRef, type ObjectRef } from '../meta/object.js';
import type { ClusterView } from '../cache/cache.js';
import type { User } from '../policy/matching.js';
import type { Policy } from '../policy/policy.js';

/** AUDIT judges an object that is already stored, and so is part of the view. */
export type Operation = 'CREATE' | 'UPDATE' | 'DELETE' | 'AUDIT';

/** What is being judged. Outside an audit the view doesn't show it yet, and may hold the object's former self. */
export type Change<K extends KindName = KindName> = {
  [Each in K]: {
    readonly kind: Each;
    readonly operation: Operation;
    /** The object as it will be stored; for a DELETE, the one that goes. */
    readonly record: RecordOf<Each>;
    /** The object that an UPDATE replaces. */
    readonly previous: RecordOf<Each> | undefined;
    /** Undefined where the writer is unknown. */
    readonly user: User | undefined;
  };
}[K];

export interface Context {
  readonly view: ClusterView;
  readonly policy: Policy;
  /** Milliseconds since the epoch. */
  readonly now: number;
  /** The addresses that public names resolved to. Only `audit --resolve` has any. */
  readonly answers?: ReadonlyMap<string, readonly string[]>;
}

/** Names the other party in a message to `reader`, unless the policy keeps tenants from learning of each other. */
export function describeParty(other: ObjectRef, reader: ObjectRef, policy: Policy): string {
  const hidden = policy.hideOtherTenants && other.namespace !== '' && other.namespace !== reader.namespace;
  return hidden ? `another namespace's ${other.kind}` : formatRef(other);
}
