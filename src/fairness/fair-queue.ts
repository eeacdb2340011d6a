import { Debts } from './debts.js';
import type { Steps } from './steps.js';

/** Whose work it is: one namespace's reviews, say, or its audit. */
export interface Flow {
  readonly name: string;
  /** It goes before every flow without this, for as long as it is not in debt itself. */
  readonly isUrgent?: boolean;
  /** No caller waits for it. All such flows together get as much CPU as all the others. */
  readonly isBackground?: boolean;
}

export interface RunOptions {
  /** Work whose signal has aborted is dropped unstarted, and rejects. */
  readonly signal?: AbortSignal;
  readonly onStart?: () => void;
  readonly onCost?: (cpuMs: number) => void;
}

interface Job extends RunOptions {
  readonly run: () => void;
  readonly reject: (error: unknown) => void;
}

/** Those that compete count the CPU that they have had on one scale, and the lowest goes next. */
interface Served {
  served: number;
}

interface Lane extends Served {
  /** What its last flow had been served before it ran. A flow that joins starts just below. */
  level: number;
}

interface Queue extends Flow, Served {
  readonly jobs: Job[];
  readonly lane: Lane;
  /** Its last job took a whole turn. */
  isSlow?: boolean;
}

/** How long jobs run before the event loop reads its sockets again: as long as that last took, within these bounds. */
const TURN_MS = { least: 2, most: 50 };
/** After a longer job, debtors and audits wait as long again. Others need several turns to connect, read and answer. */
const LONG_JOB_MS = 50;
/** An urgent flow is made to rest only past this debt, which takes a flood and not just a dear object. */
const URGENT_DEBT_MS = 1500;
/** Short jobs run up no debt, so an urgent backlog of them goes first for only so long at a time. */
const URGENT_LEAD_MS = 50;
const [CLEAR, TOLERATED, IN_DEBT] = [0, 1, 2];
/**
 * Node accepts few connections in a turn. So while callers keep connecting, slow backlogs pause after each job for this many
 * times its length, and turns are quick. Callers count as connecting for a moment after the last one, or after a long job.
 */
const PAUSE = { times: 4, mostMs: 500, momentMs: 25 };
/** With more jobs waiting, a flow stands back for urgent work as a debtor does, however short each job is. */
const LONG_BACKLOG = 32;
/** Reading the CPU time costs as much as a short job. A long one may be charged this much too much. */
const CPU_SAMPLE_MS = 10;
const RECHECK_MS = 10;
const REMEMBER_LONGEST_MS = 10_000;

/**
 * Shares the event loop between flows by the CPU that they spend, as start-time fair queuing shares a link.
 * A flow with little to do waits for one job of another's at most, however long that other's backlog is.
 */
export class FairQueue {
  readonly debts = new Debts();
  readonly #queues = new Map<string, Queue>();
  readonly #foreground: Lane = { served: 0, level: 0 };
  readonly #background: Lane = { served: 0, level: 0 };
  /** Urgent work that is between two of its steps. */
  readonly #holds = new Set<{ readonly flow: Flow }>();
  #cpu = { ms: 0, at: -Infinity };
  #restUntil = 0;
  #pauseUntil = 0;
  #connectingUntil = 0;
  #hasConnected = false;
  #longest = { ms: 0, at: 0 };
  #turnRequestedAt: number | undefined;
  #waking: NodeJS.Timeout | undefined;

  /** For how long one job has lately kept the event loop from everything else. */
  get longestJobMs(): number {
    return performance.now() - this.#longest.at < REMEMBER_LONGEST_MS ? this.#longest.ms : 0;
  }

  noteConnection(): void {
    this.#hasConnected = true;
  }

  run<T>(flow: Flow, work: () => T, options: RunOptions = {}): Promise<T> {
    return this.#add(flow, work, options, 'push');
  }

  /** Runs each step in its turn. What a flow has begun goes before what it has not. */
  async runSteps<T>(flow: Flow, steps: Steps<T>, options: RunOptions = {}): Promise<T> {
    const hold = { flow };
    if (flow.isUrgent && !flow.isBackground) this.#holds.add(hold);
    try {
      let next = await this.run(flow, () => steps.next(), options);
      while (!next.done) {
        const resume = await next.value.then(
          (value) => () => steps.next(value),
          (error: unknown) => () => steps.throw(error),
        );
        next = await this.#add(flow, resume, options, 'unshift');
      }
      return next.value;
    } finally {
      this.#holds.delete(hold);
    }
  }

