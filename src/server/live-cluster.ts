import type { Logger } from 'pino';
import { type ApiClient, hasStatus } from '../kube/index.js';
import { FreshReads } from '../kube/api-reader.js';
import type { KindName } from '../resources/index.js';
import { LiveCluster } from '../kube/informers.js';
import { Reservations } from '../kube/reservations/index.js';
import { ShapeError } from '../meta/schema.js';
import type { ClusterStore } from '../cache/store.js';
import { messageOf } from '../text/error.js';
import type { Knowledge } from '../webhook/admission.js';
import type { Metrics } from '../telemetry/metrics.js';

const SWEEP_MS = 60_000;

/** A running cluster, as admission sees it. */
export class LiveKnowledge implements Knowledge {
  readonly view: ClusterStore;
  readonly freshReads: FreshReads;
  readonly reservations: Reservations;
  readonly #cluster: LiveCluster;
  readonly #timers: NodeJS.Timeout[];
  #wasCurrent = false;

  constructor(
    api: ApiClient,
    ownNamespace: string,
    private readonly metrics: Metrics,
    private readonly log: Logger,
  ) {
    this.#cluster = new LiveCluster(api, { onError: (error, kind) => this.#reportWatch(error, kind) });
    this.view = this.#cluster.store;
    this.freshReads = new FreshReads(api, this.view);
    this.reservations = new Reservations(api, ownNamespace);
    metrics.observeView(this.view, () => this.#cluster.ageSeconds());
    void this.#cluster.synced.then(() => {
      this.#reportFreshness();
      this.#sweep();
    });
    this.#timers = [setInterval(() => this.#reportFreshness(), 1000), setInterval(() => this.#sweep(), SWEEP_MS)];
  }

  staleness(): string | undefined {
    return this.#cluster.staleness();
  }

  stop(): void {
    this.#timers.forEach(clearInterval);
    this.#cluster.stop();
  }

  #reportWatch(error: unknown, kind: KindName): void {
    const fields = { kind, error: messageOf(error) };
    if (hasStatus(error, 410)) return this.log.info(fields, 'listing again');
    if (error instanceof ShapeError) return this.log.warn(fields, 'leaving a malformed object out of the view');
    this.metrics.countError('watch');
    this.log.warn(fields, 'watch failed; trying again');
  }

  #reportFreshness(): void {
    const reason = this.staleness();
    if (reason && this.#wasCurrent) this.log.error({ reason }, 'view is stale');
    if (!reason && !this.#wasCurrent) this.log.info('view is current');
    this.#wasCurrent = !reason;
  }

  #sweep(): void {
    this.reservations.sweep().catch((error: unknown) => {
      this.metrics.countError('reservation');
      this.log.warn({ error: messageOf(error) }, 'cannot delete expired reservations');
    });
  }
}
