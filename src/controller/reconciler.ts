import type { Logger } from 'pino';
import type { Cache } from '../cache/cache.js';
import { withReplaced } from '../cache/overlay.js';
import type { Finding } from '../engine/finding.js';
import { type Steps, waitFor } from '../fairness/steps.js';
import { type APIReader, distinct } from '../kube/api-reader.js';
import type { ApiClient } from '../kube/index.js';
import { formatRef, type ObjectRecord } from '../meta/object.js';
import type { Selection } from '../resources/resource.js';
import { deservesEvent, identityOf, postEvent, reasonFor } from './events.js';
import type { Quarantine } from './quarantine/index.js';
import type { Item } from './work-queue.js';

const MAX_EVENTS_AT_ONCE = 5;
/** One object can list pods of every namespace. Those beyond this many wait for its next turn. */
const MAX_READS_AT_ONCE = 8;

export interface ReconcilerSetup {
  readonly api: ApiClient;
  readonly cluster: { cache(): Cache; readonly reader: APIReader };
  readonly log: Logger;
  /** Only the process with the address rules has one. */
  readonly quarantine?: Quarantine | undefined;
}

/** An item whose findings have lasted. */
export interface Subject {
  readonly item: Item;
  /** Undefined for a rule on state. */
  readonly record: ObjectRecord | undefined;
  /** Whether a finding has yet to be reported. */
  readonly isNew: (finding: Finding) => boolean;
  readonly audit: (cache: Cache, record: ObjectRecord | undefined) => readonly Finding[];
  /** Runs work in the namespace's turn. */
  readonly inTurn: <T>(steps: Steps<T>) => Promise<T>;
}

/** Acts on the audit's findings, with Events and quarantine, once the API server has borne them out. */
export class Reconciler {
  constructor(private readonly setup: ReconcilerSetup) {}

  /** Gives the findings that hold. */
  async reconcile(subject: Subject): Promise<readonly Finding[]> {
    const { quarantine } = this.setup;
    const { record, inTurn } = subject;
    const isNews = (finding: Finding): boolean => deservesEvent(finding) && subject.isNew(finding);
    const isCovered = (finding: Finding): boolean => quarantine?.covers(finding) ?? false;
    const findings = await inTurn(this.#auditAfresh(subject, (one) => isNews(one) || isCovered(one)));
    const news = findings.filter(isNews).slice(0, MAX_EVENTS_AT_ONCE);
    const events = news.map((finding) => this.#report(subject, finding));
    const judge = async (stored: ObjectRecord): Promise<Finding[]> =>
      (await inTurn(this.#auditAfresh({ ...subject, record: stored }, isCovered))).filter(isCovered);
    // Neither waits for the other: a quota on Events must not hold off the quarantine.
    await Promise.all([...events, record && findings.some(isCovered) && quarantine?.apply(record, judge)]);
    return findings;
  }

  async #report({ item, record: judged }: Subject, finding: Finding): Promise<void> {
    const { api, cluster, log } = this.setup;
    const { kind, namespace, name, rule, message } = finding;
    const resource = item.rule?.subjects.find(({ id }) => id === kind) ?? item.resource;
    let record = judged ?? cluster.cache().get(resource, namespace, name);
    // The cache keeps none for pods, and `kubectl describe` finds Events by it.
    if (record?.uid === '') {
      const [fresh] = await cluster.reader.read([{ resource, namespace, name }]);
      record = fresh?.store.get(resource, namespace, name) ?? record;
    }
    if (!record) return;
    const other = finding.other && formatRef(finding.other);
    log.warn({ object: formatRef(record), rule, detail: message, other }, 'violation');
    await postEvent(api, resource, record, reasonFor(rule), identityOf(finding), message);
  }

  /**
   * Judges against what the API server holds now for both parties, since one watch may lag behind another. Only findings
   * that lead to an action are worth those reads, and of these it gives only the ones whose reads it made.
   */
  *#auditAfresh({ record, audit }: Subject, isActedOn: (finding: Finding) => boolean): Steps<readonly Finding[]> {
    const { cluster } = this.setup;
    const findings = audit(cluster.cache(), record);
    // Whole namespaces, since thousands of findings may rest on one pod each. Of a scoped resource only some names may be read.
    const readsFor = ({ restsOn = [], namespace: own }: Finding): Selection[] =>
      restsOn.flatMap((selection) => {
        const { resource, namespace, name } = selection;
        return name === undefined || resource.scope
          ? selection
          : [own, namespace].map((one) => ({ resource, namespace: one }));
      });
    const [first, ...others] = findings.filter((finding) => isActedOn(finding) && readsFor(finding).length > 0);
    if (!first) return findings;
    const selections = distinct([
      ...readsFor(first),
      ...distinct(others.flatMap(readsFor)).slice(0, MAX_READS_AT_ONCE),
    ]);
    const cache = withReplaced(cluster.cache(), yield* waitFor(cluster.reader.read(selections)));
    const isBorneOut = (finding: Finding): boolean => distinct(readsFor(finding), selections).length === 0;
    return audit(cache, record).filter((one) => !isActedOn(one) || isBorneOut(one));
  }
}
