import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import type { Store } from '../cache/store.js';
import { auditRecord } from '../engine/audit.js';
import type { Catalog } from '../engine/catalog.js';
import { bugIn, type Finding } from '../engine/finding.js';
import type { FairQueue } from '../fairness/fair-queue.js';
import { formatRef, type ObjectRecord } from '../meta/object.js';
import type { Context } from '../model/context.js';
import type { Policy } from '../policy/policy.js';
import { pods } from '../resources/core/pod.js';
import type { Resource } from '../resources/resource.js';
import type { Metrics, PartStatus } from '../telemetry/metrics.js';
import { messageOf } from '../text/error.js';
import { auditFlow, AuditScheduler } from './audit-scheduler.js';
import { deservesEvent } from './events.js';
import { ACTIONS, type Flagged, FlaggedObjects, stateOf } from './flagged.js';
import type { Quarantine } from './quarantine/index.js';
import type { Reconciler } from './reconciler.js';
import { auditItem, everyItem, type Item, WorkQueue } from './work-queue.js';

const TICK_MS = 250;
/** Pods come and go all the time, and a rule on state looks at many at once. So it is run every so many ticks. */
const STATE_TICKS = 4;
/** Controllers and watches each lag a little, so a finding counts only once it has lasted this long. */
const SETTLE_MS = 1500;
const RETRY_MS = 5000;
/** For what no rule's dependencies lead to, such as an expired grant or a Node's pod range. */
const RESYNC_MS = 60_000;
const CONCURRENT = 32;
/** One namespace's objects must not take all of those places. */
const CONCURRENT_IN_NAMESPACE = 4;

export interface AuditSetup {
  readonly catalog: Catalog;
  readonly cluster: { cache(): Store; staleness(): string | undefined };
  readonly reconciler: Reconciler;
  readonly quarantine?: Quarantine | undefined;
  readonly queue: FairQueue;
  readonly policy: () => Policy;
  readonly metrics: Pick<Metrics, 'countError'>;
  readonly log: Logger;
  /** Asked before an object is judged. With false, it is passed over. */
  readonly mayJudge?: ((resource: Resource, namespace: string) => boolean) | undefined;
}

/** Audits the cache as it changes, since an object can go bad without any write reaching the webhook. */
export class AuditController {
  readonly #flagged = new FlaggedObjects();
  readonly #reconciling = new Set<Flagged>();
  readonly #stopping = new AbortController();
  readonly #scheduler: AuditScheduler;

  constructor(private readonly setup: AuditSetup) {
    const examine = (item: Item, context: Context): void => this.#examine(item, context);
    this.#scheduler = new AuditScheduler(setup.queue, () => this.#context(), examine, this.#stopping.signal);
    void this.#run();
  }

  findings(): PartStatus['findings'] {
    return this.#flagged.counts();
  }

