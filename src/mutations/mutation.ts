import type { KubeObject, ObjectRecord } from '../meta/object.js';
import type { Change, Context } from '../model/context.js';
import type { RecordOf, Resource } from '../resources/resource.js';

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
export type Draft<R extends ObjectRecord = ObjectRecord> = Change<R> & {
  readonly object: KubeObject;
  readonly oldObject: KubeObject | undefined;
};

export interface Mutation {
  readonly id: string;
  readonly docs: {
    /** One line: what it adds. */
    readonly summary: string;
    readonly why: string;
  };
  /** The one source for what the engine passes to `edits`, and for what the chart sends to the webhook. */
  readonly subjects: readonly Resource[];
  readonly operations: readonly ('CREATE' | 'UPDATE')[];
  /** Only objects with this label (and value) are matched. */
  readonly optIn?: { readonly label: string; readonly value?: string };
  /** With `optIn`: an UPDATE that can't be mutated is refused, since it would strip the edits. */
  readonly failClosed?: true;
  /** All that `edits` may read. Without the required ones its edits may be incomplete, so the server reads those again. */
  readonly inputs: { readonly required: readonly Resource[]; readonly optional?: readonly Resource[] };
  /** Pure: no I/O, no clock, and no change to its arguments. */
  edits(draft: Draft, context: Context): readonly Edit[];
}

/** Infers the subjects and the inputs, so that reading anything else does not compile. */
export function defineMutation<
  Subjects extends readonly Resource[],
  Required extends readonly Resource[],
  Optional extends readonly Resource[] = [],
>(
  mutation: Omit<Mutation, 'subjects' | 'inputs' | 'edits'> & {
    readonly subjects: Subjects;
    readonly inputs: { readonly required: Required; readonly optional?: Optional };
    readonly edits: NoInfer<
      (
        draft: Draft<RecordOf<Subjects[number]>>,
        context: Context<Required[number] | Optional[number]>,
      ) => readonly Edit[]
    >;
  },
): Mutation {
  return mutation;
}

export function defaultAnnotation(key: string, value: string): Edit {
  return { default: ['metadata', 'annotations', key], value };
}
