import type { Logger } from 'pino';
import type { Cache } from '../cache/cache.js';
import type { Store } from '../cache/store.js';
import { activeRules, type Catalog } from '../engine/catalog.js';
import { addedEntries } from '../engine/compare.js';
import { APIReader } from '../kube/api-reader.js';
import { type ApiClient, hasStatus } from '../kube/index.js';
import { type InformerHooks, Informers } from '../kube/informers.js';
import { PodLookup } from '../kube/pod-lookup.js';
import { Reservations } from '../kube/reservations/index.js';
import { formatRef } from '../meta/object.js';
import { SchemaError } from '../meta/schema.js';
import type { AddressChange } from '../model/addresses/published.js';
import type { Policy } from '../policy/policy.js';
import type { Resource } from '../resources/resource.js';
import type { Metrics, PartStatus } from '../telemetry/metrics.js';
import { messageOf } from '../text/error.js';
import type { ClusterState } from '../webhook/admission.js';
import { prepareIndexes } from './indexes.js';
import { kindsIn } from './status.js';

const SWEEP_MS = 60_000;
/** Only the address rules' inputs gate readiness, but a new replica gives the others this long to load first. */
const START_GRACE_MS = 5000;

/** What one part of the catalog runs on. */
export interface PartSetup extends Omit<InformerHooks, 'onError'> {
  readonly catalog: Catalog;
  readonly api: ApiClient;
  readonly ownNamespace: string;
  readonly policy: () => Policy;
  readonly metrics: Pick<Metrics, 'countError'>;
  readonly log: Logger;
}

/** A running cluster, as the webhook and the audit see it. */
export class LiveCluster implements ClusterState {
  readonly reader: APIReader;
  /** Only the address rules make any. */
  readonly reservations: Reservations | undefined;
  readonly #informers: Informers;
  readonly #podLookup: PodLookup;
  readonly #timers: NodeJS.Timeout[];
  readonly #startedAt = performance.now();
  #wasCurrent = false;
  #wasSwept = false;
  #skipped = '';

  constructor(private readonly setup: PartSetup) {
    const { catalog, api, ownNamespace, mayRead, isIncomplete, log } = setup;
    const onError = (error: unknown, resource: Resource): void => this.#reportWatch(error, resource);
    this.#informers = new Informers(api, catalog, { onError, mayRead, isIncomplete });
    this.reader = new APIReader(api, this.#informers.store);
    this.#podLookup = new PodLookup(api, this.reader);
    const failClosed = catalog.rules.some((rule) => rule.failClosed);
    this.reservations = failClosed ? new Reservations(api, ownNamespace) : undefined;
    prepareIndexes(this.cache(), failClosed);
    this.cache().onChange((resource, before, after) => {
      if (!after?.leftOut || before?.leftOut) return;
      log.warn(
        { object: formatRef(after), size: after.size, unit: resource.limit?.unit },
        'past a size limit; left out of the cache',
      );
    });
    this.#timers = [setInterval(() => this.#reportState(), 250), setInterval(() => this.#sweep(), SWEEP_MS)];
  }

  cache(): Store {
    this.#informers.refresh(this.setup.policy());
    return this.#informers.store;
  }

  staleness(): string | undefined {
    this.cache();
    return this.#informers.staleness() ?? (this.#isStarting() ? 'the cache is still loading' : undefined);
  }

  /** A replica that can look pods up is still of use, and the others may be listing again too. */
  whyNotReady(): string | undefined {
    const reason = this.staleness();
    return this.#informers.isRelistingPods() ? undefined : reason;
  }

  lookUpPods(change: AddressChange): Promise<Cache> | undefined {
    if (!this.#informers.isRelistingPods() || addedEntries(change).length === 0) return undefined;
    return this.#podLookup.cacheFor(change, this.cache());
  }

  status(): Omit<PartStatus, 'findings'> {
    return { kinds: kindsIn(this.cache(), this.#informers.watched), skippedRules: this.#skippedRules() };
  }

  ageSeconds(): number {
    return this.#informers.ageSeconds();
  }

  /** Whether every kind has been listed, or could not be. */
  hasLoaded(): boolean {
    this.cache();
    return this.#informers.hasStarted();
  }

  stop(): void {
    this.#timers.forEach(clearInterval);
    this.#informers.stop();
  }

  #isStarting(): boolean {
    return performance.now() - this.#startedAt < START_GRACE_MS && !this.#informers.hasStarted();
  }

  /** The rules with a required input that is forbidden or stale. */
  #skippedRules(): string[] {
    const cache = this.cache();
    const isUnreadable = (input: Resource): boolean => (cache.whyUnknown(input) ?? 'omitted') !== 'omitted';
    return activeRules(this.setup.policy(), this.setup.catalog).flatMap(({ id, inputs }) =>
      inputs.required.some(isUnreadable) ? id : [],
    );
  }

  #reportWatch(error: unknown, { id: kind }: Resource): void {
    const fields = { kind, error: messageOf(error) };
    if (hasStatus(error, 410)) return this.setup.log.info(fields, 'listing again');
    if (error instanceof SchemaError) return this.setup.log.warn(fields, 'leaving a malformed object out of the cache');
    this.setup.metrics.countError('watch');
    // It lasts until someone grants the right, and is logged once, with the rules that it silences.
    const isKnown = hasStatus(error, 403) && this.#wasCurrent && this.#skipped.includes(`"${kind}":"forbidden"`);
    this.setup.log[isKnown ? 'debug' : 'warn'](fields, 'watch failed; trying again');
  }

  #reportState(): void {
    const reason = this.staleness();
    const unreadable = [...this.#informers.store.unknown].filter(([, why]) => why !== 'omitted');
    if (reason && this.#wasCurrent) {
      if (this.whyNotReady()) this.setup.log.error({ reason }, 'cache is stale');
      else this.setup.log.warn({ reason }, 'listing the pods again takes long; looking up new addresses meanwhile');
    }
    if (!reason && !this.#wasCurrent) this.setup.log.info('cache is current');
    this.#wasCurrent = !reason;
    if (reason) return;
    if (!this.#wasSwept) this.#sweep();

    const inputs = Object.fromEntries(unreadable.map(([{ id }, why]) => [id, why]));
    const skipped = unreadable.length > 0 ? JSON.stringify(inputs) : '';
    if (skipped === this.#skipped) return;
    this.#skipped = skipped;
    if (skipped)
      this.setup.log.warn(
        { inputs, rules: this.#skippedRules() },
        'some inputs are unknown; the rules that need them are skipped',
      );
    else this.setup.log.info('every input is known again');
  }

  #sweep(): void {
    this.#wasSwept = true;
    this.reservations?.sweep().catch((error: unknown) => {
      this.setup.metrics.countError('reservation');
      this.setup.log.warn({ error: messageOf(error) }, 'cannot delete expired reservations');
    });
  }
}
