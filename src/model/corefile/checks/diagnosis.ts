import type { Ruleset } from '../../../policy/rulesets.js';
import type { Diagnostic } from '../diagnostic.js';

/** What a check finds in an installation. */
export interface Diagnosis extends Diagnostic {
  /** What makes it the same in two versions of a Corefile. */
  readonly key: string;
  /** `errorIfFinal` is an error that a write to the workload or to the DNS Service could mend. */
  readonly level: 'error' | 'errorIfFinal' | 'warning';
  /** If it is newer than its rule. */
  readonly ruleset?: Ruleset;
}
