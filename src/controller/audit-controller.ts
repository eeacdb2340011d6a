import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import type { Context } from '../model/context.js';
import type { ApiClient } from '../kube/index.js';
import { type AnyRecord, watchedKinds } from '../resources/index.js';
import { formatRef, keyOf } from '../meta/object.js';
import { inTurns } from '../collections/for-each-yielding.js';
import { auditRecord } from '../engine/audit.js';
import { bugIn, type Finding } from '../engine/finding.js';
import { collectionsBehind } from '../engine/recheck.js';
import type { Policy } from '../policy/policy.js';
import { messageOf } from '../text/error.js';
import type { LiveKnowledge } from '../server/live-cluster.js';
import type { Metrics } from '../telemetry/metrics.js';
import { Backlog, type RecordRef } from './work-queue.js';
import { identityOf, postEvent, reasonFor } from './events.js';
import { callsForQuarantine, quarantine } from './quarantine.js';

const TICK_MS = 250;
/** Controllers and watches each lag a little, so a finding counts only once it has lasted this long. */
const SETTLE_MS = 1500;
const RETRY_MS = 5000;
/** For what no address leads to: an expired grant, a Node's pod range, or a rule that compares several objects. */
const SWEEP_MS = 60_000;
const CONCURRENT = 32;
const MAX_EVENTS_AT_ONCE = 5;

/** An object with findings. */
interface Case {
  readonly ref: RecordRef;
  readonly uid: string;
  /** Those that have lasted, and that a fresh read bore out. */
  confirmed: readonly Finding[];
  /** The states of those that have been logged, and have their Event. */
  announced: ReadonlySet<string>;
  /** When to look into its other findings, by `performance.now`. Undefined if it has none. */
  dueAt: number | undefined;
}

/** Audits the view as it changes, since a claim can go bad without any write reaching the webhook. */
export class Monitor {
  readonly #cases = new Map<string, Case>();
  readonly #inquiries = new Set<Case>();
  readonly #stopping = new AbortController();

