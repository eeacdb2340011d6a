import type { FieldPath } from '../meta/field-path.js';
import { ManifestError } from './error.js';
import { isMapping, PieceParser, type Mapping } from './parse.js';
import type { Piece } from './piece.js';
import { Source } from './source.js';

export interface ManifestObject extends Mapping {
  apiVersion: string;
  kind: string;
}

/** One object of the input. Nothing is known to be valid but its `apiVersion` and `kind`. */
export interface Manifest {
  object: ManifestObject;
  source: Source;
}

export type ReadResult = Manifest | ManifestError;

/** The text parses, but what it holds is no Kubernetes object. */
export class NotAnObject extends ManifestError {}

const isText = (value: unknown): value is string => typeof value === 'string' && value !== '';
const isUntyped = (value: unknown): value is Mapping => isMapping(value) && !value.kind && !value.apiVersion;

/** The API server leaves the type out of the items of a PodList; kubectl takes it from the List. */
function withListType(item: unknown, list: Mapping): unknown {
  if (!isUntyped(item) || !isText(list.kind)) return item;
  return { ...item, apiVersion: list.apiVersion, kind: list.kind.replace(/List$/, '') };
}

/** To kubectl, whatever has `items` is a List. */
function* flatten(value: unknown, source: Source): Iterable<ReadResult> {
  const problem = (field: FieldPath, reason: string): ManifestError => {
    const { file, ...position } = source.locate(field);
    return new NotAnObject(file, reason, position);
  };
  if (!isMapping(value)) {
    yield problem([], `expected a Kubernetes object, found ${Array.isArray(value) ? 'a list' : 'a single value'}`);
  } else if ('items' in value) {
    const items = value.items ?? [];
    if (!Array.isArray(items)) yield problem(['items'], 'items must be a list');
    else
      for (const [index, item] of items.entries())
        yield* flatten(withListType(item, value), source.child('items', index));
  } else {
    const missing = ['apiVersion', 'kind'].filter((key) => !isText(value[key]));
    if (missing.length === 0) yield { object: value as ManifestObject, source };
    else yield problem(missing.slice(0, 1), `not a Kubernetes object: it has no ${missing.join(' or ')}`);
  }
}

/** Turns the pieces of one input into objects, in order. A piece that is broken costs only itself. */
export class ObjectReader {
  private readonly parser = new PieceParser();
  /** The fields of the List being read, as far as they are known. */
  private list: Mapping = {};
  /** Untyped items of a List whose kind comes after them, as it does when keys are sorted. */
  private waiting: { item: unknown; source: Source }[] = [];

  *read(piece: Piece): Iterable<ReadResult> {
    if (piece.role === 'list-head') this.list = {};
    let value: unknown;
    try {
      value = this.parser.parse(piece);
    } catch (error) {
      if (!(error instanceof ManifestError)) throw error;
      yield error;
    }
    const source = Source.of(piece);
    if (piece.role === 'document') {
      if (value != null) yield* flatten(value, source);
    } else if (piece.role !== 'list-item') {
      if (isMapping(value)) this.list = { ...this.list, ...value };
      if (piece.role === 'list-tail') yield* this.release();
    } else if (value !== undefined) {
      if (!Array.isArray(value)) yield* this.readItem(value, source);
      else for (const [index, item] of value.entries()) yield* this.readItem(item, source.child(index));
    }
  }

  private *readItem(item: unknown, source: Source): Iterable<ReadResult> {
    const typeIsKnown = !isUntyped(item) || (isText(this.list.kind) && isText(this.list.apiVersion));
    if (typeIsKnown && this.waiting.length === 0) yield* flatten(withListType(item, this.list), source);
    else this.waiting.push({ item, source });
  }

  private *release(): Iterable<ReadResult> {
    for (const { item, source } of this.waiting.splice(0)) yield* flatten(withListType(item, this.list), source);
  }
}
