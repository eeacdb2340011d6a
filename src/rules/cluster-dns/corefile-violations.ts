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
import { startOf } from '../../model/corefile/start.js';
import { isResolver } from '../../model/dns-service.js';
import { memoize } from '../../model/memoize.js';
import type { DnsConfigMapRecord } from '../../resources/core/dns-config-map.js';
import type { ServiceRecord } from '../../resources/core/service.js';
import type { DnsWorkloadRecord } from '../../resources/dns-workload.js';
import type { Violation } from '../rule.js';

type Subject = DnsConfigMapRecord | DnsWorkloadRecord | ServiceRecord;
type Diagnose = (installation: Installation, context: CorefileContext) => Iterable<Diagnosis>;

const MOST_VIOLATIONS = 20;

/** A ConfigMap answers for its own lines, and any object for what its write brings about in another's. */
export function corefileViolations(change: Change<Subject>, context: CorefileContext, diagnose: Diagnose): Violation[] {
  const { record, operation } = change;
  const isAudit = operation === 'AUDIT';
  if (!concernsDns(record, context) || (isAudit && record.kind !== 'ConfigMap')) return [];
  const { before, after, involved } = statesAround(context, change);

  // By message, since two workloads may run one Corefile.
  const violations = new Map<string, Violation>();
  for (const installation of involved) {
    const past = new Past(installation, before, diagnose);
    // Until ruleset 3, an unknown option ended the reading of a file.
    const isPartlyRead = (startOf(installation, after).corefile?.unknownWords.length ?? 0) > 0;
    for (const diagnosis of diagnose(installation, after)) {
      if (violations.size === MOST_VIOLATIONS) break;
      if (!isOwnLine(diagnosis, installation, record) && (isAudit || past.had(diagnosis))) continue;
      const violation = violationOf(
        { ...diagnosis, ...(isPartlyRead && { ruleset: 3 }), level: levelOf(diagnosis, installation, record, context) },
        installation,
        record,
      );
      violations.set(violation.message, isAudit ? violation : past.excuse(violation, after));
    }
  }
  return [...violations.values()];
}

/** The cluster before and after the write, and the installations that the object is part of. The rules share them. */
const statesAround = memoize((context: CorefileContext, change: Change<Subject>) => {
  const after = stateWith(change, change.record, context);
  const involved = installations(after).filter((one) => involves(one, change.record));
  return { before: stateWith(change, change.previous, context), after, involved };
});

/** An installation as it was before the write. Most writes raise no question about that, so it is read on demand. */
class Past {
  #diagnoses: ReadonlySet<string> | undefined;
  #loss: number | undefined;
  #lossNow: number | undefined;

  constructor(
    private readonly installation: Installation,
    private readonly context: CorefileContext,
    private readonly diagnose: Diagnose,
  ) {}

  had(diagnosis: Diagnosis): boolean {
    const identityOf = ({ level, key }: Diagnosis): string => `${level === 'warning'} ${key}`;
    this.#diagnoses ??= new Set(this.#ask((was) => Array.from(this.diagnose(was, this.context), identityOf)));
    return this.#diagnoses.has(identityOf(diagnosis));
  }

  /** Whoever repairs DNS must not be held up by another way of being down, or by a lesser fault that now shows. */
  excuse(violation: Violation, now: CorefileContext): Violation {
    this.#loss ??= this.#ask((was) => lossOf(was, this.context)) ?? LOSS.none;
    // That a later write may mend it is beside the point if none could have mended what it replaces.
    if (this.#loss === LOSS.error) return { ...violation, preExisting: true, errorIfFinal: false };
    if (this.#loss === LOSS.none) return violation;
    const isLesser =
      violation.severity === 'warning' &&
      (this.#loss === LOSS.mayNotStart || (this.#lossNow ??= lossOf(this.installation, now)) < this.#loss);
    return this.#loss === LOSS.mendable || isLesser ? { ...violation, preExisting: true } : violation;
  }

  #ask<T>(question: (was: Installation) => T): T | undefined {
    const was = installations(this.context).find((other) => isSameInstallation(other, this.installation));
    return was && question(was);
  }
}

/** The keys of the warnings that keep lesser ones from showing, from the least to the greatest. */
const LOST_NAMES = ['pod reverse names', 'outside names', 'service names'];
/** Those are 1 to 3. */
const LOSS = { none: 0, mayNotStart: 4, mendable: 5, error: 6 } as const;

function lossOf(installation: Installation, context: CorefileContext): number {
  const found = [...startDiagnoses(installation, context), ...answerDiagnoses(installation, context)];
  if (found.some(({ level }) => level === 'error')) return LOSS.error;
  if (found.some(({ level }) => level === 'errorIfFinal')) return LOSS.mendable;
  const { corefile, refusal } = startOf(installation, context);
  if (!corefile || refusal) return LOSS.mayNotStart;
  return 1 + LOST_NAMES.findLastIndex((lost) => found.some(({ key }) => key === lost));
}

function isOwnLine({ place }: Diagnosis, { volumes }: Installation, record: Subject): boolean {
  const origin = volumes.originOf(place.file);
  return origin !== undefined && isSameObject(origin.configMap, record);
}

function violationOf(
  { key, level, place, message, fix, ruleset }: Diagnosis,
  installation: Installation,
  record: Subject,
): Violation {
  const common = {
    key,
    severity: level === 'error' ? 'error' : 'warning',
    message,
    fix,
    ruleset,
    ...(level === 'errorIfFinal' && {
      errorIfFinal: true,
      degree: 1,
      fix: `${fix} ${record.kind === 'ConfigMap' ? AFTER_CONFIG_MAP : AFTER_OTHER}`,
    }),
  } as const;
  const origin = installation.volumes.originOf(place.file);
  if (!origin) return { ...common, field: fieldOf(record) };
  const line = `Line ${place.line} of ${origin.key}`;
  return isSameObject(origin.configMap, record)
    ? { ...common, field: `data[${origin.key}]`, fieldLine: place.line, message: `${line}: ${message}` }
    : {
        ...common,
        field: fieldOf(record),
        other: refOf(origin.configMap),
        message: `${line} in ${formatRef(origin.configMap)}: ${message}`,
      };
}

const AFTER_CONFIG_MAP = 'A change to the DNS workload or Service could also fix it.';
const AFTER_OTHER = 'Updating the ConfigMap next may fix it.';

function concernsDns(record: Subject, { policy }: CorefileContext): boolean {
  if (record.kind === 'Service') return isResolver(record, policy);
  return record.kind === 'ConfigMap' || record.container !== undefined;
}

/** The cluster with this version of the object, or without the object. */
function stateWith(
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
  // After a write to the workload or the Service, one to the ConfigMap may follow.
  return level === 'error' && record.kind !== 'ConfigMap' ? 'errorIfFinal' : level;
}

function fieldOf({ kind }: Subject): string {
  return kind === 'ConfigMap' ? 'data' : kind === 'Service' ? 'spec.ports' : 'spec.template';
}
