import { collectDefaultMetrics, Counter, Gauge, Histogram, Registry } from 'prom-client';
import { watchedKinds } from '../resources/index.js';
import type { ClusterStore } from '../cache/store.js';
import type { Finding } from '../engine/finding.js';
import { rules } from '../rules/index.js';
import { RESULTS } from '../webhook/outcome.js';

export const WEBHOOKS = ['validate', 'mutate'] as const;
export type Webhook = (typeof WEBHOOKS)[number];

const ERROR_SOURCES = ['engine', 'fresh-read', 'reservation', 'watch', 'monitor'] as const;

/** Every label's values come from a fixed set: none is taken from a request. */
export class Metrics {
  readonly registry = new Registry();
  readonly reviews = this.#counter('reviews_total', 'Admission reviews answered.', ['webhook', 'result']);
  readonly findings = this.#counter('findings_total', 'Findings in admission reviews.', ['rule', 'action']);
  readonly exemptions = this.#counter(
    'exemptions_used_total',
    "Reviews in which an exemption set aside a rule's findings.",
    ['rule'],
  );
  readonly quarantined = this.#counter('quarantined_total', 'Addresses that were turned not-ready.', []);
  readonly duration = new Histogram({
    name: 'dnsguard_review_duration_seconds',
    help: "Time from a review's arrival to its answer.",
    buckets: [0.0005, 0.001, 0.005, 0.025, 0.1, 0.25, 1, 2.5, 10],
    registers: [this.registry],
  });
  readonly #errors = this.#counter('internal_errors_total', 'Bugs, and failed calls to the API server.', ['source']);

  constructor() {
    // A series that first appears at 1 shows no increase, and so raises no alert.
    for (const source of ERROR_SOURCES) this.#errors.inc({ source }, 0);
    for (const webhook of WEBHOOKS) for (const result of RESULTS) this.reviews.inc({ webhook, result }, 0);
  }

  countError(source: (typeof ERROR_SOURCES)[number]): void {
    this.#errors.inc({ source });
  }

  /** A gauge that is read at each scrape. */
  gauge(name: string, help: string, read: () => number): void {
    new Gauge({
      name: `dnsguard_${name}`,
      help,
      registers: [this.registry],
      collect() {
        this.set(read());
      },
    });
  }

  observeProcess(): void {
    collectDefaultMetrics({ register: this.registry, eventLoopMonitoringPrecision: 100 });
    // Gauges that are named like counters, which Prometheus's linter refuses.
    for (const name of ['handles', 'requests', 'resources'])
      this.registry.removeSingleMetric(`nodejs_active_${name}_total`);
  }

  observeView(store: ClusterStore, ageSeconds: () => number): void {
    this.gauge(
      'view_age_seconds',
      'No change to the cluster that is older than this is missing from the view.',
      ageSeconds,
    );
    new Gauge({
      name: 'dnsguard_view_objects',
      help: 'Objects in the view.',
      labelNames: ['kind'],
      registers: [this.registry],
      collect() {
        for (const { kind } of watchedKinds) this.set({ kind }, store.count(kind));
      },
    });
  }

  observeAudit(read: () => readonly Finding[]): void {
    new Gauge({
      name: 'dnsguard_audit_findings',
      help: 'Findings on the objects that the cluster holds now.',
      labelNames: ['rule', 'severity'],
      registers: [this.registry],
      collect() {
        for (const { id } of rules) for (const severity of ['error', 'warning']) this.set({ rule: id, severity }, 0);
        for (const { rule, severity } of read()) this.inc({ rule, severity });
      },
    });
  }

  #counter<Label extends string>(name: string, help: string, labelNames: Label[]): Counter<Label> {
    return new Counter({ name: `dnsguard_${name}`, help, labelNames, registers: [this.registry] });
  }
}
