import type { Debts } from '../fairness/debts.js';
import type { Flow } from '../fairness/fair-queue.js';
import { MAX_BODY_BYTES, START_BYTES } from './body.js';

/** One namespace's share. An ordinary burst, such as a GitOps tool's 20 writes at a time, stays within it. */
const MAX_REVIEWS = 32;
const MAX_BYTES = 4 * 1024 * 1024;
/** More than that may be read, if they are small, since most of a denial's time is a wait that they can share. */
const MAX_STARTED = 256;
/** For the large bodies of all namespaces together. */
const LARGE_BODIES_BUDGET = 4 * MAX_BODY_BYTES;

export interface Entry {
  readonly flow: Flow;
  readonly bytes: number;
  /** It gets its answer without having been judged. */
  readonly isLate?: boolean;
}

class Load {
  reviews = 0;
  bytes = 0;

  add({ bytes }: Entry, sign: 1 | -1): void {
    this.reviews += sign;
    this.bytes += sign * bytes;
  }
}

interface FlowLoad {
  readonly all: Load;
  readonly started: Load;
  /** One of its reviews has been late since it last had none. */
  isBehind?: boolean | undefined;
}

const areTooMany = (reviews: number, bytes: number, most: number): boolean =>
  reviews > most || (reviews > 1 && bytes > MAX_BYTES);

/** The reviews that have no answer yet. It bounds the memory that they take, by letting only so many be read. */
export class Backlog {
  readonly #flows = new Map<string, FlowLoad>();
  readonly #waiting = new Map<Entry, () => void>();
  #largeBytes = 0;

  constructor(private readonly debts: Debts) {}

  /** Resolves when the review may be read and judged. Undefined if it may be at once. */
  add(entry: Entry): Promise<void> | undefined {
    const { all, started } = this.#loadOf(entry);
    const isNext = all.reviews === started.reviews && (this.#waiting.size === 0 || largeBytesOf(entry) === 0);
    all.add(entry, 1);
    if (isNext && this.#fitsShare(entry) && this.#fitsBudget(entry)) {
      this.#count(entry, 1);
      return undefined;
    }
    return new Promise((resolve) => {
      this.#waiting.set(entry, resolve);
      this.#startWaiting();
    });
  }

  remove(entry: Entry): void {
    if (!this.#waiting.delete(entry)) this.#count(entry, -1);
    const load = this.#loadOf(entry);
    load.all.add(entry, -1);
    load.isBehind ||= entry.isLate;
    if (load.all.reviews === 0) this.#flows.delete(entry.flow.name);
    if (this.#waiting.size > 0) this.#startWaiting();
  }

  /** Whether the review's namespace has more reviews or bytes under way than its share. */
  isCrowded(entry: Entry): boolean {
    const { reviews, bytes } = this.#loadOf(entry).all;
    return areTooMany(reviews, bytes, MAX_REVIEWS);
  }

  /** Whether the review's namespace asks for more than its share, in reviews, in bytes or in CPU. */
  isOverShare(entry: Entry): boolean {
    return this.isCrowded(entry) || this.debts.isInDebt(entry.flow.name);
  }

  /**
   * Those within their share get the budget first. Each namespace's start in the order in which they came, until it falls
   * behind. Then the newest go first, or each would be read just before it is late, and none be judged.
   */
  #startWaiting(): void {
    const inOrder: [Entry, () => void][] = [];
    const behind: typeof inOrder = [];
    for (const one of this.#waiting) (this.#loadOf(one[0]).isBehind ? behind : inOrder).push(one);
    inOrder.push(...behind.reverse());
    const blocked = new Set<string>();
    let isBudgetAwaited = false;
    for (const overShare of [false, true]) {
      for (const [entry, start] of inOrder) {
        if (blocked.has(entry.flow.name) || this.isOverShare(entry) !== overShare) continue;
        const fitsShare = this.#fitsShare(entry);
        const lacksBudget: boolean = largeBytesOf(entry) > 0 && (isBudgetAwaited || !this.#fitsBudget(entry));
        isBudgetAwaited ||= fitsShare && lacksBudget;
        if (!fitsShare || lacksBudget) {
          blocked.add(entry.flow.name);
          continue;
        }
        this.#waiting.delete(entry);
        this.#count(entry, 1);
        start();
      }
    }
  }

  #fitsShare(entry: Entry): boolean {
    const { reviews, bytes } = this.#loadOf(entry).started;
    return !areTooMany(reviews + 1, bytes + entry.bytes, MAX_STARTED);
  }

  #fitsBudget(entry: Entry): boolean {
    return this.#largeBytes + largeBytesOf(entry) <= LARGE_BODIES_BUDGET;
  }

  #count(entry: Entry, sign: 1 | -1): void {
    this.#loadOf(entry).started.add(entry, sign);
    this.#largeBytes += sign * largeBytesOf(entry);
  }

  #loadOf({ flow }: Entry): FlowLoad {
    let load = this.#flows.get(flow.name);
    if (!load) this.#flows.set(flow.name, (load = { all: new Load(), started: new Load() }));
    return load;
  }
}

/** Small bodies have been read already, and cluster DNS's own objects never wait for a tenant's. */
function largeBytesOf({ flow, bytes }: Entry): number {
  return bytes > START_BYTES && !flow.isUrgent ? bytes : 0;
}
