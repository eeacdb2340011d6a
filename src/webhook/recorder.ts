import type { Logger } from 'pino';
import { groupBy } from '../collections/group-by.js';
import { formatRef, type ObjectRef } from '../meta/object.js';
import type { Metrics, Webhook } from '../telemetry/metrics.js';
import { CLEAN, type Outcome, resultOf } from './outcome.js';
import type { Head } from './review.js';

export const MAX_LOGGED_FINDINGS = 20;
const MAX_LOGGED_TEXT = 1024;

const clip = (text: string | undefined) => text?.slice(0, MAX_LOGGED_TEXT);

/** Puts each review into the metrics and the log. */
export class Recorder {
  #callerLoggedAt = -Infinity;

  constructor(
    private readonly metrics: Metrics,
    private readonly log: Logger,
  ) {}

  review(webhook: Webhook, request: Head, outcome: Outcome, arrivedAt: number): void {
    const { metrics, log } = this;
    const milliseconds = performance.now() - arrivedAt;
    const result = resultOf(outcome);
    metrics.reviews[webhook][result]++;
    metrics.duration.observe(milliseconds / 1000);
    if (outcome === CLEAN && !log.isLevelEnabled('debug')) return;

    const { findings, exempted, skipped, errors, applied } = outcome;
    const { uid } = request;
    for (const [rule, ofRule] of groupBy(findings, ({ rule }) => rule)) {
      for (const [action, { length }] of groupBy(ofRule, ({ action }) => action))
        metrics.findings.inc({ rule, action }, length);
    }
    for (const { rule } of exempted) metrics.exemptions.inc({ rule });
    for (const { cause, message, error } of errors) {
      if (cause === 'too-many-reviews') metrics.excessReviews.inc();
      if (cause !== 'internal-error' && cause !== 'fresh-read' && cause !== 'reservation') continue;
      metrics.countError(cause === 'internal-error' ? 'engine' : cause);
      log.error({ uid, cause, detail: message, err: error }, 'review failed');
    }

    const entry = {
      uid,
      webhook,
      result,
      operation: request.operation,
      kind: request.kind.kind,
      namespace: request.namespace,
      name: clip(request.name),
      user: clip(request.userInfo?.username),
      dryRun: request.dryRun,
      durationMs: Math.round(milliseconds * 100) / 100,
      findingCount: findings.length,
      findings: findings.slice(0, MAX_LOGGED_FINDINGS).map(({ rule, action, message, other }) => ({
        rule,
        action,
        message: clip(message),
        other: other && formatRef(other),
      })),
      exemptions: exempted,
      mutations: applied,
      skipped: skipped.map(({ id }) => id),
      unjudged: errors.map(({ cause }) => cause),
    };
    log[outcome === CLEAN ? 'debug' : errors.length > 0 ? 'warn' : 'info'](entry, 'review');
  }

  /** A pod can call as often as it likes, so the log gets one line a second at most. */
  refusedCaller(pod: ObjectRef): void {
    this.metrics.refusedCallers.inc();
    if (performance.now() - this.#callerLoggedAt < 1000) return;
    this.#callerLoggedAt = performance.now();
    this.log.warn({ caller: formatRef(pod) }, 'refused a review from a pod of a namespace that is not trusted');
  }

  /** For what is thrown outside the engine, where there may be no review to name. */
  crash(error: unknown): void {
    this.metrics.countError('engine');
    this.log.error({ err: error }, 'review failed');
  }
}
