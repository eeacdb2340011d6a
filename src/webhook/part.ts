import type { Catalog } from '../engine/catalog.js';
import type { FairQueue, Flow } from '../fairness/fair-queue.js';
import type { Steps } from '../fairness/steps.js';
import type { Webhook } from '../telemetry/metrics.js';
import type { Admission } from './admission.js';
import { CLEAN, type Outcome } from './outcome.js';
import { abridged } from './response.js';
import { parseReview, requestOf } from './review.js';

/** One review, for one part of the catalog. It is plain data, so that another process can be given it. */
export interface Job {
  readonly webhook: Webhook;
  /** It came by a fail-closed route. */
  readonly failClosed: boolean;
  readonly kind: string;
  readonly namespace: string;
  readonly flow: Flow;
  /** Its memory is given back once `judge` has settled, or its signal has aborted. */
  readonly body: Uint8Array;
  /** How much longer the API server will wait for the answer, if it said. */
  readonly timeoutMs: number | undefined;
}

export interface Verdict {
  readonly outcome: Outcome;
  /** Undefined if the body was never read as far as that. */
  readonly dryRun?: boolean | undefined;
}

/** Runs some of the rules and mutations, in this process or another. */
export interface Part {
  readonly catalog: Catalog;
  /** Rejects with a BadRequest for a body that is no review. Once the signal aborts, it need not settle. */
  judge(job: Job, signal: AbortSignal): Promise<Verdict>;
}

export interface PartHooks {
  /** Called before each piece of a review's work. */
  readonly onStart?: (job: Job) => unknown;
  readonly onCost?: (job: Job, cpuMs: number) => unknown;
}

/** The part that runs in this process. All its work on a review, from parsing on, waits for its namespace's turn. */
export class LocalPart implements Part {
  constructor(
    private readonly admission: Admission,
    private readonly queue: FairQueue,
    private readonly hooks: PartHooks = {},
  ) {}

  get catalog(): Catalog {
    return this.admission.catalog;
  }

  judge(job: Job, signal: AbortSignal): Promise<Verdict> {
    const { onStart, onCost } = this.hooks;
    const options = { signal, onStart: () => onStart?.(job), onCost: (cpuMs: number) => onCost?.(job, cpuMs) };
    return this.queue.runSteps(job.flow, this.#steps(job, performance.now()), options);
  }

  *#steps({ webhook, body, failClosed, timeoutMs }: Job, queuedAt: number): Steps<Verdict> {
    const review = parseReview(body);
    const request = requestOf(review);
    const dryRun = review.dryRun === true;
    const leftMs = timeoutMs && Math.max(Math.round(timeoutMs - (performance.now() - queuedAt)), 0);
    const outcome = request
      ? yield* this.admission[webhook](request, { failClosed, dryRun, timeoutMs: leftMs })
      : CLEAN;
    return { outcome: outcome === CLEAN ? outcome : abridged(outcome), dryRun };
  }
}
