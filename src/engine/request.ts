import type { Change } from '../model/context.js';
import { kindOf } from '../resources/index.js';
import type { KubeObject } from '../meta/object.js';
import type { User } from '../policy/matching.js';

/** One write, from an AdmissionReview or a file. The object's metadata holds its namespace. */
export interface Request {
  readonly operation: 'CREATE' | 'UPDATE' | 'DELETE';
  /** For a DELETE, the object that goes. */
  readonly object: KubeObject;
  /** The object that an UPDATE replaces. */
  readonly oldObject?: KubeObject | undefined;
  /** Undefined where the writer is unknown. */
  readonly user?: User | undefined;
}

/** They only derive objects from others that were judged, and holding them up would stall the cluster. */
export const CONTROL_PLANE_WRITERS: readonly string[] = [
  'system:apiserver',
  'system:kube-controller-manager',
  'system:serviceaccount:kube-system:endpoint-controller',
  'system:serviceaccount:kube-system:endpointslice-controller',
  'system:serviceaccount:kube-system:endpointslicemirroring-controller',
];

/** Undefined where there is nothing to judge: an unknown kind, or the control plane's write. Throws a ShapeError. */
export function changeOf({ operation, object, oldObject, user }: Request): Change | undefined {
  const kind = kindOf(object);
  if (!kind || (user && CONTROL_PLANE_WRITERS.includes(user.username))) return undefined;
  const previous = operation === 'UPDATE' && oldObject ? kind.slim(oldObject) : undefined;
  return { kind: kind.kind, operation, record: kind.slim(object), previous, user } as Change;
}