  constructor(
    private readonly api: ApiClient,
    private readonly cluster: LiveKnowledge,
    private readonly policy: () => Policy,
    private readonly metrics: Metrics,
    private readonly log: Logger,
  ) {
    metrics.observeAudit(() => [...this.#cases.values()].flatMap(({ confirmed }) => confirmed));
    void this.#run();
  }

  stop(): void {
    this.#stopping.abort();
  }

  async #run(): Promise<void> {
    const { signal } = this.#stopping;
    let backlog: Backlog | undefined;
    let swept: { policy: Policy; at: number } | undefined;
    while (await sleep(TICK_MS, true, { signal }).catch(() => false)) {
      if (this.cluster.staleness()) continue;
      // Made only now, so that the first lists don't fill it.
      backlog ??= new Backlog(this.cluster.view);
      const policy = this.policy();
      const context = this.#context();
      const examine = (ref: RecordRef): void => this.#examine(ref, context);
      await inTurns(backlog.take(), examine);
      if (swept?.policy !== policy || performance.now() - swept.at > SWEEP_MS) {
        // A pod's verdict rests only on its address.
        const kinds = watchedKinds.map(({ kind }) => kind).filter((kind) => kind !== 'Pod' || swept?.policy !== policy);
        for (const kind of kinds) await inTurns(this.cluster.view.list(kind), examine);
        swept = { policy, at: performance.now() };
      }
      this.#startInquiries();
    }
  }

  #examine({ kind, namespace, name }: RecordRef, context: Context): void {
    const record = this.cluster.view.get(kind, namespace, name);
    const findings = record ? this.#audit(record, context) : [];
    if (findings.length === 0 && this.#cases.size === 0) return;
    const ref = { kind, namespace, name };
    if (!record || findings.length === 0) return void this.#cases.delete(keyOf(ref));

    const known = this.#cases.get(keyOf(ref));
    const open: Case =
      known?.uid === record.uid
        ? known
        : { ref, uid: record.uid, confirmed: [], announced: new Set(), dueAt: undefined };
    const seen = new Set(open.confirmed.map(stateOf));
    open.confirmed = findings.filter((finding) => seen.has(stateOf(finding)));
    const isSettled =
      open.confirmed.length === findings.length &&
      findings.every((one) => open.announced.has(stateOf(one)) && !callsForQuarantine(one, context));
    open.dueAt = isSettled ? undefined : (open.dueAt ?? performance.now() + SETTLE_MS);
    this.#cases.set(keyOf(ref), open);
  }

  #startInquiries(): void {
    const now = performance.now();
    for (const open of this.#cases.values()) {
      if (this.#inquiries.size >= CONCURRENT) return;
      if (open.dueAt === undefined || open.dueAt > now || this.#inquiries.has(open)) continue;
      open.dueAt = undefined;
      this.#inquiries.add(open);
      void this.#inquire(open)
        .catch((error: unknown) => {
          open.dueAt = performance.now() + RETRY_MS;
          this.metrics.countError('monitor');
          this.log.warn({ object: formatRef(open.ref), error: messageOf(error) }, 'cannot act on a violation');
        })
        .finally(() => this.#inquiries.delete(open));
    }
  }

  async #inquire(open: Case): Promise<void> {
    const record = this.cluster.view.get(open.ref.kind, open.ref.namespace, open.ref.name);
    if (!record) return;
    const findings = await this.#auditAfresh(record);
    open.confirmed = findings;
    const errors = findings.filter((finding) => finding.severity === 'error' && !open.announced.has(stateOf(finding)));
    const events = errors.slice(0, MAX_EVENTS_AT_ONCE).map((finding) => {
      this.log.warn({ object: formatRef(record), rule: finding.rule, detail: finding.message }, 'violation');
      return postEvent(this.api, record, reasonFor(finding.rule), identityOf(finding), finding.message);
    });
    // Neither waits for the other: a quota on Events must not hold off the quarantine.
    await Promise.all([...events, this.#quarantine(record, findings)]);
    open.announced = new Set(findings.map(stateOf));
    // Where the view and the fresh read disagreed, this makes the case due again.
    this.#examine(open.ref, this.#context());
  }

  async #quarantine(record: AnyRecord, findings: readonly Finding[]): Promise<void> {
    const applies = (finding: Finding): boolean => callsForQuarantine(finding, this.#context());
    if (!findings.some(applies)) return;
    const withdrawn = await quarantine(this.api, record, async (stored) =>
      (await this.#auditAfresh(stored)).filter(applies),
    );
    const [first] = withdrawn;
    if (!first) return;
    const addresses = withdrawn.map(({ address }) => address);
    this.metrics.quarantined.inc(withdrawn.length);
    this.log.warn({ object: formatRef(record), addresses: addresses.slice(0, 20) }, 'quarantined');
    await postEvent(this.api, record, 'Quarantined', identityOf(first), `dnsguard: turned not-ready: ${first.harm}`);
  }

  /** Judges against what the API server holds now for both parties, since one watch may lag behind another. */
  async #auditAfresh(record: AnyRecord): Promise<readonly Finding[]> {
    const context = this.#context();
    const findings = this.#audit(record, context);
    const owners = findings.flatMap(({ other }) =>
      other?.kind === 'Pod' ? ({ kind: 'Pod', namespace: other.namespace } as const) : [],
    );
    const collections = [...collectionsBehind(findings, undefined, context), ...owners];
    if (collections.length === 0) return findings;
    return this.#audit(record, { ...context, view: await this.cluster.freshReads.view(collections) });
  }

  #audit(record: AnyRecord, context: Context): readonly Finding[] {
    const { findings, failures } = auditRecord(record, context);
    for (const failure of failures) {
      this.metrics.countError('monitor');
      this.log.error({ object: formatRef(record), err: bugIn(failure) }, 'audit failed');
    }
    return findings;
  }

  #context(): Context {
    return { view: this.cluster.view, policy: this.policy(), now: Date.now() };
  }
}

function stateOf(finding: Finding): string {
  return `${finding.severity} ${identityOf(finding)}`;
}
