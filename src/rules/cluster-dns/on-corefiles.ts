// Turns what is wrong with each installation of CoreDNS into violations.
import { take } from '../../collections/iterables.js';
import { formatRef, isSameObject, keyOf, refOf } from '../../meta/object.js';
import type { Change } from '../../model/context.js';
import { addOption } from '../../model/corefile/add-option.js';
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
import { memoize, withTrackedReads } from '../../model/memoize.js';
import { selectsPod } from '../../model/pods.js';
import { isResolver } from '../../model/setup/dns-service.js';
import { type DnsConfigMapRecord, dnsConfigMaps } from '../../resources/core/dns-config-map.js';
import type { PodRecord } from '../../resources/core/pod.js';
import type { ServiceRecord } from '../../resources/core/service.js';
import { dnsDaemonSets, dnsDeployments, type DnsWorkloadRecord } from '../../resources/dns-workload.js';
import type { Resource } from '../../resources/resource.js';
import {
  ANY_KEY,
  type Severity,
  type StateChecks,
  type StateViolation,
  type Violation,
  WRITES_AND_AUDIT,
} from '../rule.js';

type Subject = DnsConfigMapRecord | DnsWorkloadRecord | ServiceRecord;
type Diagnose<C = CorefileContext> = (installation: Installation, context: C) => Iterable<Diagnosis>;

export interface CorefileViolation extends StateViolation {
  readonly describe?: (subject: Subject) => Violation | undefined;
}

const DECLARED = { operations: WRITES_AND_AUDIT, inputs: { required: [], optional: COREFILE_INPUTS } } as const;

const MOST_COMPARED = 200;
const MOST_REPORTED = 20;

/** A rule whose context has more inputs must declare them, and say where a change to those has an effect. */
export function onCorefiles<C extends CorefileContext = CorefileContext>(
  diagnose: Diagnose<C>,
  more?: (namespace: string, context: CorefileContext) => CorefileViolation[],
): StateChecks<CorefileViolation, Change<Subject>, C> & typeof DECLARED {
  return {
    ...DECLARED,
    namespaces,
    affectedBy: (change, context) =>
      bearsOnCorefiles(change as Change<Subject | PodRecord>, context)
        ? [change.record.namespace, ...namespaces(context)]
        : [],
    check: (namespace, context) => [
      ...installations(context)
        .filter(({ configMap }) => configMap.namespace === namespace)
        .flatMap((installation) => violationsOf(installation, diagnose as Diagnose, context)),
      ...(more?.(namespace, context) ?? []),
    ],
    describe(violations, { record }) {
      const words = violations.flatMap((one) => one.describe?.(record) ?? []);
      // By message, since two workloads may run one Corefile.
      return [...new Map(words.map((one) => [one.message, one])).values()].slice(0, MOST_REPORTED);
    },
  };
}

function namespaces({ cache }: CorefileContext): Set<string> {
  return new Set([dnsConfigMaps, dnsDeployments, dnsDaemonSets].flatMap((resource) => [...cache.namespaces(resource)]));
}

function bearsOnCorefiles({ record, previous }: Change<Subject | PodRecord>, context: CorefileContext): boolean {
  const servers = (installation: Installation) => startOf(installation, context).corefile?.servers ?? [];
  return [record, previous ?? record].some((one) => {
    if (one.kind === 'ConfigMap') return true;
    if (one.kind !== 'Service' && one.kind !== 'Pod') return one.container !== undefined;
    if (one.kind === 'Service' && isResolver(one, context.policy)) return true;
    // Any other Service counts where the Corefile lists namespaces, and any other pod where it has an `acl`.
    return installations(context).some((installation) =>
      one.kind === 'Service'
        ? servers(installation).some(({ plugins }) => plugins.kubernetes?.namespaces.length)
        : (installation.service !== undefined && selectsPod(installation.service, one)) ||
          servers(installation).some(({ serve }) => serve.has('acl')),
    );
  });
}

const diagnosesOf = memoize((context: CorefileContext, installation: Installation, diagnose: Diagnose) => [
  ...take(diagnose(installation, context), MOST_COMPARED),
]);

/** The keys of the warnings that keep lesser ones from showing, from the least to the greatest. */
const LOST_NAMES = ['pod reverse names', 'outside names', 'service names'];
const degreeOf = (key: string): number => 1 + LOST_NAMES.indexOf(key);

