import { isDeepStrictEqual } from 'node:util';
import type { Finding } from '../engine/finding.js';
import { type ApiClient, hasStatus } from '../kube/index.js';
import { objectPath } from '../kube/paths.js';
import { annotationsOf, type KubeObject, type ObjectRecord, type ObjectRef } from '../meta/object.js';
import type { Context } from '../model/context.js';
import { endpoints } from '../resources/core/endpoints.js';
import { endpointSlices } from '../resources/discovery/endpoint-slice.js';
import { fieldOf } from '../resources/endpoint-address.js';
import type { Resource } from '../resources/resource.js';
import { ptrTakeover } from '../rules/ptr/ptr-takeover.js';
import { withdraw } from './withdraw.js';

const QUARANTINE_ANNOTATION = 'dnsguard.io/quarantined';
const KEPT_REASONS = 20;
/** Patches that are made only if the addresses are still as they were read. The next is made regardless. */
const CAREFUL_ATTEMPTS = 5;

/**
 * A ready address of another namespace's pod, where the rule is enforced. Grants and exemptions leave no finding. A free
 * address is left alone, as the policy may be wrong about the pod network, and so is a clash over an outside one.
 */
export function callsForQuarantine(
  { rule, action, kind, other }: Finding,
  { policy }: Pick<Context, 'policy'>,
): boolean {
  return (
    policy.quarantine.enabled &&
    rule === ptrTakeover.id &&
    action === 'deny' &&
    kind !== 'Service' &&
    other?.kind === 'Pod'
  );
}

export interface Quarantined {
  readonly withdrawn: readonly Finding[];
  /** How many patches lost to another write. */
  readonly conflicts: number;
}

/**
 * Turns the addresses that have passed to another namespace not-ready. It trusts no watch: it reads the object, and has
 * `judge` read the pods after that. The patch follows its own read at once, so that other writes can't outrun it.
 */
export async function quarantine(
  api: ApiClient,
  resource: Resource,
  { namespace, name }: ObjectRef,
  judge: (record: ObjectRecord) => Promise<readonly Finding[]>,
): Promise<Quarantined> {
  const source = [endpoints, endpointSlices].find((one) => one === resource);
  const path = objectPath(resource, namespace, name);
  let object = source && (await api.find<KubeObject>(path));
  if (!source || !object) return { withdrawn: [], conflicts: 0 };
  const judged = source.read(object);
  const findings = await judge(judged);

  // By hostname too: a grant may cover an address only where it is unnamed.
  const fields = new Set(findings.map(({ field }) => field));
  const bad = judged.addresses.filter((entry) => fields.has(fieldOf(entry)));
  // Mirroring can give an entry of Endpoints the hostname of another, so there a name takes all the address's entries.
  const keys = new Set(
    bad.map(({ address, hostname = '' }) =>
      hostname && judged.kind === 'Endpoints' ? address : `${address} ${hostname}`,
    ),
  );
  const isBad = (address: string, hostname: string): boolean => keys.has(address) || keys.has(`${address} ${hostname}`);

  let conflicts = 0;
  while (bad.length > 0 && (object = await api.find<KubeObject>(path))) {
    const { field, value } = withdraw(judged.kind, object, isBad);
    // Another replica may have been quicker.
    if (isDeepStrictEqual(value, object[field] ?? [])) break;
    const isCareful = conflicts < CAREFUL_ATTEMPTS;
    const patch = [
      ...(isCareful ? [{ op: 'test', path: `/${field}`, value: object[field] }] : []),
      { op: 'replace', path: `/${field}`, value },
    ];
    // Annotations that are already at their size limit must not save the name.
    const attempts = isCareful ? [[...patch, recordReasons(object, findings, api.now())], patch] : [patch];
    for (const attempt of attempts) {
      try {
        await api.jsonPatch(path, attempt);
        return { withdrawn: findings, conflicts };
      } catch (error) {
        if (!isCareful || !hasStatus(error, 404, 422)) throw error;
      }
    }
    conflicts++;
  }
  return { withdrawn: [], conflicts: Math.max(conflicts - 1, 0) };
}

function recordReasons(object: KubeObject, findings: readonly Finding[], now: number): object {
  const annotations = annotationsOf(object);
  const earlier = annotations[QUARANTINE_ANNOTATION]?.split('\n') ?? [];
  const reasons = findings.map(({ description }) => `${new Date(now).toISOString()} ${description}`);
  const text = [...earlier, ...reasons].slice(-KEPT_REASONS).join('\n');
  return Object.keys(annotations).length > 0
    ? { op: 'add', path: `/metadata/annotations/${QUARANTINE_ANNOTATION.replace('/', '~1')}`, value: text }
    : { op: 'add', path: '/metadata/annotations', value: { [QUARANTINE_ANNOTATION]: text } };
}
