import type { Finding } from '../../engine/finding.js';
import { type ApiClient, hasStatus } from '../../kube/index.js';
import { objectPath } from '../../kube/paths.js';
import { formatField } from '../../meta/field-path.js';
import { annotationsOf, type KubeObject, type ObjectRecord, type ObjectRef } from '../../meta/object.js';
import type { endpoints } from '../../resources/core/endpoints.js';
import type { endpointSlices } from '../../resources/discovery/endpoint-slice.js';
import { fieldOf } from '../../resources/endpoint-address.js';
import { type Replacement, withdraw } from './withdraw.js';

const QUARANTINE_ANNOTATION = 'dnsguard.io/quarantined';
const KEPT_REASONS = 20;
const MAX_CONFLICTS = 8;
/** The API server takes 3 MiB, and a patch that tests what it replaces has that twice. */
const MAX_TESTED_BYTES = 1024 * 1024;

/**
 * Turns the addresses that `judge` finds not-ready, and gives those findings unless another replica was quicker. It trusts
 * no watch: it reads the object, and has `judge` read the pods after that. Each patch follows its own read at once.
 */
export async function patchOut(
  api: ApiClient,
  resource: typeof endpoints | typeof endpointSlices,
  { namespace, name }: ObjectRef,
  judge: (record: ObjectRecord) => Promise<readonly Finding[]>,
  onConflict: (count: number) => void,
): Promise<readonly Finding[]> {
  const path = objectPath(resource, namespace, name);
  let object = await api.find<KubeObject>(path);
  if (!object) return [];
  const judged = resource.read(object);
  const findings = await judge(judged);

  // By hostname too: a grant may cover an address only where it is unnamed.
  const fields = new Set(findings.map(({ field }) => field));
  const bad = judged.addresses.filter((entry) => fields.has(formatField(fieldOf(entry))));
  // Mirroring can give an entry of Endpoints the hostname of another, so there a name takes all the address's entries.
  const keys = new Set(
    bad.map(({ address, hostname = '' }) =>
      hostname && judged.kind === 'Endpoints' ? address : `${address} ${hostname}`,
    ),
  );
  const isBad = (address: string, hostname: string): boolean => keys.has(address) || keys.has(`${address} ${hostname}`);

  let [isPatched, conflicts] = [false, 0];
  // Each patch takes at least one address, so this many are enough unless the object's writer puts them back.
  for (let left = keys.size; left > 0 && (object = await api.find<KubeObject>(path));) {
    const replacements = withdraw(judged.kind, object, isBad);
    if (replacements.length === 0) break;
    const patch = patchOf(replacements);
    const send = (operations: object[]) => api.jsonPatch(path, operations);
    try {
      if (isPatched) await send(patch);
      else {
        // Annotations that are already at their size limit must not save the name.
        await send([...patch, recordReasons(object, findings, api.now())]).catch((error: unknown) => {
          if (!hasStatus(error, 422)) throw error;
          return send(patch);
        });
      }
      isPatched = true;
      left--;
    } catch (error) {
      if (!hasStatus(error, 404, 409, 422) || ++conflicts > MAX_CONFLICTS) throw error;
      onConflict(conflicts);
    }
  }
  return isPatched ? findings : [];
}

/** It applies only while what it replaces is as it was read. Any other change to the object is no obstacle. */
function patchOf(replacements: readonly Replacement[]): object[] {
  const isTestable = JSON.stringify(replacements.map(({ old }) => old)).length <= MAX_TESTED_BYTES;
  return replacements.flatMap(({ path, old, value }) => [
    ...(isTestable ? [{ op: 'test', path, value: old ?? null }] : []),
    { op: 'add', path, value },
  ]);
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
