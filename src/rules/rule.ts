import type { Selection } from '../cache/overlay.js';
import type { ObjectRecord, ObjectRef } from '../meta/object.js';
import type { Change, Context, Operation } from '../model/context.js';
import type { Policy } from '../policy/policy.js';
import type { Ruleset } from '../policy/rulesets.js';
import type { RecordOf, Resource } from '../resources/resource.js';

export type Severity = 'error' | 'warning';

/** What a rule finds. The engine adds the rule's id, and lets the policy decide what follows. */
export interface Violation {
  /**
   * What makes it the same violation in two versions of an object: the address or name at fault, never a position or a
   * message. If the object that an UPDATE replaces had it too, it is a warning in every mode.
   */
  readonly key: string;
  /** How bad it is, where one key has degrees. An update that raises it adds a new violation. The default is 0. */
  readonly degree?: number;
  readonly severity: Severity;
  /** A path into the object, such as `subsets[0].addresses[0]` or `metadata.annotations[example.com/key]`. */
  readonly field: string;
  /** The line within that field's text, from 1. */
  readonly fieldLine?: number;
  /** What goes wrong and for whom, in whole sentences. Name other objects through `describeParty`. */
  readonly message: string;
  /** The way out, in whole sentences. */
  readonly fix: string;
  readonly address?: string;
  /** The object that it harms, or that it is about. */
  readonly other?: ObjectRef;
  /** The oldest object that wants the same thing. Where both are stored, only the younger of the two is blamed. */
  readonly conflictsWith?: ObjectRecord;
  /** A warning for the older of the two, in place of silence. */
  readonly ifOlder?: Pick<Violation, 'message' | 'fix'>;
  /** For a new error in an old rule. A subject's own ruleset counts by itself. */
  readonly ruleset?: Ruleset;
  /**
   * Set this only where the cluster, and not the replaced object, tells whether it was there before, as with policies
   * that add up. The engine then takes the rule's word.
   */
  readonly preExisting?: boolean;
  /** It has no effect yet, as with an address that is not ready. It is a warning in every mode, and excuses nothing later. */
  readonly latent?: boolean;
  /** A later write may mend it, so it is a warning. If `check` still finds it after the last object, it is an error. */
  readonly errorIfFinal?: boolean;
  /** Objects that could clear it if the watch has yet to deliver them. The server reads them again, and judges once more. */
  readonly restsOn?: readonly Selection[];
}

export interface Rule {
  readonly id: string;
  /** The ruleset that introduced it. Under an earlier one it only warns. */
  readonly ruleset: Ruleset;
  readonly docs: {
    /** One line: what it finds. */
    readonly summary: string;
    /** Why that matters, and when it is an error or a warning. */
    readonly why: string;
    /** How to repair or permit it. */
    readonly fix: string;
  };
  /** The one source for what the engine passes to `check`, and for what the chart sends to the webhook. */
  readonly subjects: readonly Resource[];
  readonly operations: readonly Operation[];
  /** All that `check` may read. The server watches these. */
  readonly inputs: {
    /**
     * If `check` reads one of these while it is unknown, the rule is reported as skipped and can't deny. It still warns
     * where files merely leave the input out, and says nothing where the input is forbidden or stale.
     */
    readonly required: readonly Resource[];
    /** The rule does without these. It must ask `cache.knows` before it concludes that an object is absent. */
    readonly optional?: readonly Resource[];
  };
  /** False where no object of this resource and namespace can break it. The server then doesn't wait for the rule. */
  appliesTo?(resource: Resource, namespace: string, policy: Policy): boolean;
  /** An address rule: a write that it can't judge is refused. */
  readonly failClosed?: true;
  /** Pure: no I/O, no clock, and no change to its arguments. */
  check(change: Change, context: Context): readonly Violation[];
}

/** Infers the subjects and the inputs, so that reading anything else does not compile. */
export function defineRule<
  Subjects extends readonly Resource[],
  Required extends readonly Resource[],
  Optional extends readonly Resource[] = [],
>(
  rule: Omit<Rule, 'subjects' | 'inputs' | 'check'> & {
    readonly subjects: Subjects;
    readonly inputs: { readonly required: Required; readonly optional?: Optional };
    readonly check: NoInfer<
      (
        change: Change<RecordOf<Subjects[number]>>,
        context: Context<Required[number] | Optional[number]>,
      ) => readonly Violation[]
    >;
  },
): Rule {
  return rule;
}

export const WRITES_AND_AUDIT: readonly Operation[] = ['CREATE', 'UPDATE', 'AUDIT'];
