import { isDeepStrictEqual } from 'node:util';
import type { Cache } from '../cache/cache.js';
import type { KubeObject } from '../meta/object.js';
import type { Change } from '../model/context.js';
import type { User } from '../policy/matching.js';
import type { Settings } from '../policy/schema.js';
import type { Resource } from '../resources/resource.js';
import { withReplicas, type WorkloadRecord } from '../resources/workload.js';
import { resourcesOf, wholeCatalog } from './catalog.js';

/** One write, from an AdmissionReview or a file. The object's metadata holds its namespace. */
export interface Request {
  readonly operation: 'CREATE' | 'UPDATE' | 'DELETE';
  /** For a DELETE, the object that goes. */
  readonly object: KubeObject;
  /** The object that an UPDATE replaces. */
  readonly oldObject?: KubeObject | undefined;
  /** It came by the `scale` subresource, so its objects have nothing but their replicas. */
  readonly isScale?: boolean;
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

/** The webhook is sent a change of replicas only for the rules that ask for SCALE. An autoscaler must meet no other. */
export function asScales(changes: readonly Change[], { isScale }: Request, cache: Cache): readonly Change[] {
  const change = changes.find(({ resource }) => resource.scale) as Change<WorkloadRecord> | undefined;
  if (!change?.previous) return isScale ? [] : changes;
  const { resource, record, previous } = change;
  if (isScale) {
    const stored = cache.get(resource, record.namespace, record.name) as WorkloadRecord | undefined;
    const [now, old] = [record, previous].map(({ replicas = 0 }) => stored && withReplicas(stored, replicas));
    return now ? [{ ...change, operation: 'SCALE', record: now, previous: old }] : [];
  }
  const isResized = record.replicas !== previous.replicas || record.ordinals?.start !== previous.ordinals?.start;
  const isOnlyResized =
    isResized &&
    changes.every((one) => isDeepStrictEqual(withoutSize(one.record), one.previous && withoutSize(one.previous)));
  return isOnlyResized ? [{ ...change, operation: 'SCALE' }] : changes;
}

const withoutSize = (record: object): object => ({ ...record, replicas: 0, ordinals: undefined });
