import { ManifestError, type SourcePosition } from '../manifest/error.js';
import type { Manifest, ManifestObject, ReadResult } from '../manifest/objects.js';
import type { FieldPath } from '../meta/field-path.js';

/** A place in a source file. What was rendered can't always be traced to a line. */
export type Origin = Pick<SourcePosition, 'file'> & Partial<SourcePosition>;

export interface Locator {
  /** `line` counts from 1 within a string field. */
  locate(field?: FieldPath, line?: number): Origin;
}

/** What kustomize would do to an object that is read as it was written. */
export interface Kustomized {
  readonly namespace: string | undefined;
  /** Its namespace, name or labels would change, and with them how it relates to other objects. */
  readonly renamed: boolean;
  /** Any of its fields may change. */
  readonly patched: boolean;
}

/** An object to check. */
export interface Input {
  readonly object: ManifestObject;
  readonly source: Locator;
  /** It was found in a folder, where `{{ … }}` in a string is more likely a template's than a mistake. */
  readonly mayBeTemplate?: boolean;
  /** The object only wraps a file that CoreDNS reads as it is. Nothing fills it in or applies it. */
  readonly isBareCorefile?: boolean;
  readonly kustomized?: Kustomized;
  /** An earlier root holds the same document. */
  readonly repeated?: boolean;
}

export type Inputs = AsyncIterable<Input | ManifestError> | Iterable<Input | ManifestError>;

/** Objects that are applied together: those of one root, or all that belong to none. */
export interface Batch {
  readonly root?: string;
  readonly inputs: Inputs;
}

export function onlyObjects(results: readonly ReadResult[]): Manifest[] {
  return results.filter((result): result is Manifest => !(result instanceof ManifestError));
}