  #add<T>(flow: Flow, work: () => T, options: RunOptions, where: 'push' | 'unshift'): Promise<T> {
    return new Promise((resolve, reject) => {
      const lane = flow.isBackground ? this.#background : this.#foreground;
      const queue = this.#queues.get(flow.name) ?? { ...flow, jobs: [], lane, served: -Infinity };
      this.#queues.set(flow.name, queue);
      if (queue.jobs.length === 0) queue.served = Math.max(queue.served, lane.level - 0.001);
      queue.jobs[where]({ ...options, run: () => resolve(work()), reject });
      this.#requestTurn();
    });
  }

  #requestTurn(): void {
    if (this.#turnRequestedAt !== undefined) return;
    const requestedAt = (this.#turnRequestedAt = performance.now());
    setImmediate(() => this.#turn(performance.now() - requestedAt));
  }

  #turn(waitedMs: number): void {
    this.#turnRequestedAt = undefined;
    // The moment counts from here, since reading the sockets may itself have taken longer.
    if (this.#hasConnected) this.#connectingUntil = performance.now() + PAUSE.momentMs;
    this.#hasConnected = false;
    const wantedMs = performance.now() < this.#connectingUntil ? 0 : waitedMs;
    const endsAt = performance.now() + Math.min(Math.max(wantedMs, TURN_MS.least), TURN_MS.most);
    let hasRun = false;
    if (performance.now() - this.#cpu.at > CPU_SAMPLE_MS) this.#cpu = { ms: cpuMs(), at: performance.now() };
    for (let queue = this.#next(); queue; queue = this.#next()) {
      // What has been done is answered when the turn ends, and must not wait for a job that may be long.
      if (hasRun && this.#standingOf(queue) !== CLEAR) return this.#requestTurn();
      this.#runFirst(queue);
      hasRun = true;
      if (performance.now() > endsAt) return this.#requestTurn();
    }
    if ([...this.#queues.values()].every(({ jobs }) => jobs.length === 0)) return this.#queues.clear();
    // Only flows that have to wait are left.
    clearTimeout(this.#waking);
    this.#waking = setTimeout(() => this.#requestTurn(), RECHECK_MS);
  }

  #next(): Queue | undefined {
    // No flow runs between the steps of urgent work that stands better.
    let held = IN_DEBT + 1;
    for (const { flow } of this.#holds) held = Math.min(held, this.#standingOf(flow));
    let next: Queue | undefined;
    for (const queue of this.#queues.values()) {
      while (queue.jobs[0]?.signal?.aborted) queue.jobs[0].reject(queue.jobs.shift()?.signal?.reason);
      if (queue.jobs.length === 0) {
        if (queue.served <= queue.lane.level) this.#queues.delete(queue.name);
        continue;
      }
      const standing = this.#standingOf(queue);
      const canWait = queue.isBackground === true || (!queue.isUrgent && queue.jobs.length > LONG_BACKLOG);
      const waits = this.#mustRest(queue, standing) || standing > held || (canWait && held < IN_DEBT);
      if (!waits && (!next || this.#goesBefore(queue, next))) next = queue;
    }
    return next;
  }

  #mustRest({ name, isUrgent, isBackground, isSlow, jobs }: Queue, standing: number): boolean {
    const now = performance.now();
    const isPause = now < Math.min(this.#pauseUntil, this.#connectingUntil);
    if (standing === IN_DEBT || (isBackground && !isUrgent)) return isPause || now < this.#restUntil;
    return isPause && !isUrgent && ((isSlow === true && jobs.length > 1) || this.debts.isInDebt(name, 0));
  }

  #standingOf({ name, isUrgent, isBackground }: Flow): number {
    if (!this.debts.isInDebt(name, isBackground ? 0 : undefined)) return CLEAR;
    return isUrgent && !isBackground && !this.debts.isInDebt(name, URGENT_DEBT_MS) ? TOLERATED : IN_DEBT;
  }

  #goesFirst(queue: Queue): boolean {
    const isFarAhead = queue.jobs.length > 1 && queue.served - queue.lane.level > URGENT_LEAD_MS;
    return queue.isUrgent === true && !isFarAhead && this.#standingOf(queue) === CLEAR;
  }

  #goesBefore(a: Queue, b: Queue): boolean {
    if (a.lane !== b.lane) return a.lane.served === b.lane.served ? !a.isBackground : a.lane.served < b.lane.served;
    return this.#goesFirst(a) === this.#goesFirst(b) ? a.served < b.served : this.#goesFirst(a);
  }

  #runFirst(queue: Queue): void {
    const job = queue.jobs.shift();
    const startedAt = performance.now();
    try {
      job?.onStart?.();
      job?.run();
    } catch (error) {
      job?.reject(error);
    }
    const now = performance.now();
    const ms = now - startedAt;
    // A long job may have been kept waiting for a core. Asking for each short one would cost more than it tells.
    const cost = ms > TURN_MS.least ? Math.min(cpuMs() - this.#cpu.ms, ms) : ms;
    this.#charge(queue, cost);
    job?.onCost?.(cost);
    queue.isSlow = ms > TURN_MS.least;
    if (queue.isSlow) this.#pauseUntil = Math.max(this.#pauseUntil, now + Math.min(PAUSE.times * ms, PAUSE.mostMs));
    if (ms <= LONG_JOB_MS) return;
    this.#restUntil = now + ms;
    this.#connectingUntil = now + PAUSE.momentMs;
    if (ms >= this.longestJobMs) this.#longest = { ms, at: now };
  }

  #charge(queue: Queue, cpuMs: number): void {
    const { lane } = queue;
    // A lane that has nothing to do saves up no more than this one job.
    const other = lane === this.#foreground ? this.#background : this.#foreground;
    other.served = Math.max(other.served, lane.served);
    lane.served += cpuMs;
    if (!this.#goesFirst(queue)) lane.level = Math.max(lane.level, queue.served);
    queue.served += cpuMs;
    this.debts.charge(queue.name, cpuMs);
  }
}

function cpuMs(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}
