import { canonicalAddresses } from '../../dns/address.js';
import { interner } from '../../collections/intern.js';
import type { Labels } from '../../meta/selectors.js';
import { conform } from '../../meta/schema.js';
import { type BaseRecord, type KindDefinition, metadataShape, record } from '../../meta/object.js';

export interface NamedPort {
  readonly name: string;
  readonly protocol: string;
  readonly port: number;
}

export interface PodRecord extends BaseRecord<'Pod'> {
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

const containers = [{ ports: [{ name: 'string', protocol: 'string', containerPort: 'number' }] }] as const;
const shape = {
  metadata: metadataShape,
  spec: { hostNetwork: 'boolean', hostname: 'string', subdomain: 'string', containers, initContainers: containers },
  status: {
    phase: 'string',
    podIP: 'string',
    podIPs: [{ ip: 'string' }],
    conditions: [{ type: 'string', status: 'string' }],
  },
} as const;

const sharedLabels = interner<Labels>();
const sharedPorts = interner<readonly NamedPort[]>();

export const pod: KindDefinition<PodRecord> = {
  kind: 'Pod',
  group: '',
  versions: ['v1'],
  resource: 'pods',
  namespaced: true,
  watched: true,
  slim(object) {
    const { metadata, spec, status } = conform(object, shape);
    const namedPorts = [...(spec?.containers ?? []), ...(spec?.initContainers ?? [])]
      .flatMap(({ ports }) => ports ?? [])
      .flatMap(({ name, protocol, containerPort }) =>
        name ? [{ name, protocol: protocol ? protocol : 'TCP', port: containerPort ?? 0 }] : [],
      );
    const { kind, namespace, name, uid, created, deleting, version } = record('Pod', metadata, {});
    // One literal, which V8 stores in one block. Pods are most of the view's memory.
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
};
