import type { ObjectRef } from '../meta/object.js';
import type { ClientPod } from '../model/resolver/kubelet.js';
import type { QueryingPod } from '../model/traffic/query.js';

/** The pod that asks. */
export interface Origin {
  /** A Pod or a workload, or a Namespace for any pod in it. */
  readonly ref: ObjectRef;
  readonly pod: ClientPod & QueryingPod;
}
