import type { V1EndpointSlice } from '@kubernetes/client-node';
import { interner } from '../../collections/intern.js';
import { isDnsLabel } from '../../dns/names.js';
import { metadata, type ObjectRecord, record } from '../../meta/object.js';
import { fields, flag, list, number, type Parsed, type SchemaOf, text } from '../../meta/schema.js';
import { addAddress, ADDRESS_LIMIT, addressIndexes, type EndpointAddress, joinAddresses } from '../endpoint-address.js';
import type { NamedPort } from '../pod-template.js';
import { defineResource, sumOf } from '../resource.js';

export const SERVICE_NAME_LABEL = 'kubernetes.io/service-name';

export interface SliceRecord extends ObjectRecord<'EndpointSlice'> {
  /** The service-name label; empty if it is missing. */
  readonly service: string;
  /** The label is no DNS label, so cluster DNS can make no valid name for these addresses. */
  readonly silencing: boolean;
  /** Says that it mirrors Endpoints. Anyone can say so: this may merge two equal findings, but never excuse one. */
  readonly mirrored: boolean;
  readonly addresses: readonly EndpointAddress[];
  /** Those with a name, which have SRV records. */
  readonly ports: readonly NamedPort[];
}

/** The most that Kubernetes' own controllers write. */
const MAX_PORTS = 100;

const sharedPorts = interner<readonly NamedPort[]>();

const schema = fields({
  metadata,
  endpoints: list(fields({ addresses: list(text), hostname: text, conditions: fields({ ready: flag }) })),
  ports: list(fields({ name: text, protocol: text, port: number })),
}) satisfies SchemaOf<V1EndpointSlice>;

export const endpointSlices = defineResource({
  group: 'discovery.k8s.io',
  kind: 'EndpointSlice',
  versions: ['v1'],
  plural: 'endpointslices',
  namespaced: true,
  ruleset: 1,
  schema,
  transform(object: Parsed<typeof schema>): SliceRecord {
    const labels = object.metadata?.labels ?? {};
    const service = labels[SERVICE_NAME_LABEL] ?? '';
    const addresses: EndpointAddress[] = [];
    object.endpoints?.forEach(({ addresses: texts, hostname, conditions }, outer) => {
      texts?.forEach((one, inner) => {
        addAddress(addresses, one, hostname, { list: 'endpoints', outer, inner, ready: conditions?.ready ?? true });
      });
    });
    const ports: NamedPort[] = [];
    for (const { name, protocol, port } of object.ports?.slice(0, MAX_PORTS) ?? [])
      if (name && port) ports.push({ name, protocol: protocol ?? 'TCP', port });
    return record('EndpointSlice', object.metadata, {
      service,
      silencing: !isDnsLabel(service),
      mirrored: labels['endpointslice.kubernetes.io/managed-by'] === 'endpointslicemirroring-controller.k8s.io',
      // A copy has no spare capacity.
      addresses: addresses.slice(),
      ports: sharedPorts(ports),
    });
  },
  compact: (record) => joinAddresses(record, 'endpoints'),
  indexes: {
    ...addressIndexes,
    service: ({ namespace, service }) => [`${namespace}/${service}`],
    mirrors: ({ namespace, service, mirrored }) => (mirrored ? [`${namespace}/${service}`] : []),
  },
  limit: {
    ...ADDRESS_LIMIT,
    field: ['endpoints'],
    count: (object) => sumOf(object.endpoints, ({ addresses }) => addresses?.length ?? 0),
    without: (object) => ({ metadata: object.metadata }),
  },
});
