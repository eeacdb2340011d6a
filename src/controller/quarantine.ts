import type { Context } from '../model/context.js';
import { type ApiClient, hasStatus } from '../kube/index.js';
import { type AnyRecord, kinds, objectPath } from '../resources/index.js';
import type { KubeObject } from '../meta/object.js';
import { fieldOf } from '../resources/endpoint-address.js';
import type { Finding } from '../engine/finding.js';
import { annotationsOf } from '../mutations/mutation.js';
import { ptrTakeover } from '../rules/ptr/ptr-takeover.js';
import { withdraw } from './withdraw.js';

const QUARANTINE_ANNOTATION = 'dnsguard.io/quarantined';
const KEPT_REASONS = 20;

/**
 * A ready claim on another namespace's pod, where the rule is enforced. Grants and exemptions leave no finding. A free
 * address is left alone, as the policy may be wrong about the pod network, and so is a clash over an outside one.
 */
export function callsForQuarantine({ rule, action, kind, other }: Finding, { policy }: Context): boolean {
  return (
    policy.quarantine.enabled &&
    rule === ptrTakeover.id &&
    action === 'deny' &&
    kind !== 'Service' &&
    other?.kind === 'Pod'
  );
}

/**
 * Turns the claims that have gone bad not-ready, and returns their findings. It trusts no watch: it reads the object,
 * has `judge` read the pods after that, and writes only if the object's addresses are still as it read them.
 */
export async function quarantine(
  api: ApiClient,
  { kind, namespace, name }: AnyRecord,
  judge: (record: AnyRecord) => Promise<readonly Finding[]>,
): Promise<readonly Finding[]> {
  if (kind !== 'Endpoints' && kind !== 'EndpointSlice') return [];
  const path = objectPath(kinds[kind], namespace, name);
  const object = await api.find<KubeObject>(path);
  const record = object && kinds[kind].slim(object);
  if (!object || !record || !('listings' in record)) return [];
  const findings = await judge(record);
  if (findings.length === 0) return [];

  // By hostname too: a grant may cover an address only where it is unnamed.
  const fields = new Set(findings.map(({ field }) => field));
  const bad = new Set(
    record.listings
      .filter((one) => fields.has(fieldOf(one)))
      .map(({ address, hostname = '' }) => `${address} ${hostname}`),
  );
  const { field, value } = withdraw(kind, object, (address, hostname) => bad.has(`${address} ${hostname}`));
  const change = [
    { op: 'test', path: `/${field}`, value: object[field] },
    { op: 'replace', path: `/${field}`, value },
  ];
  try {
    await api.jsonPatch(path, [...change, recordReasons(object, findings, api.now())]);
  } catch (error) {
    if (!hasStatus(error, 404, 422)) throw error;
    // Annotations that are already at their size limit must not save the claim.
    try {
      await api.jsonPatch(path, change);
    } catch (again) {
      // The object has changed or gone, perhaps by another replica's hand. The watch will tell.
      if (hasStatus(again, 404, 422)) return [];
      throw again;
    }
  }
  return findings;
}

function recordReasons(object: KubeObject, findings: readonly Finding[], now: number): object {
  const annotations = annotationsOf(object);
  const earlier = annotations[QUARANTINE_ANNOTATION]?.split('\n') ?? [];
  const reasons = findings.map(({ harm }) => `${new Date(now).toISOString()} ${harm}`);
  const text = [...earlier, ...reasons].slice(-KEPT_REASONS).join('\n');
  return Object.keys(annotations).length > 0
    ? { op: 'add', path: `/metadata/annotations/${QUARANTINE_ANNOTATION.replace('/', '~1')}`, value: text }
    : { op: 'add', path: '/metadata/annotations', value: { [QUARANTINE_ANNOTATION]: text } };
}
