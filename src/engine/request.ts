import type { KubeObject } from '../meta/object.js';
import type { Change } from '../model/context.js';
import type { User } from '../policy/matching.js';
import type { Settings } from '../policy/schema.js';
import type { Resource } from '../resources/resource.js';
import { resourcesOf, wholeCatalog } from './catalog.js';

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

export function isControlPlane(user: User | undefined): boolean {
  return user !== undefined && CONTROL_PLANE_WRITERS.includes(user.username);
}

export function isKubernetesController({ username }: User): boolean {
  return CONTROL_PLANE_WRITERS.includes(username) || username.startsWith('system:serviceaccount:kube-system:');
}

/** What the write means to one resource. Throws a SchemaError. */
export function changeOf({ operation, object, oldObject, user }: Request, resource: Resource): Change {
  const previous = operation === 'UPDATE' && oldObject ? resource.read(oldObject) : undefined;
  return { kind: resource.id, resource, operation, record: resource.read(object), previous, user };
}

/** One change for each resource that a rule judges the object as. None for the control plane's writes. */
export function changesOf(
  request: Request,
  policy: Settings,
  isJudged: (resource: Resource) => boolean = () => true,
): Change[] {
  if (isControlPlane(request.user)) return [];
  return resourcesOf(request.object, policy)
    .filter(
      (resource) =>
        (wholeCatalog.limited.has(resource) || wholeCatalog.rulesOn(resource).length > 0) && isJudged(resource),
    )
    .map((resource) => changeOf(request, resource));
}
