import type { Finding } from '../engine/finding.js';
import type { AccessReviews } from '../kube/access-reviews.js';
import { keyOf, type ObjectRef } from '../meta/object.js';
import type { User } from '../policy/matching.js';
import type { Deadline } from './deadline.js';

/** No response has room for more. */
const MAX_OBJECTS = 16;
/** A name is not worth a late answer. */
const PATIENCE_MS = 250;

/** Which of other namespaces' objects one review's messages may name: those that its writer may read. */
export class Naming {
  readonly #unasked = new Map<string, ObjectRef>();

  constructor(
    private readonly access: Pick<AccessReviews, 'recall' | 'ask'>,
    private readonly user: User,
  ) {}

  /** For the rules' context. What is not known yet is hidden, and noted for `ask`. */
  readonly mayRead = (object: ObjectRef): boolean => {
    const answer = this.access.recall(this.user, object);
    if (answer === undefined && this.#unasked.size < MAX_OBJECTS) this.#unasked.set(keyOf(object), object);
    return answer === true;
  };

  get hasQuestions(): boolean {
    return this.#unasked.size > 0;
  }

  /** Whether a name was hidden that may be shown after all. */
  async ask(deadline: Deadline): Promise<boolean> {
    // The write would have to be judged once more, and must not be late for that.
    if (deadline.isHalfOver) return false;
    const objects = [...this.#unasked.values()];
    const answers = Promise.all(objects.map((object) => this.access.ask(this.user, object)));
    await deadline.race(answers, PATIENCE_MS).catch(() => undefined);
    return objects.some((object) => this.access.recall(this.user, object));
  }
}

/** The verdict stays as it was reached. Only the messages come from the run that knew which names to show. */
export function reworded(findings: readonly Finding[], named: readonly Finding[]): Finding[] {
  const identify = ({ rule, action, key, field }: Finding): string => `${rule} ${action} ${key} ${field}`;
  const messages = new Map(named.map((finding) => [identify(finding), finding.message]));
  return findings.map((finding) => ({ ...finding, message: messages.get(identify(finding)) ?? finding.message }));
}
