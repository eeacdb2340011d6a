import type { Cache } from '../cache/cache.js';
import { formatRef, isOlder, type ObjectRecord, type ObjectRef } from '../meta/object.js';
import { namespaceFor } from '../policy/exemptions.js';
import type { User } from '../policy/matching.js';
import type { Policy } from '../policy/policy.js';
import type { Resource } from '../resources/resource.js';

/** SCALE is an update of nothing but a workload's replicas. AUDIT judges an object that is already stored. */
export type Operation = 'CREATE' | 'UPDATE' | 'SCALE' | 'DELETE' | 'AUDIT';

/** What is being judged. The cache may hold the object, an earlier version of it, or neither. */
export type Change<R extends ObjectRecord = ObjectRecord> = R extends unknown
  ? {
      readonly kind: R['kind'];
      readonly resource: Resource;
      readonly operation: Operation;
      /** The object as it will be stored; for a DELETE, the one that goes. */
      readonly record: R;
      /** The object that an UPDATE replaces. */
      readonly previous: R | undefined;
      /** Undefined where the writer is unknown. */
      readonly user: User | undefined;
    }
  : never;

/** All that a verdict may rest on. One context serves one review, or one pass of an audit. */
export interface Context<in Inputs extends Resource = Resource> {
  readonly cache: Cache<Inputs>;
  readonly policy: Policy;
  /** Milliseconds since the epoch. */
  readonly now: number;
  /** Whether whoever is told may read an object. It bears on messages alone. Without it, the reader sees all that rules do. */
  readonly mayRead?: ((object: ObjectRef) => boolean) | undefined;
  /** Which of two stored objects came first. Only `check` has it, after its last write. An audit goes by age. */
  readonly order?: (record: ObjectRecord, other: ObjectRecord) => boolean;
  /** Nobody waits for the answer, so a rule need not stop at what one review can afford. */
  readonly isUnhurried?: true;
  /** The addresses that public names resolved to, or null for NXDOMAIN. Only `audit --resolve` has any. */
  readonly answers?: ReadonlyMap<string, readonly string[] | null>;
}

/** Whether the object was there before one that it conflicts with. One that is being written never was. */
export function precedes({ operation, record }: Change, other: ObjectRecord, { order }: Context<never>): boolean {
  return order ? order(record, other) : operation === 'AUDIT' && isOlder(record, other);
}

/** Whether a message to someone of namespace `reader` may name an object. */
export function mayName(other: ObjectRef, reader: string, { policy, mayRead }: Context<never>): boolean {
  const isTenants = other.kind === 'Namespace' || other.namespace !== '';
  if (!isTenants || (reader !== '' && namespaceFor(other) === reader)) return true;
  return !policy.hideOtherTenants && (mayRead?.(other) ?? true);
}

export function describeParty(other: ObjectRef, reader: ObjectRef, context: Context<never>): string {
  return mayName(other, reader.namespace, context) ? formatRef(other) : `another namespace's ${other.kind}`;
}

export const namespaceRef = (name: string): ObjectRef => ({ kind: 'Namespace', namespace: '', name });

/** Without a name, the question is about every namespace. */
export const mayNameNamespaces = (context: Context<never>): boolean => mayName(namespaceRef(''), '', context);
