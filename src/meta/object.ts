import type { Shaped } from './schema.js';

/** An object as JSON. Read its fields through `conform`. */
export type KubeObject = Readonly<Record<string, unknown>>;

export const metadataShape = {
  name: 'string',
  namespace: 'string',
  uid: 'string',
  creationTimestamp: 'string',
  deletionTimestamp: 'string',
  labels: 'strings',
  annotations: 'strings',
} as const;

export interface ObjectRef {
  readonly kind: string;
  /** Empty for a cluster-scoped object. */
  readonly namespace: string;
  readonly name: string;
}

/** What is kept of every object. */
export interface BaseRecord<K extends string> extends ObjectRef {
  readonly kind: K;
  readonly uid: string;
  /** Seconds since the epoch; Infinity for an object that is not stored yet. */
  readonly created: number;
  readonly deleting: boolean;
  /** The last resourceVersion at which a watch saw it like this; 0 elsewhere. */
  version: number;
}

export interface KindDefinition<R extends BaseRecord<string>> {
  readonly kind: R['kind'];
  readonly group: string;
  /** The versions whose fields dnsguard understands. It watches the first. */
  readonly versions: readonly [string, ...string[]];
  readonly resource: string;
  readonly namespaced: boolean;
  /** Whether the view of a live cluster holds this kind. */
  readonly watched: boolean;
  /** A custom resource, which a cluster may lack. */
  readonly custom?: true;
  /** Judged by `check` alone. The webhook is never sent one, so that it never sees a private key. */
  readonly checkOnly?: true;
  /** Cuts an object down to what rules read. Throws a ShapeError on a field of the wrong type. */
  slim(object: KubeObject): R;
  /** The keys under which `ClusterView.find` returns the record. */
  keys?(record: R): readonly string[];
  /** Whether `ClusterView.departed` keeps the record after its deletion. Say yes to few, and never to a tenant's. */
  outlivesDeletion?(record: R): boolean;
}

/** Adds the fields that all records share to a kind's own. */
export function record<K extends string, Fields extends object>(
  kind: K,
  metadata: Shaped<typeof metadataShape> | null | undefined,
  fields: Fields,
): BaseRecord<K> & Fields {
  const created = metadata?.creationTimestamp ? Date.parse(metadata.creationTimestamp) / 1000 : NaN;
  return {
    kind,
    namespace: metadata?.namespace ?? '',
    name: metadata?.name ?? '',
    uid: metadata?.uid ?? '',
    created: Number.isNaN(created) ? Infinity : created,
    deleting: Boolean(metadata?.deletionTimestamp),
    version: 0,
    ...fields,
  };
}

export function refOf({ kind, namespace, name }: ObjectRef): ObjectRef {
  return { kind, namespace, name };
}

export function formatRef({ kind, namespace, name }: ObjectRef): string {
  return namespace === '' ? `${kind} ${name}` : `${kind} ${namespace}/${name}`;
}

export function isSameObject(a: ObjectRef, b: ObjectRef): boolean {
  return a.name === b.name && a.namespace === b.namespace && a.kind === b.kind;
}

/** A total order by age. Timestamps have whole seconds, so names break a tie. */
export function isOlder(a: BaseRecord<string>, b: BaseRecord<string>): boolean {
  return a.created === b.created
    ? `${a.namespace}/${a.name}/${a.kind}` < `${b.namespace}/${b.name}/${b.kind}`
    : a.created < b.created;
}

export function keyOf({ kind, namespace, name }: ObjectRef): string {
  return `${kind}/${namespace}/${name}`;
}
