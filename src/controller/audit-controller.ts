import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import { type Selection, withReplaced } from '../cache/overlay.js';
import type { Store } from '../cache/store.js';
import { forEachYielding } from '../collections/for-each-yielding.js';
import { auditedResources, auditRecord } from '../engine/audit.js';
import { resources } from '../engine/catalog.js';
import { bugIn, type Finding } from '../engine/finding.js';
import { type APIReader, distinct } from '../kube/api-reader.js';
import type { ApiClient } from '../kube/index.js';
import { formatRef, type ObjectRecord } from '../meta/object.js';
import type { Context } from '../model/context.js';
import type { Policy } from '../policy/policy.js';
import { pods } from '../resources/core/pod.js';
import type { Resource } from '../resources/resource.js';
import type { Metrics } from '../telemetry/metrics.js';
import { messageOf } from '../text/error.js';
import { deservesEvent, identityOf, postEvent, reasonFor } from './events.js';
import { callsForQuarantine, quarantine } from './quarantine.js';
import { type Item, WorkQueue } from './work-queue.js';

const TICK_MS = 250;
/** Controllers and watches each lag a little, so a finding counts only once it has lasted this long. */
const SETTLE_MS = 1500;
const RETRY_MS = 5000;
/** For what no address or name leads to: an expired grant, a Node's pod range, or a rule that compares several objects. */
const RESYNC_MS = 60_000;
/** What rules work out is remembered with the context. With more objects, it would reach V8's old generation. */
const OBJECTS_A_CONTEXT = 100;
const CONCURRENT = 32;
/** One namespace's objects must not take every worker. */
const CONCURRENT_IN_NAMESPACE = 4;
const MAX_EVENTS_AT_ONCE = 5;
/** One object can list pods of every namespace. Those beyond this many wait for its next turn. */
const MAX_READS_AT_ONCE = 8;

/** The running cluster. */
export interface AuditedCluster {
  cache(): Store;
  staleness(): string | undefined;
  readonly reader: APIReader;
}

/** An object with findings. Only their states are kept: one object can have thousands. */
interface Flagged extends Item {
  readonly uid: string;
  /** Those that have lasted, that a fresh read bore out, and that have been reported. */
  confirmed: ReadonlySet<string>;
  /** When to reconcile its other findings, by `performance.now`. Undefined if it has none. */
  dueAt: number | undefined;
}

/** Audits the cache as it changes, since an object can go bad without any write reaching the webhook. */
export class AuditController {
  readonly #flagged = new Map<string, Flagged>();
  readonly #reconciling = new Set<Flagged>();
  readonly #stopping = new AbortController();

  constructor(
    private readonly api: ApiClient,
    private readonly cluster: AuditedCluster,
    private readonly policy: () => Policy,
    private readonly metrics: Metrics,
    private readonly log: Logger,
  ) {
    metrics.observeAudit(() => this.#confirmed());
    void this.#run();
  }

  stop(): void {
    this.#stopping.abort();
  }

  *#confirmed(): Iterable<{ rule: string; severity: string }> {
    for (const { confirmed } of this.#flagged.values()) {
      for (const state of confirmed) {
        const [severity = '', rule = ''] = state.split(' ', 2);
        yield { rule, severity };
      }
    }
  }

  async #run(): Promise<void> {
    const { signal } = this.#stopping;
    let queue: WorkQueue | undefined;
    let resynced: { policy: Policy; unknown: number; at: number } | undefined;
    const reconciling = setInterval(() => this.#reconcileDue(), TICK_MS);
    while (await sleep(TICK_MS, true, { signal }).catch(() => false)) {
      if (this.cluster.staleness()) continue;
      const store = this.cluster.cache();
      // Made only now, so that the first lists don't fill it.
      queue ??= new WorkQueue(store);
      const policy = this.policy();
      await this.#examineEach(queue.take());

      const isNew = resynced?.policy !== policy;
      if (resynced && !isNew && resynced.unknown === store.unknown.size && performance.now() - resynced.at < RESYNC_MS)
        continue;
      resynced = { policy, unknown: store.unknown.size, at: Infinity };
      // A pod's verdict rests only on its address.
      for (const resource of auditedResources.filter((one) => isNew || one !== pods)) {
        await this.#examineEach(itemsOf(resource, store));
        await this.#examineEach(queue.take());
      }
      resynced.at = performance.now();
    }
    clearInterval(reconciling);
  }

  async #examineEach(items: Iterable<Item>): Promise<void> {
    let [context, count] = [this.#context(), 0];
    await forEachYielding(items, (item) => {
      if (++count % OBJECTS_A_CONTEXT === 0) context = this.#context();
      this.#examine(item, context);
    });
  }

  #examine(item: Item, context: Context): void {
    const { resource, namespace, name } = item;
    const record = context.cache.get(resource, namespace, name);
    const findings = record ? this.#audit(resource, record, context) : [];
    if (findings.length === 0 && this.#flagged.size === 0) return;
    const key = `${resources.indexOf(resource)}/${namespace}/${name}`;
    if (!record || findings.length === 0) return void this.#flagged.delete(key);

    const known = this.#flagged.get(key);
    const flagged: Flagged =
      known?.uid === record.uid ? known : { ...item, uid: record.uid, confirmed: new Set(), dueAt: undefined };
    const states = findings.map(stateOf);
    const confirmed = new Set(states.filter((state) => flagged.confirmed.has(state)));
    const isSettled =
      states.every((state) => confirmed.has(state)) && !findings.some((one) => callsForQuarantine(one, context));
    flagged.confirmed = confirmed;
    flagged.dueAt = isSettled ? undefined : (flagged.dueAt ?? performance.now() + SETTLE_MS);
    this.#flagged.set(key, flagged);
  }

