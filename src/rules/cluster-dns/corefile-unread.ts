import { isSameObject, keyOf, type ObjectRef } from '../../meta/object.js';
import { corefilePaths } from '../../model/corefile/arguments.js';
import type { Diagnosis } from '../../model/corefile/checks/diagnosis.js';
import { code } from '../../model/corefile/diagnostic.js';
import { configMapsIn, type CorefileContext, type Installation } from '../../model/corefile/installation.js';
import { startOf } from '../../model/corefile/start.js';
import { Volumes } from '../../model/corefile/volumes.js';
import { dnsWorkloads } from '../../model/setup/dns-service.js';
import { isInScope } from '../../policy/scopes.js';
import { dnsConfigMaps } from '../../resources/core/dns-config-map.js';
import { dnsDaemonSets, dnsDeployments, type DnsWorkloadRecord, type Mount } from '../../resources/dns-workload.js';
import { defineStateRule, type Violation } from '../rule.js';
import { type CorefileViolation, onCorefiles } from './on-corefiles.js';

export const corefileUnread = defineStateRule({
  id: 'corefile-unread',
  ruleset: 2,
  docs: {
    summary: 'dnsguard cannot read a Corefile, or a file that it imports, and so does not guard it.',
    why:
      'dnsguard reads only the ConfigMaps that the policy names, and no Secrets. It also stops at a Corefile that is past ' +
      'its limits. What it has not read is never the ground for a denial. It is a warning, so that silence can be trusted.',
    fix: 'Add the ConfigMap to `clusterDns.configMaps`.',
  },
  subjects: [dnsConfigMaps, dnsDeployments, dnsDaemonSets],
  ...onCorefiles(unreadParts, (namespace, context) =>
    dnsWorkloads(context).flatMap((workload) =>
      workload.namespace === namespace ? unwatchedCorefile(workload, context) : [],
    ),
  ),
});

function unreadParts(installation: Installation, context: CorefileContext): Diagnosis[] {
  const { corefile, limit } = startOf(installation, context);
  const { path, volumes, workload } = installation;
  if (limit !== undefined) {
    const message = `dnsguard does not judge this Corefile, since ${limit}.`;
    return [
      { key: 'limit', level: 'warning', place: { file: path, line: 1 }, message, fix: 'Try it on one pod first.' },
    ];
  }
  return (corefile?.unread ?? []).flatMap(({ place, path: imported }) => {
    const mount = volumes.mountAt(imported);
    const name = workload && mount && unwatched(mount, workload, context);
    if (!workload || !mount || (name === undefined && !mount.hasOtherFiles)) return [];
    return {
      key: imported,
      level: 'warning',
      place,
      message: `dnsguard does not read ${code(imported)}, which comes from ${name === undefined ? 'a volume that is no ConfigMap' : `ConfigMap ${name}`}.`,
      fix:
        name === undefined
          ? 'To have it judged, keep it in a ConfigMap.'
          : `Add ${name} to \`clusterDns.configMaps\` in the policy.`,
    };
  });
}

function unwatchedCorefile(workload: DnsWorkloadRecord, context: CorefileContext): CorefileViolation[] {
  const { container, namespace } = workload;
  if (!container) return [];
  const volumes = new Volumes(container, configMapsIn(namespace, context), false);
  const mount = corefilePaths(container)
    .map((path) => volumes.mountAt(path))
    .find((one) => one !== undefined);
  const name = mount && unwatched(mount, workload, context);
  if (name === undefined || corefilePaths(container).some((path) => volumes.originOf(path))) return [];
  const violation: Violation = {
    key: name,
    severity: 'warning',
    field: ['spec', 'template', 'spec', 'volumes'],
    message: `Its Corefile comes from ConfigMap ${name}, which dnsguard does not read, so nothing guards it.`,
    fix: `Add ${name} to \`clusterDns.configMaps\` in the policy.`,
  };
  const describe = (subject: ObjectRef): Violation | undefined =>
    isSameObject(subject, workload) ? violation : undefined;
  return [
    { key: name, severity: 'warning', affects: [keyOf(workload)], blamed: workload, involves: [workload], describe },
  ];
}

function unwatched(
  { configMaps }: Mount,
  { namespace }: DnsWorkloadRecord,
  { policy }: CorefileContext,
): string | undefined {
  return configMaps.find(({ name }) => !isInScope('dnsConfigMaps', { namespace, name }, policy))?.name;
}
