import { interner } from '../../collections/intern.js';
import { canonicalAddresses } from '../../dns/address.js';
import { metadata, type ObjectRecord, record } from '../../meta/object.js';
import { fields, flag, list, number, type Parsed, text } from '../../meta/schema.js';
import type { Labels } from '../../meta/selectors.js';
import { defineResource, sumOf } from '../resource.js';

export interface NamedPort {
  readonly name: string;
  readonly protocol: string;
  readonly port: number;
}

export interface PodRecord extends ObjectRecord<'Pod'> {
  readonly labels: Labels;
  /** Succeeded or Failed. Its status may still show an address that has passed to another pod. */
  readonly finished: boolean;
  readonly ready: boolean;
  readonly hostNetwork: boolean;
  readonly addresses: readonly string[];
  readonly hostname: string | undefined;
  readonly subdomain: string | undefined;
  readonly namedPorts: readonly NamedPort[];
}

const containers = list(fields({ ports: list(fields({ name: text, protocol: text, containerPort: number })) }));
const schema = fields({
  metadata,
  spec: fields({ hostNetwork: flag, hostname: text, subdomain: text, containers, initContainers: containers }),
  status: fields({
    phase: text,
    podIP: text,
    podIPs: list(fields({ ip: text })),
    conditions: list(fields({ type: text, status: text })),
  }),
});

const sharedLabels = interner<Labels>();
const sharedPorts = interner<readonly NamedPort[]>();

export const pods = defineResource({
  group: '',
  kind: 'Pod',
  versions: ['v1'],
  plural: 'pods',
  namespaced: true,
  ruleset: 1,
  matchCondition: false,
  schema,
  transform({ metadata, spec, status }): PodRecord {
    const namedPorts = [...(spec?.containers ?? []), ...(spec?.initContainers ?? [])]
      .flatMap(({ ports }) => ports ?? [])
      .flatMap(({ name, protocol, containerPort }) =>
        name ? [{ name, protocol: protocol ? protocol : 'TCP', port: containerPort ?? 0 }] : [],
      );
    const { kind, namespace, name, uid, created, deleting, version } = record('Pod', metadata, {});
    // One literal, which V8 stores in one block. Pods are most of the cache's memory.
    return {
      kind,
      namespace,
      name,
      uid,
      created,
      deleting,
      version,
      labels: sharedLabels(metadata?.labels ?? {}),
      finished: status?.phase === 'Succeeded' || status?.phase === 'Failed',
      ready: status?.conditions?.some((one) => one.type === 'Ready' && one.status === 'True') ?? false,
      hostNetwork: spec?.hostNetwork ?? false,
      addresses: canonicalAddresses([status?.podIP, ...(status?.podIPs ?? []).map(({ ip }) => ip)]),
      hostname: spec?.hostname ? spec.hostname : undefined,
      subdomain: spec?.subdomain ? spec.subdomain : undefined,
      namedPorts: sharedPorts(namedPorts),
    };
  },
  indexes: {
    address: (pod) => (pod.finished || pod.hostNetwork ? [] : pod.addresses),
    hostAddress: (pod) => (pod.hostNetwork && !pod.finished ? pod.addresses : []),
    terminatingIn: (pod) => (pod.deleting && !pod.finished ? [pod.namespace] : []),
  },
  limit: {
    unit: 'labels and ports',
    perObject: 2000,
    perNamespace: 50_000,
    count({ metadata, spec }) {
      const ports = (all: Parsed<typeof containers> | null | undefined) => sumOf(all, (one) => one.ports?.length ?? 0);
      const count = Object.keys(metadata?.labels ?? {}).length + ports(spec?.containers) + ports(spec?.initContainers);
      // A namespace may have any number of ordinary pods.
      return count > 100 ? count : 0;
    },
    without: ({ metadata, spec, status }) => ({
      metadata: { ...metadata, labels: {} },
      spec: { ...spec, containers: [], initContainers: [] },
      status,
    }),
  },
});
