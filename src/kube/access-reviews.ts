import { resources } from '../engine/catalog.js';
import { keyOf, type ObjectRef } from '../meta/object.js';
import { memoizeOn } from '../model/memoize.js';
import type { User } from '../policy/matching.js';
import { digestOf } from '../text/digest.js';
import type { ApiClient } from './client.js';
import { isAllowed } from './subject-access-review.js';

/** About as long as the API server itself keeps an authorization webhook's answer. */
const REMEMBER_MS = 30_000;
const MAX_REMEMBERED = 4096;
const MAX_UNDER_WAY = 64;
const TIMEOUT_MS = 2000;

/** Asks the API server whether a writer may read an object, and remembers the answer briefly. */
export class AccessReviews {
  /** The oldest first. A question that is under way has its promise. */
  readonly #answers = new Map<string, { readonly at: number; answer: boolean | Promise<void> }>();
  #underWay = 0;

  constructor(private readonly client: ApiClient) {}

  /** Undefined if it has to be asked. */
  recall(user: User, object: ObjectRef): boolean | undefined {
    const answer = this.#known(questionOf(user, object));
    return typeof answer === 'boolean' ? answer : undefined;
  }

  /** Resolves when `recall` has the answer. A failed call is a no, and a question too many is not asked. */
  async ask(user: User, object: ObjectRef): Promise<void> {
    const question = questionOf(user, object);
    const known = this.#known(question);
    if (known !== undefined || this.#underWay >= MAX_UNDER_WAY) {
      await known;
      return;
    }
    this.#underWay++;
    const entry: { at: number; answer: boolean | Promise<void> } = {
      at: performance.now(),
      answer: this.#mayGet(user, object)
        .catch(() => false)
        .then((allowed) => {
          entry.answer = allowed;
          this.#underWay--;
        }),
    };
    this.#answers.delete(question);
    this.#answers.set(question, entry);
    const [oldest] = this.#answers.keys();
    if (oldest !== undefined && this.#answers.size > MAX_REMEMBERED) this.#answers.delete(oldest);
    await entry.answer;
  }

  #known(question: string): boolean | Promise<void> | undefined {
    const entry = this.#answers.get(question);
    return entry && performance.now() - entry.at < REMEMBER_MS ? entry.answer : undefined;
  }

  async #mayGet({ username, ...identity }: User, { kind, namespace, name }: ObjectRef): Promise<boolean> {
    const resource = resources.find(({ id }) => id === kind);
    if (!resource) return false;
    const resourceAttributes = { verb: 'get', group: resource.group, resource: resource.plural, namespace, name };
    return isAllowed(this.client, { user: username, ...identity, resourceAttributes }, { timeoutMs: TIMEOUT_MS });
  }
}

const digestOfUser = memoizeOn<User, string>(digestOf);
const questionOf = (user: User, object: ObjectRef): string => `${digestOfUser(user)} ${keyOf(object)}`;