function violationsOf(installation: Installation, diagnose: Diagnose, context: CorefileContext): CorefileViolation[] {
  const { configMap, volumes } = installation;
  const { corefile, refusal } = startOf(installation, context);
  const affects = [keyOf(configMap)];
  const own = diagnosesOf(context, installation, diagnose);
  const stale = COREFILE_INPUTS.filter((input) => context.cache.whyUnknown(input) === 'stale');
  const isInDoubt = stale.some((input) => inputsRead(installation, diagnose, context).has(input));
  const shown = own.map((diagnosis): CorefileViolation => {
    const { key, place } = diagnosis;
    const severity = isInDoubt ? 'warning' : severityOf(diagnosis, installation);
    const source = volumes.originOf(place.file)?.configMap;
    return {
      key,
      severity,
      degree: degreeOf(key),
      affects,
      // A ConfigMap answers for its own lines.
      blamed: source ?? configMap,
      involves: source ? [source] : [],
      describe(subject) {
        // Until ruleset 3, an unknown option ended the reading of a file, any stale input made an error a warning, and
        // a write was not held to other Corefiles.
        const isLater =
          (corefile?.unknownWords.length ?? 0) > 0 || stale.length > 0 || !isPartOf(installation, subject);
        return inWords({ ...diagnosis, ...(isLater && { ruleset: 3 }) }, severity, installation, subject);
      },
    };
  });

  // Whoever repairs DNS must not be held up by another way of being down, or by a lesser fault that now shows.
  const hidden = (key: string, severity: Severity): CorefileViolation => {
    return { key, severity, degree: degreeOf(key), affects, blamed: configMap, involves: [], isHidden: true };
  };
  const losses = [startDiagnoses, answerDiagnoses].flatMap((one) => diagnosesOf(context, installation, one));
  const isDown = losses.some(({ level }) => level !== 'warning');
  const isUntold = !corefile || refusal !== undefined || own.length === MOST_COMPARED;
  return [
    ...shown,
    ...(isDown || isUntold ? [hidden(ANY_KEY, isDown ? 'error' : 'warning')] : []),
    ...losses.filter(({ key }) => degreeOf(key) > 0).map(({ key }) => hidden(key, 'warning')),
  ];
}

/** Few diagnoses read the pods, which are stale whenever listing them again takes long. */
function inputsRead(installation: Installation, diagnose: Diagnose, context: CorefileContext): ReadonlySet<Resource> {
  const tracked = withTrackedReads(context);
  installations(tracked);
  diagnosesOf(tracked, installation, diagnose);
  return tracked.cache.read;
}

function severityOf({ level, place }: Diagnosis, { isAssumed, workload, path }: Installation): Severity {
  return isAssumed || (!workload && place.file !== path) ? 'warning' : level;
}

function inWords(
  { key, place, message, fix, missingOption, ruleset }: Diagnosis,
  level: Severity,
  { volumes }: Installation,
  subject: Subject,
): Violation {
  const isConfigMap = subject.kind === 'ConfigMap';
  // After a write to the workload or the Service, one to the ConfigMap may follow.
  const severity = level === 'error' && !isConfigMap ? 'errorIfFinal' : level;
  const later = isConfigMap
    ? 'A change to the DNS workload or Service could also fix it.'
    : 'Updating the ConfigMap next may fix it.';
  const field = isConfigMap ? ['data'] : subject.kind === 'Service' ? ['spec', 'ports'] : ['spec', 'template'];
  const common = { key, severity, ruleset, field, message, fix: severity === 'errorIfFinal' ? `${fix} ${later}` : fix };
  const origin = volumes.originOf(place.file);
  if (!origin) return common;
  const line = `Line ${place.line} of ${origin.key}`;
  if (!isConfigMap || !isSameObject(origin.configMap, subject))
    return {
      ...common,
      other: refOf(origin.configMap),
      message: `${line} in ${formatRef(origin.configMap)}: ${message}`,
    };
  const own = ['data', { key: origin.key }];
  const edit = missingOption && addOption(subject.data.get(origin.key) ?? '', place, missingOption);
  const edits = edit ? [{ ...edit, replace: own }] : undefined;
  return { ...common, field: own, fieldLine: place.line, message: `${line}: ${message}`, edits };
}

function isPartOf({ configMap, volumes, workload, service }: Installation, subject: Subject): boolean {
  return [configMap, ...volumes.configMaps, workload, service].some((other) => other && isSameObject(other, subject));
}
