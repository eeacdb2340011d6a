import { Debts } from './debts.js';

/** Whose work it is: one namespace's reviews, say, or its audit. */
export interface Flow {
  readonly name: string;
  /** It goes before every flow without this, for as long as it is not in debt itself. */
  readonly isUrgent?: boolean;
}

export interface RunOptions {
  /** Work whose signal has aborted is dropped unstarted, and rejects. */
  readonly signal?: AbortSignal;
  /** It goes on with what its flow has begun, and so comes before what the flow has yet to begin. */
  readonly resumes?: boolean;
  readonly onCost?: (cpuMs: number) => void;
}

interface Job extends RunOptions {
  readonly run: () => void;
  readonly reject: (error: unknown) => void;
}

interface Queue extends Flow {
  readonly jobs: Job[];
  /** The CPU that it has had, on a scale that all flows share. The lowest goes next. */
  served: number;
}

/** How long jobs run before the event loop reads its sockets again. */
const TURN_MS = 2;
/** After a longer job, flows in debt wait as long again. Others need several turns to connect, read and answer. */
const LONG_JOB_MS = 50;
/** An urgent flow is made to wait only past this debt, which takes a flood and not just a dear object. */
const URGENT_DEBT_MS = 1500;
const RECHECK_MS = 10;
const REMEMBER_LONGEST_MS = 10_000;

/**
 * Shares the event loop between flows by the CPU that they spend, as start-time fair queuing shares a link.
 * A flow with little to do waits for one job of another's at most, however long that other's backlog is.
 */
export class FairQueue {
  readonly debts = new Debts();
  readonly #queues = new Map<string, Queue>();
  /** What the flow that ran last had been served before it did. A flow that joins starts just below. */
  #served = 0;
  #restUntil = 0;
  readonly #holds = new Set<{ readonly flow: Flow }>();
  #longest = { ms: 0, at: 0 };
  #isTurnDue = false;
  #waking: NodeJS.Timeout | undefined;

  /** For how long one job has lately kept the event loop from everything else. */
  get longestJobMs(): number {
    return performance.now() - this.#longest.at < REMEMBER_LONGEST_MS ? this.#longest.ms : 0;
  }

  /** Runs `work` in its turn. Only what it does before it returns is charged. */
  run<T>(flow: Flow, work: () => T, options: RunOptions = {}): Promise<Awaited<T>> {
    return new Promise((resolve, reject) => {
      const queue = this.#queues.get(flow.name) ?? { ...flow, jobs: [], served: -Infinity };
      this.#queues.set(flow.name, queue);
      if (queue.jobs.length === 0) queue.served = Math.max(queue.served, this.#served - 0.001);
      const job = { ...options, run: () => resolve(work() as Awaited<T>), reject };
      queue.jobs[options.resumes ? 'unshift' : 'push'](job);
      this.#requestTurn();
    });
  }

  /** Starts no job of a flow in debt until this flow's `work` has settled, so that none falls between its steps. */
  holdDebtors<T>(flow: Flow, work: Promise<T>): Promise<T> {
    const hold = { flow };
    this.#holds.add(hold);
    return work.finally(() => this.#holds.delete(hold));
  }

  #requestTurn(): void {
    if (this.#isTurnDue) return;
    this.#isTurnDue = true;
    setImmediate(() => this.#turn());
  }

  #turn(): void {
    this.#isTurnDue = false;
    const endsAt = performance.now() + TURN_MS;
    for (let queue = this.#next(); queue; queue = this.#next()) {
      this.#runFirst(queue);
      if (performance.now() > endsAt) return this.#requestTurn();
    }
    if ([...this.#queues.values()].every(({ jobs }) => jobs.length === 0)) return this.#queues.clear();
    // Only flows in debt are left.
    clearTimeout(this.#waking);
    this.#waking = setTimeout(() => this.#requestTurn(), RECHECK_MS);
  }

  #next(): Queue | undefined {
    const debtorsWait =
      performance.now() < this.#restUntil || [...this.#holds].some(({ flow }) => !this.#isDebtor(flow));
    let next: Queue | undefined;
    for (const queue of this.#queues.values()) {
      while (queue.jobs[0]?.signal?.aborted) queue.jobs[0].reject(queue.jobs.shift()?.signal?.reason);
      if (queue.jobs.length === 0) {
        if (queue.served <= this.#served) this.#queues.delete(queue.name);
      } else if (!debtorsWait || !this.#isDebtor(queue)) {
        if (!next || this.#goesBefore(queue, next)) next = queue;
      }
    }
    return next;
  }

  #isDebtor({ name, isUrgent }: Flow): boolean {
    return this.debts.isInDebt(name, isUrgent ? URGENT_DEBT_MS : undefined);
  }

  #goesFirst({ name, isUrgent = false }: Flow): boolean {
    return isUrgent && !this.debts.isInDebt(name);
  }

  #goesBefore(a: Queue, b: Queue): boolean {
    return this.#goesFirst(a) === this.#goesFirst(b) ? a.served < b.served : this.#goesFirst(a);
  }

  #runFirst(queue: Queue): void {
    const job = queue.jobs.shift();
    const [startedAt, cpuBefore] = [performance.now(), cpuMs()];
    try {
      job?.run();
    } catch (error) {
      job?.reject(error);
    }
    const now = performance.now();
    const ms = now - startedAt;
    // The process's CPU includes that of V8's own threads, which may be at work for someone else.
    const cost = Math.min(cpuMs() - cpuBefore, ms);
    if (!this.#goesFirst(queue)) this.#served = Math.max(this.#served, queue.served);
    queue.served += cost;
    this.debts.charge(queue.name, cost);
    job?.onCost?.(cost);
    if (ms <= LONG_JOB_MS) return;
    this.#restUntil = now + ms;
    if (ms >= this.longestJobMs) this.#longest = { ms, at: now };
  }
}

function cpuMs(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}
