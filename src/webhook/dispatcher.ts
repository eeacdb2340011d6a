import { removeFirst } from '../collections/remove-first.js';
import type { FairQueue, Flow } from '../fairness/fair-queue.js';
import type { Policy } from '../policy/policy.js';
import type { Webhook } from '../telemetry/metrics.js';
import { isClosed } from './admission.js';
import { Backlog, type Entry } from './backlog.js';
import { type Body, START_BYTES } from './body.js';
import { concerns, enforces, flowOf, isNeverExcess, isOwnWrite, namespaceIn } from './concerns.js';
import { excess, late } from './evaluation-errors.js';
import { CLEAN, merged, type Outcome, resultOf } from './outcome.js';
import type { Part, Verdict } from './part.js';
import { BadRequest, type Head, headOf, peekHead } from './review.js';

/** The longest that the API server can be told to wait. */
const MAX_TIMEOUT_MS = 30_000;
/** The rest of the timeout is for the answer's way back. */
const SHARE_OF_TIMEOUT = 0.85;
/**
 * An excess is refused sooner. One that fails open goes sooner still in a crowd, since so many callers may have spent long on
 * connecting, the first among them too. None goes at once, which would only make a flood come faster.
 */
const SHARE_FOR_EXCESS = { usual: 0.7, inCrowd: 0.4, least: 0.2 };
/** Without a reason, each abort would capture a stack trace. */
const ANSWERED = new Error('the review has been answered');
const TICK_MS = 25;
/** For large reviews whose head doesn't come first, as it does in the API server's. */
const UNKNOWN_FLOW: Flow = { name: 'other reviews' };

export interface Arrival {
  readonly webhook: Webhook;
  readonly failClosed: boolean;
  readonly body: Body;
  /** By `performance.now`. */
  readonly arrivedAt: number;
  /** The earliest that its caller may have begun to wait. */
  readonly calledAt: number;
  /** How long the API server waits, if it said. */
  readonly timeoutMs: number | undefined;
  /** Aborts when the caller has gone, or has been answered before all parts were done. */
  readonly ending: AbortController;
}

export interface Answer extends Verdict {
  readonly head: Head;
  /** For how long it can be held back, and still be in time. */
  readonly spareMs: number;
}

interface Pending extends Entry {
  readonly arrival: Arrival;
  head: Head | undefined;
  readonly verdicts: Map<Part, Verdict>;
  /** Its namespace was over its share at some time while it waited. Answering the others must not clear it of that. */
  wasOverShare?: boolean;
  wasInCrowd?: boolean;
  isLate?: boolean;
  stopWaiting?: () => void;
}

/**
 * Hands each review to the parts that it concerns, and answers it in time whatever they do. The API server would let a
 * late review pass, so a namespace that makes its own reviews late has them refused.
 */
export class Dispatcher {
  readonly #backlog: Backlog;
  readonly #pending: Pending[] = [];
  #ticking: NodeJS.Timeout | undefined;

  /** The first of the `parts` has what fails closed. The last is given what concerns none, to tell if it is a review. */
  constructor(
    private readonly parts: readonly Part[],
    private readonly queue: FairQueue,
    private readonly policy: () => Policy,
    private readonly ownNamespace: string | undefined,
    private readonly onFlood?: () => void,
  ) {
    this.#backlog = new Backlog(queue.debts);
  }

