import type { Change, Context } from '../model/context.js';
import type { KindName } from '../resources/index.js';
import { type KubeObject, metadataShape } from '../meta/object.js';
import type { Labels } from '../meta/selectors.js';
import { conform } from '../meta/schema.js';

type Path = readonly string[];

/** What a mutation wants to be true. The engine patches only what isn't, and makes missing parents. */
export type Edit =
  /** Set the field unless the user did. */
  | { readonly default: Path; readonly value: string | boolean }
  /** Add to the list those values that it lacks. */
  | { readonly include: Path; readonly values: readonly string[] }
  /** Set the field whatever it holds. The new value must keep all that the user wrote. */
  | { readonly assign: Path; readonly value: string | readonly string[] }
  /** Change nothing, and tell the writer why. */
  | { readonly warn: string };

/** A change, with the whole objects. `object` and `record` show the edits of the mutations that ran before. */
export type Draft<K extends KindName = KindName> = Change<K> & {
  readonly object: KubeObject;
  readonly oldObject: KubeObject | undefined;
};

export interface Mutation<K extends KindName = KindName> {
  readonly id: string;
  /** One line: what it adds. */
  readonly summary: string;
  readonly why: string;
  /** The one source for what the engine passes to `edits`, and for what the chart sends to the webhook. */
  readonly matches: { readonly [Kind in K]?: readonly ('CREATE' | 'UPDATE')[] };
  /** Only objects with this label (and value) are matched. */
  readonly optIn?: { readonly label: string; readonly value?: string };
  /** With `optIn`: an UPDATE that can't be mutated is refused, since it would strip the edits. */
  readonly failClosed?: true;
  /** The kinds without which its edits may be incomplete. */
  readonly needs: readonly KindName[];
  /** Pure: no I/O, no clock, and no change to its arguments. */
  edits(draft: Draft<K>, context: Context): readonly Edit[];
}

export function defaultAnnotation(key: string, value: string): Edit {
  return { default: ['metadata', 'annotations', key], value };
}

export function annotationsOf(object: KubeObject | undefined): Labels {
  return conform(object ?? {}, { metadata: metadataShape }).metadata?.annotations ?? {};
}

export function labelsOf(object: KubeObject | undefined): Labels {
  return conform(object ?? {}, { metadata: metadataShape }).metadata?.labels ?? {};
}