  isQuarantineDue(): boolean {
    return [...this.#flagged.all()].some(({ action }) => action === 'quarantine');
  }

  stop(): void {
    this.#stopping.abort();
  }

  async #run(): Promise<void> {
    const { catalog, cluster } = this.setup;
    const { signal } = this.#stopping;
    let changes: WorkQueue | undefined;
    let resync: { policy: Policy; unknown: number; endedAt: number } | undefined;
    for (let tick = 1; await sleep(TICK_MS, true, { signal }).catch(() => false); tick++) {
      if (cluster.staleness()) continue;
      const [store, policy] = [cluster.cache(), this.setup.policy()];
      // Made only now, so that the first lists don't fill it.
      changes ??= new WorkQueue(store, catalog);
      for (const item of changes.take()) this.#scheduler.add(item);
      if (tick % STATE_TICKS === 0)
        for (const item of changes.takeNamespaces(this.#context())) this.#scheduler.add(item);
      this.#reconcileDue();

      const isNew = resync?.policy !== policy;
      const isDue =
        !resync || isNew || resync.unknown !== store.unknown.size || performance.now() - resync.endedAt > RESYNC_MS;
      if (!isDue || resync?.endedAt === Infinity) continue;
      // A pod's verdict rests only on its address, once all that the rules read is there.
      const hasPods = isNew || resync?.unknown !== store.unknown.size;
      const begun = (resync = { policy, unknown: store.unknown.size, endedAt: Infinity });
      const resources = catalog.audited.filter((one) => hasPods || one !== pods);
      // A rule that is now off has findings to take back.
      if (isNew) for (const flagged of this.#flagged.all()) if (flagged.rule) this.#scheduler.add(flagged);
      void this.#scheduler
        .resync(everyItem(resources, catalog, this.#context()))
        .then(() => (begun.endedAt = performance.now()));
    }
  }

  #examine(item: Item, context: Context): void {
    const findings = this.#audit(item, context);
    if (findings.length === 0) return this.#flagged.clear(item);

    const record = context.cache.get(item.resource, item.namespace, item.name);
    const flagged = this.#flagged.flag(item, record ? `${record.uid} ${record.created}` : '');
    const news = findings.filter((finding) => !flagged.confirmed.has(stateOf(flagged, finding)));
    const isQuarantined = findings.filter((finding) => this.setup.quarantine?.covers(finding)).length > 0;
    flagged.action = isQuarantined ? 'quarantine' : news.some(deservesEvent) ? 'event' : 'none';
    const now = performance.now();
    const isSettled = flagged.action === 'none' && (news.length === 0 || (flagged.dueAt ?? Infinity) <= now);
    this.#flagged.confirm(
      flagged,
      findings.map((finding) => stateOf(flagged, finding)).filter((state) => isSettled || flagged.confirmed.has(state)),
    );
    flagged.dueAt = isSettled ? undefined : (flagged.dueAt ?? now + SETTLE_MS);
  }

  /** Quarantine comes first, and every namespace gets one place before any gets two. */
  #reconcileDue(): void {
    const urgency = ({ action }: Flagged): number => ACTIONS.indexOf(action);
    const candidates = [...this.#flagged.due(performance.now())].flatMap(([namespace, due]) => {
      for (const flagged of due) if (flagged.action === 'none') this.#scheduler.add(flagged);
      const taken = [...this.#reconciling].filter((one) => one.namespace === namespace).length;
      return due
        .filter((flagged) => flagged.action !== 'none' && !this.#reconciling.has(flagged))
        .sort((a, b) => urgency(a) - urgency(b))
        .slice(0, CONCURRENT_IN_NAMESPACE - taken)
        .map((flagged, index) => ({ flagged, place: taken + index }));
    });
    candidates.sort((a, b) => urgency(a.flagged) - urgency(b.flagged) || a.place - b.place);
    for (const { flagged } of candidates.slice(0, CONCURRENT - this.#reconciling.size)) void this.#reconcile(flagged);
  }

  async #reconcile(flagged: Flagged): Promise<void> {
    const { cluster, reconciler, queue, metrics, log } = this.setup;
    const { resource, namespace, name } = flagged;
    flagged.dueAt = undefined;
    const record = cluster.cache().get(resource, namespace, name);
    if (!record && !flagged.rule) return;
    this.#reconciling.add(flagged);
    try {
      const flow = auditFlow(namespace, this.setup.policy());
      const findings = await reconciler.reconcile({
        item: flagged,
        record,
        isNew: (finding) => !flagged.confirmed.has(stateOf(flagged, finding)),
        audit: (cache, one) => this.#audit(flagged, { ...this.#context(), cache }, one),
        inTurn: (steps) => queue.runSteps(flow, steps),
      });
      this.#flagged.confirm(
        flagged,
        findings.map((finding) => stateOf(flagged, finding)),
      );
      // Where the cache and the fresh read disagreed, this makes it due again.
      this.#scheduler.add(flagged);
    } catch (error) {
      flagged.dueAt = performance.now() + RETRY_MS;
      metrics.countError('monitor');
      log.warn({ object: describeItem(flagged), error: messageOf(error) }, 'cannot act on a violation');
    } finally {
      this.#reconciling.delete(flagged);
    }
  }

  /** `version` stands in for the object that the cache has. */
  #audit(item: Item, context: Context, version?: ObjectRecord): readonly Finding[] {
    const { catalog, mayJudge, metrics, log } = this.setup;
    if (mayJudge?.(item.resource, item.namespace) === false) return [];
    const { findings, failures } = version
      ? auditRecord(item.resource, version, context, catalog)
      : auditItem(item, context, catalog);
    for (const failure of failures) {
      metrics.countError('monitor');
      log.error({ object: describeItem(item), err: bugIn(failure) }, 'audit failed');
    }
    return findings;
  }

  #context(): Context {
    // Whoever may read the object may read its Events and annotations, so those name nothing of another namespace's.
    return { cache: this.setup.cluster.cache(), policy: this.setup.policy(), now: Date.now(), mayRead: () => false };
  }
}

function describeItem({ resource, namespace, name, rule }: Item): string {
  return rule ? `namespace ${namespace}` : formatRef({ kind: resource.id, namespace, name });
}