  /** Rejects with a BadRequest, or with anything once the caller has gone. */
  async review(arrival: Arrival): Promise<Answer> {
    const { body, ending } = arrival;
    const start = await body.start();
    const head = peekHead(start) ?? (body.bytes <= START_BYTES ? headOf(start) : undefined);
    if (head && isOwnWrite(head, this.ownNamespace)) return { head, outcome: CLEAN, spareMs: 0 };
    const flow = head ? flowOf(head, this.policy()) : UNKNOWN_FLOW;
    const pending: Pending = { arrival, head, flow, bytes: body.bytes, verdicts: new Map() };
    const turn = this.#backlog.add(pending);
    this.#pending.push(pending);
    this.#ticking ??= setInterval(() => this.#endLate(), TICK_MS).unref();
    try {
      await new Promise<void>((resolve, reject) => {
        pending.stopWaiting = resolve;
        this.#judge(pending, turn).then(resolve, reject);
      });
      ending.signal.throwIfAborted();
      return this.#conclude(pending);
    } finally {
      removeFirst(this.#pending, (one) => one === pending);
      this.#backlog.remove(pending);
    }
  }

  async #judge(pending: Pending, turn: Promise<void> | undefined): Promise<void> {
    const { webhook, failClosed, arrivedAt, timeoutMs, ending } = pending.arrival;
    const { signal } = ending;
    if (turn) await turn;
    // Its turn came because those before it were answered unjudged, and it is about to be too.
    if (pending.isLate) return;
    const body = await pending.arrival.body.whole();
    const head = (pending.head ??= await this.queue.run(pending.flow, () => headOf(body), { signal }));
    signal.throwIfAborted();
    const job = {
      webhook,
      kind: head.kind.kind,
      namespace: namespaceIn(head),
      flow: pending.flow,
      body,
      timeoutMs: timeoutMs && Math.max(timeoutMs - (performance.now() - arrivedAt), 0),
    };
    await Promise.all(
      this.#partsFor(webhook, head).map(async (part) => {
        const verdict = await part.judge({ ...job, failClosed: failClosed && part === this.parts[0] }, signal);
        pending.verdicts.set(part, verdict);
      }),
    );
  }

  #partsFor(webhook: Webhook, head: Head): readonly Part[] {
    const concerned = this.parts.filter(({ catalog }) => concerns(catalog, webhook, head, this.policy()));
    return concerned.length > 0 ? concerned : this.parts.slice(-1);
  }

  #endLate(): void {
    const now = performance.now();
    // One long job may have hidden a review's arrival, and the next may run past its timeout.
    const blindMs = 2 * this.queue.longestJobMs;
    for (const pending of this.#pending) {
      const { arrivedAt, calledAt, failClosed, ending } = pending.arrival;
      pending.wasInCrowd ||= this.#backlog.isCrowded(pending);
      pending.wasOverShare ||= this.#backlog.isOverShare(pending);
      if (pending.wasOverShare) this.onFlood?.();
      const [limitMs, ageMs] = [limitOf(pending.arrival), now - arrivedAt];
      const excessAfterMs =
        limitMs * SHARE_FOR_EXCESS[pending.wasInCrowd && !failClosed ? 'inCrowd' : 'usual'] - blindMs;
      pending.isLate =
        ageMs >= limitMs * SHARE_OF_TIMEOUT ||
        (now - calledAt >= Math.max(excessAfterMs, limitMs * SHARE_FOR_EXCESS.least) &&
          this.parts.some((part) => this.#isExcess(pending, part)));
      if (pending.isLate || ending.signal.aborted) pending.stopWaiting?.();
    }
    if (this.#pending.length > 0) return;
    clearInterval(this.#ticking);
    this.#ticking = undefined;
  }

  #conclude(pending: Pending): Answer {
    const { head, verdicts, arrival } = pending;
    if (!head) throw new BadRequest(408, 'the body could not be read in time');
    const parts = this.#partsFor(arrival.webhook, head);
    const outcome = merged(parts.map((part) => this.#outcomeOf(part, pending, head)));
    if (parts.some((part) => !verdicts.has(part))) arrival.ending.abort(ANSWERED);
    const dryRun = [...verdicts.values()].find((one) => one.dryRun !== undefined)?.dryRun;
    const spareMs = arrival.calledAt + limitOf(arrival) * SHARE_FOR_EXCESS.usual - performance.now();
    return { head, outcome, dryRun, spareMs };
  }

  #outcomeOf(part: Part, pending: Pending, head: Head): Outcome {
    const outcome = pending.verdicts.get(part)?.outcome;
    if (outcome && !lacksConfirmation(outcome)) return outcome;
    if (this.#isExcess(pending, part)) return { ...CLEAN, errors: [excess(namespaceIn(head))] };
    if (outcome) return outcome;
    const { webhook, failClosed } = pending.arrival;
    const refuses =
      part === this.parts[0] &&
      isClosed(namespaceIn(head), failClosed, this.ownNamespace) &&
      (webhook === 'mutate' || enforces(part.catalog, head, this.policy()));
    return { ...CLEAN, errors: [late(refuses)] };
  }

  /** Whether the review is to be refused if this part has no time for it. */
  #isExcess(pending: Pending, part: Part): boolean {
    const { head, arrival, verdicts } = pending;
    const outcome = verdicts.get(part)?.outcome;
    if (!head || arrival.webhook !== 'validate' || (outcome && !lacksConfirmation(outcome))) return false;
    const isOverShare = pending.wasOverShare === true || this.#backlog.isOverShare(pending);
    return isOverShare && !isNeverExcess(head) && enforces(part.catalog, head, this.policy());
  }
}

const limitOf = ({ timeoutMs = MAX_TIMEOUT_MS }: Arrival): number => Math.min(timeoutMs, MAX_TIMEOUT_MS);

/** A write that passes because the API server could not be asked in time. A flood can bring that about too. */
function lacksConfirmation(outcome: Outcome): boolean {
  const isCall = ({ cause }: Outcome['errors'][number]): boolean => cause === 'fresh-read' || cause === 'reservation';
  return outcome.errors.some(isCall) && resultOf(outcome) === 'unjudged';
}
