import type { Change, Context, Operation } from '../model/context.js';
import type { KindName } from '../resources/index.js';
import type { ObjectRef } from '../meta/object.js';

export type Severity = 'error' | 'warning';

/** What a rule finds. The engine adds the rule's id, and lets the policy decide what follows. */
export interface Problem {
  readonly severity: Severity;
  /** A path into the object, such as `subsets[0].addresses[0]` or `metadata.annotations[example.com/key]`. */
  readonly field: string;
  /** What goes wrong and for whom, in whole sentences. Name other objects through `describeParty`. */
  readonly harm: string;
  /** The way out, in whole sentences. */
  readonly fix: string;
  readonly address?: string;
  readonly other?: ObjectRef;
  /** The write adds no harm of its own, so this is a warning in every mode. */
  readonly advisory?: boolean;
  /** An object of this kind that the view has not seen yet could clear it, so the server reads those again. */
  readonly restsOn?: 'Pod' | 'NetworkPolicy' | undefined;
}

export interface Rule<K extends KindName = KindName> {
  readonly id: string;
  /** One line: what it finds. */
  readonly summary: string;
  /** Why that matters, and when it is an error or a warning. */
  readonly why: string;
  /** How to repair or permit it. */
  readonly fix: string;
  /** The one source for what the engine passes to `check`, and for what the chart sends to the webhook. */
  readonly matches: { readonly [Kind in K]?: readonly Operation[] };
  /** An address rule: a write that it can't judge is refused. */
  readonly failClosed?: true;
  /** The kinds without which its verdict on this change is incomplete. */
  needs(change: Change<K>, context: Context): readonly KindName[];
  /** Pure: no I/O, no clock, and no change to its arguments. */
  check(change: Change<K>, context: Context): readonly Problem[];
}

export const WRITES_AND_AUDIT: readonly Operation[] = ['CREATE', 'UPDATE', 'AUDIT'];
