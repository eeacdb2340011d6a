// Turns what is wrong with an installation into violations of the object that is being written.
import { withoutRecord, withRecord } from '../../cache/overlay.js';
import { formatRef, isSameObject, type ObjectRecord, refOf } from '../../meta/object.js';
import type { Change } from '../../model/context.js';
import { answerDiagnoses } from '../../model/corefile/checks/answers.js';
import type { Diagnosis } from '../../model/corefile/checks/diagnosis.js';
import { startDiagnoses } from '../../model/corefile/checks/starting.js';
import {
  COREFILE_INPUTS,
  type CorefileContext,
  type Installation,
  installations,
} from '../../model/corefile/installation.js';
import { isResolver } from '../../model/dns-service.js';
import type { DnsConfigMapRecord } from '../../resources/core/dns-config-map.js';
import type { ServiceRecord } from '../../resources/core/service.js';
import type { DnsWorkloadRecord } from '../../resources/dns-workload.js';
import type { Violation } from '../rule.js';

type Subject = DnsConfigMapRecord | DnsWorkloadRecord | ServiceRecord;
type Diagnose = (installation: Installation, context: CorefileContext) => Iterable<Diagnosis>;

const MOST_VIOLATIONS = 20;

/**
 * A ConfigMap answers for its own lines. Any other object answers only for what its write brings about, and then
 * only the ConfigMap that a Corefile imports can be denied: for the rest, a write to the ConfigMap may follow.
 */
export function corefileViolations(change: Change<Subject>, context: CorefileContext, diagnose: Diagnose): Violation[] {
  const { record, previous, operation } = change;
  if (!concernsDns(record, context) || (operation === 'AUDIT' && record.kind !== 'ConfigMap')) return [];
  const after = stateWith(change, record, context);
  const before = stateWith(change, previous, context);
  const earlier = installations(before);

  const violations: Violation[] = [];
  for (const installation of installations(after).filter((one) => involves(one, record))) {
    const was = earlier.find((other) => isSameInstallation(other, installation));
    const known = new Set(Array.from(was ? diagnose(was, before) : [], ({ key }) => key));
    for (const diagnosis of diagnose(installation, after)) {
      const origin = installation.volumes.originOf(diagnosis.place.file);
      const isOwnLine = origin !== undefined && isSameObject(origin.configMap, record);
      if (!isOwnLine && (operation === 'AUDIT' || known.has(diagnosis.key))) continue;
      const level = levelOf(diagnosis, installation, record, context);
      const file = origin && (isOwnLine ? origin.key : `${origin.key} in ${formatRef(origin.configMap)}`);
      violations.push({
        key: diagnosis.key,
        severity: level === 'error' ? 'error' : 'warning',
        ...(isOwnLine
          ? { field: `data[${origin.key}]`, fieldLine: diagnosis.place.line }
          : { field: fieldOf(record), other: refOf(installation.configMap) }),
        message:
          file === undefined ? diagnosis.message : `Line ${diagnosis.place.line} of ${file}: ${diagnosis.message}`,
        fix:
          level === 'mendable'
            ? `${diagnosis.fix} ${record.kind === 'ConfigMap' ? AFTER_CONFIG_MAP : AFTER_OTHER}`
            : diagnosis.fix,
        ...(level === 'mendable' && { errorIfFinal: true }),
        // One way of being down is no worse than another, and whoever is repairing DNS must not be held up.
        ...(level === 'error' && was && operation !== 'AUDIT' && isDown(was, before) && { preExisting: true }),
      });
      if (violations.length === MOST_VIOLATIONS) break;
    }
  }
  return [...new Map(violations.map((violation) => [violation.message, violation])).values()];
}

const AFTER_CONFIG_MAP = 'A change to the DNS workload or Service could also mend it.';
const AFTER_OTHER = 'If the ConfigMap is written next, that may mend it.';

function concernsDns(record: Subject, { policy }: CorefileContext): boolean {
  if (record.kind === 'Service') return isResolver(record, policy);
  return record.kind === 'ConfigMap' || record.container !== undefined;
}

/** The cluster with this version of the object, or without the object. */
export function stateWith(
  { resource, record }: Change,
  version: ObjectRecord | undefined,
  context: CorefileContext,
): CorefileContext {
  const input = COREFILE_INPUTS.find((one) => one === resource);
  if (!input) return context;
  const cache = version
    ? withRecord(context.cache, input, version as never)
    : withoutRecord(context.cache, input, record);
  return { ...context, cache };
}

function involves({ configMap, volumes, workload, service }: Installation, record: Subject): boolean {
  return [configMap, ...volumes.configMaps, workload, service].some((other) => other && isSameObject(other, record));
}

function isSameInstallation(a: Installation, b: Installation): boolean {
  return isSameObject(a.configMap, b.configMap) && (!a.workload || !b.workload || isSameObject(a.workload, b.workload));
}

function levelOf(
  { level, place }: Diagnosis,
  installation: Installation,
  record: Subject,
  { cache }: CorefileContext,
): Diagnosis['level'] {
  const { isAssumed, workload, path } = installation;
  const isStale = COREFILE_INPUTS.some((input) => cache.whyUnknown(input) === 'stale');
  if (isAssumed || isStale || (!workload && place.file !== path)) return 'warning';
  return level === 'error' && record.kind !== 'ConfigMap' ? 'mendable' : level;
}

function fieldOf({ kind }: Subject): string {
  return kind === 'ConfigMap' ? 'data' : kind === 'Service' ? 'spec.ports' : 'spec.template';
}

function isDown(installation: Installation, context: CorefileContext): boolean {
  const diagnoses = [...startDiagnoses(installation, context.policy), ...answerDiagnoses(installation, context)];
  return diagnoses.some(({ level }) => level !== 'warning');
}
