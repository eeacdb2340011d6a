// Which process runs which rules.
import type { DestinationStream, Logger } from 'pino';
import type { Store } from '../cache/store.js';
import { Quarantine } from '../controller/quarantine/index.js';
import { partOfCatalog, watchedResources, wholeCatalog } from '../engine/catalog.js';
import type { FairQueue } from '../fairness/fair-queue.js';
import type { ApiClient } from '../kube/index.js';
import type { Target } from '../kube/kubeconfig.js';
import type { Policy } from '../policy/policy.js';
import type { Metrics } from '../telemetry/metrics.js';
import { Admission } from '../webhook/admission.js';
import { Callers } from '../webhook/callers.js';
import { LocalPart, type Part } from '../webhook/part.js';
import { Checkpoint } from './checkpoint.js';
import { LiveCluster } from './live-cluster.js';
import { LivePart } from './live-part.js';
import { kindsIn } from './status.js';
import { Supervisor } from './worker/supervisor.js';

/** Only the address rules gate readiness. But a new replica waits this much longer for the others' first lists. */
const WORKER_GRACE_MS = 30_000;

/** The cluster that the server runs for, and where it keeps its own objects. */
export interface Home {
  readonly target: Target;
  readonly api: ApiClient;
  readonly namespace: string;
}

export interface Common {
  readonly queue: FairQueue;
  readonly policy: () => Policy;
  readonly metrics: Metrics;
  readonly log: Logger;
  readonly output: DestinationStream;
}

export interface Parts {
  /** The first has what fails closed. */
  readonly all: readonly Part[];
  readonly callers?: Callers;
  whyNotReady(): string | undefined;
  stop(): void;
}

/** What fails closed runs here, with reservations and quarantine. Every other rule runs in the worker. */
export function liveParts({ target, api, namespace: ownNamespace }: Home, common: Common): Parts {
  const { queue, policy, metrics, log } = common;
  const worker = new Supervisor({
    ...common,
    debts: queue.debts,
    worker: { target, ownNamespace, logLevel: log.level },
  });
  const setup = { ...common, catalog: partOfCatalog(true), api, ownNamespace };
  const cluster = new LiveCluster(setup);
  const isCaughtUp = (): boolean => !cluster.staleness() && !live.audit.isQuarantineDue();
  const checkpoint = new Checkpoint(api, ownNamespace, policy, isCaughtUp, log);
  const quarantine = new Quarantine({
    ...setup,
    cluster,
    wasReusedUnseen: (...pair) => checkpoint.wasReusedUnseen(...pair),
  });
  const live: LivePart = new LivePart(cluster, { ...setup, quarantine });
  metrics.observeParts(() => [live.status(), ...worker.status()]);
  observeAge(metrics, () => cluster.ageSeconds());
  let loadedAt: number | undefined;
  return {
    all: [new LocalPart(live.admission, queue), worker],
    callers: new Callers({ ...setup, cluster }),
    whyNotReady() {
      const reason = cluster.whyNotReady();
      if (reason) return reason;
      loadedAt ??= performance.now();
      const waits = worker.isStarting() && performance.now() - loadedAt < WORKER_GRACE_MS;
      return waits ? 'the cache is still loading' : undefined;
    },
    stop: () => [worker, checkpoint, live.audit, cluster].forEach((one) => one.stop()),
  };
}

/** No cluster depends on a server for a snapshot, so one process runs every rule. */
export function snapshotParts(
  snapshot: Store,
  ownNamespace: string | undefined,
  { queue, policy, metrics }: Common,
): Parts {
  const state = { cache: () => snapshot, staleness: () => undefined };
  const admission = new Admission({ catalog: wholeCatalog, state, policy, ownNamespace });
  metrics.observeParts(() => [
    { kinds: kindsIn(snapshot, watchedResources(policy())), skippedRules: [], findings: [] },
  ]);
  observeAge(metrics, () => 0);
  return { all: [new LocalPart(admission, queue)], whyNotReady: () => undefined, stop: () => undefined };
}

function observeAge(metrics: Metrics, read: () => number): void {
  metrics.gauge('view_age_seconds', "The time since the address rules' cache was last confirmed to be current.", read);
}
