import type { ChildProcess } from 'node:child_process';
import type { DestinationStream, Logger } from 'pino';
import { removeFirst } from '../../collections/remove-first.js';
import { partOfCatalog } from '../../engine/catalog.js';
import type { Debts } from '../../fairness/debts.js';
import { type Policy, settingsOf } from '../../policy/policy.js';
import type { Metrics, PartStatus } from '../../telemetry/metrics.js';
import { messageOf } from '../../text/error.js';
import { WORKER_DOWN } from '../../webhook/evaluation-errors.js';
import { CLEAN } from '../../webhook/outcome.js';
import type { Job, Part, Verdict } from '../../webhook/part.js';
import { BadRequest } from '../../webhook/review.js';
import type { Task } from './left-out.js';
import { type FromWorker, HEARTBEAT_MS, type WorkerSetup } from './messages.js';
import { Outbox } from './outbox.js';
import { spawnWorker } from './spawn.js';

/** The dearest legal object takes about one. They are counted, and not timed, in case it is this process that stalls. */
const MAX_MISSED_HEARTBEATS = 10;
/** For loading its code on a busy machine. */
const HEARTBEATS_TO_START = 60;
/** Each start lists the cluster again, so starts that follow each other quickly are spaced out. */
const BACKOFF_MS = { least: 100, most: 10_000, resetAfter: 60_000 };
/** Then what was left out gets another chance, at the price of a restart. */
const LEFT_OUT_MS = 60 * 60_000;

const DOWN: Verdict = { outcome: { ...CLEAN, errors: [WORKER_DOWN] } };

export interface SupervisorSetup {
  readonly worker: WorkerSetup;
  readonly policy: () => Policy;
  readonly debts: Debts;
  readonly metrics: Metrics;
  readonly log: Logger;
  /** Where the worker's log lines go. */
  readonly output: DestinationStream;
}

/** One worker, from its start to its end. */
interface Life {
  readonly child: ChildProcess;
  readonly outbox: Outbox;
  readonly startedAt: number;
  readonly reviews: { readonly id: number; resolve(verdict: Verdict): void; reject(error: Error): void }[];
  policy: Policy;
  missedHeartbeats: number;
  heartbeat?: { readonly status: PartStatus; readonly hasLoaded: boolean };
  /** What it is doing now, if it says. */
  task?: Task | undefined;
}

const takeReview = ({ reviews }: Life, id: number) => removeFirst(reviews, (one) => one.id === id);

/** Runs the rules that fail open in a worker process, and replaces it when it dies or hangs. */
export class Supervisor implements Part {
  readonly catalog = partOfCatalog(false);
  readonly #watching = setInterval(() => this.#watch(), HEARTBEAT_MS);
  #life: Life | undefined;
  #leftOut: readonly Task[] = [];
  #timer: NodeJS.Timeout | undefined;
  #backoffMs = BACKOFF_MS.least;
  #hasFailed = false;
  #lastId = 0;

  constructor(private readonly setup: SupervisorSetup) {
    const { metrics } = setup;
    metrics.gauge('worker_up', '1 while the worker runs and has loaded its cache.', () => Number(this.#isUp()));
    metrics.gauge(
      'worker_left_out',
      'Kinds in a namespace that the worker leaves out, since it failed on them.',
      () => this.#leftOut.length,
    );
    // One that spins would never notice that it is alone.
    process.once('exit', () => this.stop());
    this.#start();
  }

  status(): PartStatus[] {
    return this.#life?.heartbeat ? [this.#life.heartbeat.status] : [];
  }

  /** The first worker is still loading its cache. */
  isStarting(): boolean {
    return !this.#hasFailed && !this.#isUp();
  }

  judge(job: Job, signal: AbortSignal): Promise<Verdict> {
    const life = this.#life;
    if (!life) return Promise.resolve(DOWN);
    const id = ++this.#lastId;
    this.#sendPolicy(life);
    life.outbox.send({ type: 'review', id, job });
    signal.addEventListener('abort', () => takeReview(life, id) && life.outbox.send({ type: 'cancel', id }));
    return new Promise((resolve, reject) => life.reviews.push({ id, resolve, reject }));
  }

  stop(): void {
    clearInterval(this.#watching);
    clearTimeout(this.#timer);
    this.#end();
  }

  #isUp(): boolean {
    return this.#life?.heartbeat?.hasLoaded === true;
  }

  #start(): void {
    const policy = this.setup.policy();
    const child = spawnWorker();
    const missedHeartbeats = -HEARTBEATS_TO_START;
    const life: Life = (this.#life = {
      child,
      outbox: new Outbox(child),
      startedAt: performance.now(),
      reviews: [],
      policy,
      missedHeartbeats,
    });
    child.on('message', (messages: FromWorker[]) => messages.forEach((one) => this.#receive(life, one)));
    child.on('error', (error) => this.#replace(life, messageOf(error)));
    // Unlike `exit`, this comes after its last message.
    child.on('close', (code, signal) => this.#replace(life, `it ended with ${signal ?? `status ${code ?? ''}`}`));
    const leftOut = this.#leftOut;
    life.outbox.send({
      type: 'start',
      ...this.setup.worker,
      settings: settingsOf(policy),
      announces: this.#hasFailed,
      leftOut,
    });
    if (leftOut.length === 0) return;
    this.#timer = setTimeout(() => {
      this.setup.log.info({ leftOut }, 'restarting the worker, to try again what it left out');
      this.#leftOut = [];
      this.#end();
      this.#start();
    }, LEFT_OUT_MS);
  }

  #receive(life: Life, message: FromWorker): void {
    const { debts, metrics, output } = this.setup;
    life.missedHeartbeats = 0;
    if (message.type === 'heartbeat') life.heartbeat = message;
    else if (message.type === 'task') life.task = message.task;
    else if (message.type === 'cost') debts.charge(message.flow, message.cpuMs);
    else if (message.type === 'error') metrics.countError(message.source);
    else if (message.type === 'log') output.write(message.line);
    else {
      const review = takeReview(life, message.id);
      if (message.type === 'verdict') review?.resolve({ outcome: message.outcome ?? CLEAN, dryRun: message.dryRun });
      else
        review?.reject(message.status ? new BadRequest(message.status, message.message) : new Error(message.message));
    }
  }

  #watch(): void {
    const life = this.#life;
    if (!life) return;
    this.#sendPolicy(life);
    if (++life.missedHeartbeats > MAX_MISSED_HEARTBEATS) this.#replace(life, 'it stopped answering');
  }

  #sendPolicy(life: Life): void {
    const policy = this.setup.policy();
    if (policy !== life.policy) life.outbox.send({ type: 'policy', settings: settingsOf((life.policy = policy)) });
  }

  #replace(life: Life, reason: string): void {
    if (life !== this.#life) return;
    const { metrics, log } = this.setup;
    this.#end();
    this.#hasFailed = true;
    if (life.task) this.#leftOut = [...this.#leftOut, life.task];
    metrics.workerRestarts.inc();
    log.error({ reason, leavingOut: life.task }, 'replacing the worker; its rules fail open meanwhile');
    if (performance.now() - life.startedAt > BACKOFF_MS.resetAfter) this.#backoffMs = BACKOFF_MS.least;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#start(), this.#backoffMs);
    this.#backoffMs = Math.min(2 * this.#backoffMs, BACKOFF_MS.most);
  }

  #end(): void {
    const life = this.#life;
    this.#life = undefined;
    life?.child.kill('SIGKILL');
    life?.outbox.clear();
    for (const review of life?.reviews ?? []) review.resolve(DOWN);
  }
}
