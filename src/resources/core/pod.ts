import type { V1Pod } from '@kubernetes/client-node';
import { interner } from '../../collections/intern.js';
import { canonicalAddresses } from '../../dns/address.js';
import { type ObjectRecord, record } from '../../meta/object.js';
import { fields, list, type SchemaOf, text } from '../../meta/schema.js';
import { type NameUseProvider, usesIndex } from '../name-uses.js';
import { hasController, metadataWithOwners } from '../owners.js';
import {
  type PodIdentity,
  podIdentityOf,
  type PodSettings,
  podSettingsOf,
  podSpec,
  sizeOfTemplate,
  takenKeys,
  TEMPLATE_LIMIT,
  usesIn,
} from '../pod-template.js';
import { defineResource } from '../resource.js';
import { compactPod } from './compact-pod.js';

export interface PodRecord extends ObjectRecord<'Pod'>, PodIdentity {
  /** Succeeded or Failed. Its status may still show an address that has passed to another pod. */
  readonly finished: boolean;
  readonly ready: boolean;
  /** Its first address. Most pods have no other, and a list for each would add 5% to the cache. See `podIPsOf`. */
  readonly podIP: string | undefined;
  readonly otherIPs: readonly string[];
  /** The seconds from its creation until it had its addresses, or 0 if its status doesn't say. */
  readonly networkDelay: number;
  /** Undefined where a controller made the pod: the template is judged, once, in its place. */
  readonly settings: PodSettings | undefined;
}

const schema = fields({
  metadata: metadataWithOwners,
  spec: podSpec,
  status: fields({
    phase: text,
    podIP: text,
    podIPs: list(fields({ ip: text })),
    conditions: list(fields({ type: text, status: text, lastTransitionTime: text })),
  }),
}) satisfies SchemaOf<V1Pod>;

const sharedSettings = interner<PodSettings>();
const NONE: readonly string[] = [];

const nameUses: NameUseProvider<PodRecord> = {
  askedBy: 'own pods',
  usesOf: ({ settings }) => usesIn(settings, ['spec']),
};

export const pods = defineResource({
  group: '',
  kind: 'Pod',
  versions: ['v1'],
  plural: 'pods',
  namespaced: true,
  ruleset: 1,
  matchCondition: false,
  schema,
  transform(object): PodRecord {
    const { metadata, status } = object;
    const { kind, namespace, name, uid, created, deleting, version } = record('Pod', metadata, {});
    const { labels, serviceAccount, hostNetwork, hostname, subdomain, namedPorts, dns } = podIdentityOf(object);
    const addresses = canonicalAddresses([status?.podIP, ...(status?.podIPs ?? []).map(({ ip }) => ip)]);
    const sandbox = status?.conditions?.find(
      (one) => one.type === 'PodReadyToStartContainers' && one.status === 'True',
    );
    const networkDelay = Date.parse(sandbox?.lastTransitionTime ?? '') / 1000 - created;
    // One literal, which V8 stores in one block. Pods are most of the cache's memory.
    return {
      kind,
      namespace,
      name,
      uid,
      // As a small integer, it needs no box of its own.
      created: Math.trunc(created),
      deleting,
      version,
      labels,
      serviceAccount,
      hostNetwork,
      hostname,
      subdomain,
      namedPorts,
      dns,
      finished: status?.phase === 'Succeeded' || status?.phase === 'Failed',
      ready: status?.conditions?.some((one) => one.type === 'Ready' && one.status === 'True') ?? false,
      podIP: addresses[0],
      otherIPs: addresses.length > 1 ? addresses.slice(1) : NONE,
      networkDelay: networkDelay > 0 ? Math.trunc(networkDelay) : 0,
      settings: hasController(metadata) ? undefined : sharedSettings(podSettingsOf(object)),
    };
  },
  compact: compactPod,
  indexes: {
    address: (pod) => (pod.finished || pod.hostNetwork ? [] : podIPsOf(pod)),
    hostAddress: (pod) => (pod.hostNetwork && !pod.finished ? podIPsOf(pod) : []),
    terminatingIn: (pod) => (pod.deleting && !pod.finished ? [pod.namespace] : []),
    configMap: ({ namespace, settings }) => takenKeys(namespace, settings?.configMaps),
    secret: ({ namespace, settings }) => takenKeys(namespace, settings?.secrets),
    uses: usesIndex(nameUses, ({ dns }) => dns.searches),
  },
  provides: { nameUses },
  limit: {
    ...TEMPLATE_LIMIT,
    count: sizeOfTemplate,
    without: ({ metadata, spec, status }) => ({
      metadata: { ...metadata, labels: {} },
      spec: { ...spec, containers: [], initContainers: [], hostAliases: [], dnsConfig: {} },
      status,
    }),
  },
});

export function podIPsOf({ podIP, otherIPs }: PodRecord): string[] {
  return podIP === undefined ? [] : [podIP, ...otherIPs];
}
