import type { FieldPath } from '../meta/field-path.js';
import type { KubeObject, Metadata, ObjectRecord } from '../meta/object.js';
import { parse, pruned, type Schema } from '../meta/schema.js';
import { textLength } from '../meta/text-length.js';
import type { Ruleset } from '../policy/rulesets.js';
import type { ScopeName } from '../policy/scopes.js';
import { digestOf } from '../text/digest.js';
import type { NameUseProvider } from './name-uses.js';
import type { PublicNameProvider } from './public-names.js';

/** The keys under which a record is found. A method's type, so that any resource is a `Resource`. */
type IndexFunction<R> = { keysOf(record: R): readonly string[] }['keysOf'];

type Indexes<R> = Readonly<Record<string, IndexFunction<R>>>;

/** Bounds what one tenant can make dnsguard judge and keep. Set it well above what real software writes. */
export interface Limit {
  /** What is counted, in the plural. */
  readonly unit: string;
  /** The field that a message points at. */
  readonly field?: FieldPath;
  readonly perObject: number;
  readonly perNamespace: number;
  /** The API server keeps every string in it short. Otherwise a record with much text counts by its length. */
  readonly shortText?: true;
}

const LONG_TEXT = 32_768;
const CHARACTERS_A_UNIT = 512;

/** What rules read of a kind without knowing which kind it is. A resource that has any is listed in `providers.ts`. */
export interface Provides<R = ObjectRecord> {
  readonly publicNames?: PublicNameProvider<R>;
  readonly nameUses?: NameUseProvider<R>;
}

interface Description<R extends ObjectRecord, I> {
  readonly group: string;
  readonly kind: string;
  /** The versions that the schema fits, the preferred one first. Whichever the cluster serves is read. */
  readonly versions: readonly [string, ...string[]];
  readonly plural: string;
  readonly namespaced: boolean;
  /** The ruleset that first read it. */
  readonly ruleset: Ruleset;
  /** A cluster may lack it, as it may any custom resource. It is then empty. */
  readonly custom?: true;
  /** Narrows the watch, the webhook and the RBAC to the namespaces and names that this setting of the policy gives. */
  readonly scope?: ScopeName;
  /** Only `check` reads it. The server neither watches it nor is sent it. */
  readonly checkOnly?: true;
  /** CEL that a CREATE or an UPDATE must meet to be sent to the webhook. With false, no write is sent. */
  readonly matchCondition?: string | false;
  /** Where a change of its replicas can take a name away, and CEL that tells when. */
  readonly scale?: { readonly matchCondition: string };
  readonly indexes?: I;
  readonly provides?: Provides<NoInfer<R>>;
  /** The record in less memory, for the server's caches. Some of its fields are then getters, which a spread would lose. */
  compact?(record: R): R;
  /** Where the API server shows the same object under another group or name. A write changes those too. */
  aliasesOf?(record: R): readonly Selection[];
  /** Whether the cache keeps a tombstone of the record after its deletion. Say yes to few, and never to a tenant's. */
  keepsTombstone?(record: R): boolean;
}

interface Definition<T, R extends ObjectRecord, I> extends Description<R, I> {
  /** Only where the bare kind is ambiguous. */
  readonly id?: NoInfer<R['kind']>;
  readonly schema: Schema<T>;
  /** Cuts an object down to what rules read. */
  readonly transform: (object: T) => R;
  readonly limit?: Limit & {
    readonly count: (object: T) => number;
    /** The object less what was counted. */
    readonly without: (object: T) => T;
  };
}

/** One kind of object, as dnsguard reads it. Several may share a group and kind, each with a scope of its own. */
export interface Resource<R extends ObjectRecord = ObjectRecord, I = Indexes<R>> extends Description<R, I> {
  /** Its name in messages, exemptions and metrics, and the `kind` of its records. */
  readonly id: R['kind'];
  readonly indexes: I;
  readonly limit: Limit | undefined;
  /** Throws a SchemaError. An object that is past its limit, or larger than `room`, gives a record that is `leftOut`. */
  read(object: KubeObject, room?: number): R;
}

/** A resource's objects in one namespace or, with a name, just one of them. */
export interface Selection<S extends Resource = Resource> {
  readonly resource: S;
  readonly namespace: string;
  readonly name?: string | undefined;
}

export type RecordOf<S> = S extends { read(object: KubeObject): infer R extends ObjectRecord } ? R : never;
export type IndexOf<S> = S extends { readonly indexes: infer I } ? keyof I & string : never;

export function defineResource<
  T extends { readonly metadata?: Metadata },
  R extends ObjectRecord,
  I extends string = never,
>(
  definition: Definition<T, R, Readonly<Record<I, IndexFunction<NoInfer<R>>>>>,
): Resource<R, Readonly<Record<I, IndexFunction<R>>>> {
  const { schema, transform, limit, indexes = {}, id = definition.kind, ...description } = definition;
  return {
    ...description,
    id,
    limit,
    indexes: indexes as Record<I, IndexFunction<R>>,
    read(object, room = Infinity) {
      const parsed = parse(object, schema);
      if (!limit) return transform(parsed);
      const most = Math.min(limit.perObject, room);
      let size = limit.count(parsed);
      if (size <= Math.max(most, 0)) {
        const whole = transform(parsed);
        const length = limit.shortText ? 0 : textLength(whole);
        if (length > LONG_TEXT) size = Math.max(size, Math.ceil(length / CHARACTERS_A_UNIT));
        if (size === 0) return whole;
        if (size <= most) return withSize(whole, size);
      }
      const { labels, annotations } = parsed.metadata ?? {};
      const leftOut = digestOf({ ...pruned(parsed, schema), metadata: [labels, annotations] });
      return Object.assign(transform(limit.without(parsed)), { size, leftOut });
    },
  };
}

/** With `Object.assign`, V8 would turn a large record into a hash table of ten times the size. */
function withSize<R extends { size?: number }>(record: R, size: number): R {
  record.size = size;
  return record;
}

/** For a limit's `count`. */
export function sumOf<T>(items: readonly T[] | null | undefined, count: (item: T) => number): number {
  return items?.reduce((sum, item) => sum + count(item), 0) ?? 0;
}

export function apiVersionOf({ group, versions }: Resource, version = versions[0]): string {
  return group === '' ? version : `${group}/${version}`;
}

/** Its name to kubectl and RBAC, such as `ingresses.networking.k8s.io`. */
export function qualifiedPlural({ plural, group }: Resource): string {
  return group === '' ? plural : `${plural}.${group}`;
}
