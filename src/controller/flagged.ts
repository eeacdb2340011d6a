import { groupBy } from '../collections/group-by.js';
import type { Finding } from '../engine/finding.js';
import { keyOf } from '../meta/object.js';
import type { PartStatus } from '../telemetry/metrics.js';
import { identityOf } from './events.js';
import { type Item, keyOfItem } from './work-queue.js';

/** What an object's findings call for, the most pressing first. */
export const ACTIONS = ['quarantine', 'event', 'none'] as const;

/** An item with findings. Only their states are kept: one object can have thousands. */
export interface Flagged extends Item {
  /** Tells it from a later object of the same name. */
  readonly identity: string;
  /** Those that have lasted, that a fresh read bore out, and that have been reported. Set it through `confirm`. */
  confirmed: ReadonlySet<string>;
  /** When to act on its other findings, by `performance.now`. Undefined if it has none. */
  dueAt: number | undefined;
  action: (typeof ACTIONS)[number];
}

export function stateOf({ rule }: Item, finding: Finding): string {
  return `${finding.severity} ${identityOf(finding)}${rule ? ` ${keyOf(finding)}` : ''}`;
}

/** The objects with findings, and a running count of those findings. */
export class FlaggedObjects {
  readonly #objects = new Map<string, Flagged>();
  /** By severity and rule. */
  readonly #counts = new Map<string, number>();
  /** In how many namespaces a rule on state has each finding. A cluster-wide policy's counts once. */
  readonly #sightings = new Map<string, number>();

  /** The object's entry. One that was deleted and made again starts afresh. */
  flag(item: Item, identity: string): Flagged {
    const known = this.#objects.get(keyOfItem(item));
    if (known?.identity === identity) return known;
    this.clear(item);
    const { resource, namespace, name, rule } = item;
    const flagged: Flagged = {
      resource,
      namespace,
      name,
      rule,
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
    this.#count(known, -1);
    this.#objects.delete(keyOfItem(item));
  }

  confirm(flagged: Flagged, states: Iterable<string>): void {
    if (this.#objects.get(keyOfItem(flagged)) !== flagged) return;
    this.#count(flagged, -1);
    flagged.confirmed = new Set(states);
    this.#count(flagged, 1);
  }

  all(): Iterable<Flagged> {
    return this.#objects.values();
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

  #count({ confirmed, rule }: Flagged, sign: 1 | -1): void {
    for (const state of confirmed) {
      if (rule) {
        const sightings = (this.#sightings.get(state) ?? 0) + sign;
        if (sightings === 0) this.#sightings.delete(state);
        else this.#sightings.set(state, sightings);
        if (sightings !== (sign > 0 ? 1 : 0)) continue;
      }
      const key = state.split(' ', 2).join(' ');
      this.#counts.set(key, (this.#counts.get(key) ?? 0) + sign);
    }
  }
}
