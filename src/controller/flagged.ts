import { groupBy } from '../collections/group-by.js';
import type { Finding } from '../engine/finding.js';
import type { PartStatus } from '../telemetry/metrics.js';
import { identityOf } from './events.js';
import { type Item, keyOfItem } from './work-queue.js';

/** What an object's findings call for, the most pressing first. */
export const ACTIONS = ['quarantine', 'event', 'none'] as const;

/** An object with findings. Only their states are kept: one object can have thousands. */
export interface Flagged extends Item {
  /** Tells it from a later object of the same name. */
  readonly identity: string;
  /** Those that have lasted, that a fresh read bore out, and that have been reported. Set it through `confirm`. */
  confirmed: ReadonlySet<string>;
  /** When to act on its other findings, by `performance.now`. Undefined if it has none. */
  dueAt: number | undefined;
  action: (typeof ACTIONS)[number];
}

export function stateOf(finding: Finding): string {
  return `${finding.severity} ${identityOf(finding)}`;
}

/** The objects with findings, and a running count of those findings. */
export class FlaggedObjects {
  readonly #objects = new Map<string, Flagged>();
  /** By severity and rule. */
  readonly #counts = new Map<string, number>();

  /** The object's entry. One that was deleted and made again starts afresh. */
  flag(item: Item, identity: string): Flagged {
    const known = this.#objects.get(keyOfItem(item));
    if (known?.identity === identity) return known;
    this.clear(item);
    const { resource, namespace, name } = item;
    const flagged: Flagged = {
      resource,
      namespace,
      name,
      identity,
      confirmed: new Set(),
      dueAt: undefined,
      action: 'none',
    };
    this.#objects.set(keyOfItem(item), flagged);
    return flagged;
  }

  clear(item: Item): void {
    const known = this.#objects.size > 0 && this.#objects.get(keyOfItem(item));
    if (!known) return;
    this.#count(known.confirmed, -1);
    this.#objects.delete(keyOfItem(item));
  }

  confirm(flagged: Flagged, states: Iterable<string>): void {
    if (this.#objects.get(keyOfItem(flagged)) !== flagged) return;
    this.#count(flagged.confirmed, -1);
    flagged.confirmed = new Set(states);
    this.#count(flagged.confirmed, 1);
  }

  some(matches: (flagged: Flagged) => boolean): boolean {
    return [...this.#objects.values()].some(matches);
  }

  /** Those that are due, by namespace. */
  due(now: number): Map<string, Flagged[]> {
    const due = [...this.#objects.values()].filter(({ dueAt = Infinity }) => dueAt <= now);
    return groupBy(due, ({ namespace }) => namespace);
  }

  counts(): PartStatus['findings'] {
    return [...this.#counts].map(([key, count]) => {
      const [severity = '', rule = ''] = key.split(' ');
      return { rule, severity, count };
    });
  }

  #count(states: Iterable<string>, sign: 1 | -1): void {
    for (const state of states) {
      const key = state.split(' ', 2).join(' ');
      this.#counts.set(key, (this.#counts.get(key) ?? 0) + sign);
    }
  }
}
