import { AuditController, type AuditSetup } from '../controller/audit-controller.js';
import { Reconciler } from '../controller/reconciler.js';
import { AccessReviews } from '../kube/access-reviews.js';
import type { PartStatus } from '../telemetry/metrics.js';
import { Admission } from '../webhook/admission.js';
import type { LiveCluster, PartSetup } from './live-cluster.js';

/** One part of the catalog at work on a cluster, with a cache and an audit of its own. Each process runs one. */
export class LivePart {
  readonly admission: Admission;
  readonly audit: AuditController;

  constructor(
    private readonly cluster: LiveCluster,
    setup: PartSetup & Pick<AuditSetup, 'queue' | 'mayJudge' | 'quarantine'>,
  ) {
    this.admission = new Admission({ ...setup, state: cluster, access: new AccessReviews(setup.api) });
    this.audit = new AuditController({ ...setup, cluster, reconciler: new Reconciler({ ...setup, cluster }) });
  }

  status(): PartStatus {
    return { ...this.cluster.status(), findings: this.audit.findings() };
  }
}
