import { AuditController, type AuditSetup } from '../controller/audit-controller.js';
import { Reconciler, type ReconcilerSetup } from '../controller/reconciler.js';
import type { PartStatus } from '../telemetry/metrics.js';
import { Admission } from '../webhook/admission.js';
import { LiveCluster, type PartSetup } from './live-cluster.js';

/** One part of the catalog at work on a cluster, with a cache and an audit of its own. Each process runs one. */
export class LivePart {
  readonly cluster: LiveCluster;
  readonly admission: Admission;
  readonly #audit: AuditController;

  constructor(setup: PartSetup & Pick<AuditSetup, 'queue' | 'mayJudge'> & Pick<ReconcilerSetup, 'quarantineMetrics'>) {
    const cluster = (this.cluster = new LiveCluster(setup));
    this.admission = new Admission(setup.catalog, cluster, setup.policy, setup.ownNamespace);
    this.#audit = new AuditController({ ...setup, cluster, reconciler: new Reconciler({ ...setup, cluster }) });
  }

  status(): PartStatus {
    return { ...this.cluster.status(), findings: this.#audit.findings() };
  }

  stop(): void {
    this.#audit.stop();
    this.cluster.stop();
  }
}