  #reconcileDue(): void {
    if (this.cluster.staleness()) return;
    const now = performance.now();
    for (const flagged of this.#flagged.values()) {
      if (this.#reconciling.size >= CONCURRENT) return;
      if (flagged.dueAt === undefined || flagged.dueAt > now || this.#reconciling.has(flagged)) continue;
      const neighbours = [...this.#reconciling].filter(({ namespace }) => namespace === flagged.namespace);
      if (neighbours.length >= CONCURRENT_IN_NAMESPACE) continue;
      flagged.dueAt = undefined;
      this.#reconciling.add(flagged);
      void this.#reconcile(flagged)
        .catch((error: unknown) => {
          flagged.dueAt = performance.now() + RETRY_MS;
          this.metrics.countError('monitor');
          const object = formatRef({ ...flagged, kind: flagged.resource.id });
          this.log.warn({ object, error: messageOf(error) }, 'cannot act on a violation');
        })
        .finally(() => this.#reconciling.delete(flagged));
    }
  }

  async #reconcile(flagged: Flagged): Promise<void> {
    const { resource, namespace, name } = flagged;
    const record = this.cluster.cache().get(resource, namespace, name);
    if (!record) return;
    const isNews = (finding: Finding): boolean => deservesEvent(finding) && !flagged.confirmed.has(stateOf(finding));
    const findings = await this.#auditAfresh(resource, record, (one) => isNews(one) || this.#callsForQuarantine(one));
    const errors = findings.filter(isNews);
    const events = errors.slice(0, MAX_EVENTS_AT_ONCE).map((finding) => {
      this.log.warn({ object: formatRef(record), rule: finding.rule, detail: finding.message }, 'violation');
      return postEvent(this.api, resource, record, reasonFor(finding.rule), identityOf(finding), finding.message);
    });
    // Neither waits for the other: a quota on Events must not hold off the quarantine.
    await Promise.all([...events, this.#quarantine(resource, record, findings)]);
    flagged.confirmed = new Set(findings.map(stateOf));
    // Where the cache and the fresh read disagreed, this makes it due again.
    this.#examine(flagged, this.#context());
  }

  async #quarantine(resource: Resource, record: ObjectRecord, findings: readonly Finding[]): Promise<void> {
    const applies = (finding: Finding): boolean => this.#callsForQuarantine(finding);
    if (!findings.some(applies)) return;
    const object = formatRef(record);
    const { withdrawn, conflicts } = await quarantine(this.api, resource, record, async (stored) =>
      (await this.#auditAfresh(resource, stored, applies)).filter(applies),
    );
    if (conflicts > 0) {
      this.metrics.quarantineConflicts.inc(conflicts);
      this.log.warn({ object, conflicts }, 'the object kept changing while it was being quarantined');
    }
    const [first] = withdrawn;
    if (!first) return;
    this.metrics.quarantined.inc(withdrawn.length);
    this.log.warn({ object, addresses: withdrawn.slice(0, 20).map(({ address }) => address) }, 'quarantined');
    const message = `dnsguard: turned not-ready: ${first.description}`;
    await postEvent(this.api, resource, record, 'Quarantined', identityOf(first), message);
  }

  #callsForQuarantine(finding: Finding): boolean {
    return callsForQuarantine(finding, { policy: this.policy() });
  }

  /**
   * Judges against what the API server holds now for both parties, since one watch may lag behind another. Only findings
   * that lead to an action are worth those reads, and of these it gives only the ones whose reads it made.
   */
  async #auditAfresh(
    resource: Resource,
    record: ObjectRecord,
    isActedOn: (finding: Finding) => boolean,
  ): Promise<readonly Finding[]> {
    const context = this.#context();
    const findings = this.#audit(resource, record, context);
    // Whole namespaces, since thousands of findings may rest on one pod each.
    const readsFor = ({ restsOn = [] }: Finding): Selection[] =>
      restsOn.flatMap(({ resource: input, namespace, name }) =>
        [...(name === undefined ? [] : [record.namespace]), namespace].map((one) => ({
          resource: input,
          namespace: one,
        })),
      );
    const [first, ...others] = findings.filter((finding) => isActedOn(finding) && readsFor(finding).length > 0);
    if (!first) return findings;
    const selections = distinct([
      ...readsFor(first),
      ...distinct(others.flatMap(readsFor)).slice(0, MAX_READS_AT_ONCE),
    ]);
    const cache = withReplaced(context.cache, await this.cluster.reader.read(selections));
    const isBorneOut = (finding: Finding): boolean => distinct(readsFor(finding), selections).length === 0;
    return this.#audit(resource, record, { ...context, cache }).filter((one) => !isActedOn(one) || isBorneOut(one));
  }

  #audit(resource: Resource, record: ObjectRecord, context: Context): readonly Finding[] {
    const { findings, failures } = auditRecord(resource, record, context);
    for (const failure of failures) {
      this.metrics.countError('monitor');
      this.log.error({ object: formatRef(record), err: bugIn(failure) }, 'audit failed');
    }
    return findings;
  }

  #context(): Context {
    return { cache: this.cluster.cache(), policy: this.policy(), now: Date.now() };
  }
}

function* itemsOf(resource: Resource, store: Store): Iterable<Item> {
  for (const { namespace, name } of store.list(resource)) yield { resource, namespace, name };
}

function stateOf(finding: Finding): string {
  return `${finding.severity} ${identityOf(finding)}`;
}
