// What `kubectl apply` and the API server make of a manifest before a webhook sees it.
import { type KubeObject, LAST_APPLIED } from '../meta/object.js';
import { isMapping } from '../meta/schema.js';
import type { Resource } from '../resources/resource.js';

export interface Stored {
  readonly object: KubeObject;
  /** The manifest that was last applied. The next apply removes the fields that this has and it lacks. */
  readonly applied: KubeObject;
}

const mappingOf = (value: unknown): KubeObject => (isMapping(value) ? value : {});

function without(mapping: KubeObject, ...keys: string[]): KubeObject {
  return Object.fromEntries(Object.entries(mapping).filter(([key]) => !keys.includes(key)));
}

export function inNamespace(object: KubeObject, resource: Resource, namespace: string): KubeObject {
  const metadata = object.metadata ?? {};
  // A field of the wrong type is for the resource's schema to report.
  if (!isMapping(metadata) || !resource.namespaced || (metadata.namespace ?? '') !== '') return object;
  return { ...object, metadata: { ...metadata, namespace } };
}

/** Without the fields that would tie a manifest to one cluster. */
export function withoutIdentity(object: KubeObject): KubeObject {
  return { ...object, metadata: without(mappingOf(object.metadata), 'uid', 'creationTimestamp', 'generation') };
}

/** An object of a snapshot or a cluster. One that no server has stamped is a manifest, and counts as applied. */
export function storedFrom(object: KubeObject): Stored {
  const metadata = mappingOf(object.metadata);
  const annotations = mappingOf(metadata.annotations);
  const applied = lastApplied(annotations[LAST_APPLIED]) ?? (metadata.resourceVersion ? {} : object);
  const kept = without(metadata, 'managedFields', 'resourceVersion', 'annotations');
  const others = without(annotations, LAST_APPLIED);
  const cleaned = { ...object, metadata: Object.keys(others).length > 0 ? { ...kept, annotations: others } : kept };
  return { object: withDefaults(cleaned), applied };
}

function lastApplied(annotation: unknown): KubeObject | undefined {
  try {
    return typeof annotation === 'string' ? mappingOf(JSON.parse(annotation)) : undefined;
  } catch {
    return undefined;
  }
}

/** The object that applying a manifest sends to admission. */
export function applyManifest(manifest: KubeObject, stored: Stored | undefined): KubeObject {
  // A Node registers with its status. Any other object's is set through a subresource.
  if (!stored) return manifest.kind === 'Node' ? manifest : without(manifest, 'status');
  const { status, metadata } = stored.object;
  const merged = without(merge(stored.object, stored.applied, manifest), 'status');
  const { uid, creationTimestamp } = mappingOf(metadata);
  const object = {
    ...merged,
    ...(creationTimestamp != null && { metadata: { ...mappingOf(merged.metadata), uid, creationTimestamp } }),
    ...(status != null && { status }),
  };
  return manifest.kind === 'Service' ? settleService(withSelector(object, manifest, stored), stored.object) : object;
}

/** A Service that kubectl never applied is most likely Helm's, or applied server-side. Neither keeps a selector's old keys. */
function withSelector(service: KubeObject, manifest: KubeObject, { applied }: Stored): KubeObject {
  const { selector } = mappingOf(manifest.spec);
  if (Object.keys(applied).length > 0 || !isMapping(selector)) return service;
  return { ...service, spec: { ...mappingOf(service.spec), selector: merge({}, {}, selector) } };
}

/** kubectl's three-way merge, with every list replaced whole. */
function merge(live: KubeObject, applied: KubeObject, manifest: KubeObject): KubeObject {
  const merged = new Map<string, unknown>();
  for (const [key, value] of Object.entries(manifest)) {
    if (value === null) continue;
    const both = isMapping(value) && isMapping(live[key]);
    merged.set(key, both ? merge(mappingOf(live[key]), mappingOf(applied[key]), value) : value);
  }
  for (const [key, value] of Object.entries(live)) {
    if (!Object.hasOwn(manifest, key) && !Object.hasOwn(applied, key)) merged.set(key, value);
  }
  return Object.fromEntries(merged);
}

/** A Service keeps the addresses that it was given until its type has no use for them. */
function settleService(service: KubeObject, before: KubeObject): KubeObject {
  let spec = mappingOf(service.spec);
  const old = mappingOf(before.spec);
  if (spec.type !== 'ExternalName') {
    for (const key of ['clusterIP', 'clusterIPs']) if (!spec[key] && old[key]) spec = { ...spec, [key]: old[key] };
  } else if (old.type !== 'ExternalName') {
    spec = without(spec, 'clusterIP', 'clusterIPs', 'ipFamilies', 'ipFamilyPolicy');
  }
  const lostLoadBalancer = old.type === 'LoadBalancer' && spec.type !== 'LoadBalancer';
  const status = { ...mappingOf(service.status), loadBalancer: {} };
  return { ...service, spec, ...(lostLoadBalancer && { status }) };
}

/**
 * The one default that outlasts its cause: a NetworkPolicy that was stored without egress rules stays of type Ingress
 * when a later apply adds some. The kinds' records supply all other defaults.
 */
export function withDefaults(object: KubeObject): KubeObject {
  const spec = mappingOf(object.spec);
  const hasItems = (list: unknown): boolean => Array.isArray(list) && list.length > 0;
  if (object.kind !== 'NetworkPolicy' || hasItems(spec.policyTypes)) return object;
  return { ...object, spec: { ...spec, policyTypes: hasItems(spec.egress) ? ['Ingress', 'Egress'] : ['Ingress'] } };
}
