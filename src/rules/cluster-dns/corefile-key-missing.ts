import { posix } from 'node:path';
import { formatRef, refOf } from '../../meta/object.js';
import type { Change, Context } from '../../model/context.js';
import { corefilePaths } from '../../model/corefile/arguments.js';
import { code } from '../../model/corefile/diagnostic.js';
import { dnsWorkloads } from '../../model/setup/dns-service.js';
import { type DnsConfigMapRecord, dnsConfigMaps } from '../../resources/core/dns-config-map.js';
import {
  dnsDaemonSets,
  dnsDeployments,
  type DnsWorkloadRecord,
  type DnsWorkloads,
} from '../../resources/dns-workload.js';
import { defineRule, type Violation, WRITES_AND_AUDIT } from '../rule.js';

type Inputs = typeof dnsConfigMaps | DnsWorkloads;

export const corefileKeyMissing = defineRule({
  id: 'corefile-key-missing',
  ruleset: 2,
  docs: {
    summary: 'The DNS pods mount a key that their ConfigMap lacks.',
    why:
      'No new DNS pod can start. An update that removes such a key is an error while the Corefile still uses it. A key ' +
      'that was never there is a warning, since k3s adds `NodeHosts` after it makes the ConfigMap. So is deleting the ConfigMap.',
    fix: "Keep the key, or first remove it from the volume's `items`.",
  },
  subjects: [dnsConfigMaps, dnsDeployments, dnsDaemonSets],
  operations: [...WRITES_AND_AUDIT, 'DELETE'],
  inputs: { required: [], optional: [dnsConfigMaps, dnsDeployments, dnsDaemonSets] },
  check: (change, context) =>
    change.kind === 'ConfigMap' ? ofConfigMap(change, context) : ofWorkload(change, context),
});

interface NeededKey {
  readonly key: string;
  /** The name of its file. */
  readonly file: string;
  readonly isCorefile: boolean;
}

/** The keys of a ConfigMap without which the workload's pods don't start. */
function neededKeys({ container }: DnsWorkloadRecord, name: string): NeededKey[] {
  if (!container) return [];
  const corefiles = corefilePaths(container);
  return container.mounts.flatMap(({ path, subPath, configMaps, hasOtherFiles }) =>
    configMaps
      .filter((source) => source.name === name)
      .flatMap(({ items, optional }) => {
        const isCorefile = (inner: string): boolean =>
          subPath === undefined
            ? corefiles.includes(posix.join(path, inner))
            : subPath === inner && corefiles.includes(path);
        const listed = items?.map((item) => ({
          key: item.key,
          file: posix.basename(item.path),
          isCorefile: isCorefile(item.path),
        }));
        if (listed) return listed.filter((needed) => needed.isCorefile || !optional);
        // Without items every key is mounted, and only the Corefile has to be among them.
        const key = subPath ?? posix.basename(corefiles.at(-1) ?? '');
        const isOnlySource = configMaps.length === 1 && !hasOtherFiles && corefiles.length === 1;
        return isOnlySource && isCorefile(key) ? [{ key, file: key, isCorefile: true }] : [];
      }),
  );
}

const MOST_KEYS = 20;

function ofConfigMap(
  { record, previous, operation }: Change<DnsConfigMapRecord>,
  context: Context<Inputs>,
): Violation[] {
  const isStale =
    context.cache.whyUnknown(dnsDeployments) === 'stale' || context.cache.whyUnknown(dnsDaemonSets) === 'stale';
  return dnsWorkloads(context)
    .filter(({ namespace, deleting }) => namespace === record.namespace && !deleting)
    .flatMap((workload) => {
      const needed = neededKeys(workload, record.name);
      const common = { field: ['data'], other: refOf(workload) };
      if (operation === 'DELETE') {
        const message = `${formatRef(workload)} mounts it, so no new DNS pod can start.`;
        return needed.length > 0
          ? [{ ...common, key: 'deleted', severity: 'warning', message, fix: 'Create it again at once.' } as const]
          : [];
      }
      const missing = needed.filter(({ key }) => !record.data.has(key)).slice(0, MOST_KEYS);
      return missing.map(({ key, file, isCorefile }): Violation => {
        const isRemoved = previous?.data.has(key) ?? false;
        // Helm drops a zone file from the ConfigMap and the Corefile first, and from the volume next.
        const isUsed = isCorefile || [...record.data.values()].some((text) => text?.includes(file));
        return {
          ...common,
          key,
          severity: !isRemoved ? 'warning' : !isUsed ? 'errorIfFinal' : isStale ? 'warning' : 'error',
          message: `${formatRef(workload)} needs the key ${code(key)}, which ${isRemoved ? 'this update removes' : 'is missing'}, so no new DNS pod can start.`,
          fix: isCorefile
            ? `Keep the Corefile under ${code(key)}.`
            : `Keep ${code(key)}, or first remove it from the volume's \`items\`.`,
        };
      });
    });
}

function ofWorkload({ record, operation }: Change<DnsWorkloadRecord>, { cache }: Context<Inputs>): Violation[] {
  // An audit reports it on the ConfigMap.
  if (operation === 'AUDIT' || operation === 'DELETE') return [];
  return [...cache.list(dnsConfigMaps, record.namespace)].flatMap((configMap) =>
    neededKeys(record, configMap.name)
      .filter(({ key }) => !configMap.data.has(key))
      .slice(0, MOST_KEYS)
      .map(({ key }) => ({
        key: `${configMap.name} ${key}`,
        severity: 'warning',
        field: ['spec', 'template', 'spec', 'volumes'],
        message: `${formatRef(configMap)} has no key ${code(key)}, so these pods can't start.`,
        fix: "Add the key, or remove it from the volume's `items`.",
        other: refOf(configMap),
      })),
  );
}
