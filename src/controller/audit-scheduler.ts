import { setTimeout as sleep } from 'node:timers/promises';
import type { FairQueue, Flow } from '../fairness/fair-queue.js';
import type { Context } from '../model/context.js';
import { holdsClusterDns } from '../model/setup/dns-service.js';
import type { Policy } from '../policy/policy.js';
import { type Item, keyOfItem } from './work-queue.js';

/** Objects are audited for this long in one turn, and share what the rules work out meanwhile. */
const TURN_MS = 2;
/** A resync does one namespace after another, but waits no longer than this for any. */
const PATIENCE_MS = 50;

export function auditFlow(namespace: string, policy: Policy): Flow {
  return { name: `audit of ${namespace}`, isUrgent: holdsClusterDns(namespace, policy), isBackground: true };
}

/** Decides which object is audited when. Namespaces take turns, so one's backlog holds up no other. */
export class AuditScheduler {
  readonly #changed = new Map<string, Map<string, Item>>();
  readonly #resyncing = new Set<string>();

  constructor(
    private readonly queue: FairQueue,
    private readonly context: () => Context,
    private readonly examine: (item: Item, context: Context) => void,
    private readonly signal: AbortSignal,
  ) {}

  /** An object that is waiting already keeps its place. */
  add(item: Item): void {
    const { namespace } = item;
    const waiting = this.#changed.get(namespace);
    if (waiting) return void waiting.set(keyOfItem(item), item);
    const items = new Map([[keyOfItem(item), item]]);
    this.#changed.set(namespace, items);
    void this.#examineEach(auditFlow(namespace, this.context().policy), this.#take(namespace, items));
  }

  /** Resolves once every namespace has been begun. One that is still busy from the last time is left to finish. */
  async resync(byNamespace: ReadonlyMap<string, Iterator<Item, void>>): Promise<void> {
    for (const [namespace, items] of byNamespace) {
      if (this.#resyncing.has(namespace)) continue;
      this.#resyncing.add(namespace);
      const done = this.#examineEach({ name: `resync of ${namespace}`, isBackground: true }, items);
      await Promise.race([done.then(() => this.#resyncing.delete(namespace)), sleep(PATIENCE_MS)]);
    }
  }

  *#take(namespace: string, items: Map<string, Item>): Iterator<Item, void> {
    for (const [key, item] of items) {
      items.delete(key);
      yield item;
    }
    this.#changed.delete(namespace);
  }

  async #examineEach(flow: Flow, items: Iterator<Item, void>): Promise<void> {
    const takeTurn = (): boolean => {
      const [context, endsAt] = [this.context(), performance.now() + TURN_MS];
      for (let next = items.next(); !next.done; next = items.next()) {
        this.examine(next.value, context);
        if (performance.now() > endsAt) return true;
      }
      return false;
    };
    while (!this.signal.aborted && (await this.queue.run(flow, takeTurn)));
  }
}
