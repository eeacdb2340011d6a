import type { V1Endpoints } from '@kubernetes/client-node';
import { metadata, type ObjectRecord, record } from '../../meta/object.js';
import { fields, list, number, type Parsed, pruned, type SchemaOf, text } from '../../meta/schema.js';
import { digestOf } from '../../text/digest.js';
import { addAddress, ADDRESS_LIMIT, addressIndexes, type EndpointAddress, joinAddresses } from '../endpoint-address.js';
import { defineResource, sumOf } from '../resource.js';

export interface EndpointsRecord extends ObjectRecord<'Endpoints'> {
  /** The Service under whose name the addresses are published. */
  readonly service: string;
  /** Its name is always valid, unlike a slice's label. */
  readonly silencing: false;
  /** No slice is made from it: it is labelled `skip-mirror`, or is a leader election's lock. */
  readonly skipMirror: boolean;
  /** Each with the hostname that the mirroring controller gives it. */
  readonly addresses: readonly EndpointAddress[];
  /** The ready addresses that the mirroring controller may leave out, and a digest of what decides that. */
  readonly uncertain: { readonly addresses: ReadonlySet<string>; readonly digest: string } | undefined;
}

const entries = list(fields({ ip: text, hostname: text, targetRef: fields({ uid: text }) }));
const subsets = list(
  fields({
    addresses: entries,
    notReadyAddresses: entries,
    ports: list(fields({ name: text, port: number, protocol: text, appProtocol: text })),
  }),
);

const schema = fields({ metadata, subsets }) satisfies SchemaOf<V1Endpoints>;

/** The mirroring controller copies at most this many addresses that share their ports. */
const MAX_MIRRORED = 1000;

export const endpoints = defineResource({
  group: '',
  kind: 'Endpoints',
  versions: ['v1'],
  plural: 'endpoints',
  namespaced: true,
  ruleset: 1,
  schema,
  transform: (object: Parsed<typeof schema>): EndpointsRecord =>
    record('Endpoints', object.metadata, {
      service: object.metadata?.name ?? '',
      silencing: false as const,
      skipMirror:
        object.metadata?.labels?.['endpointslice.kubernetes.io/skip-mirror'] === 'true' ||
        object.metadata?.annotations?.['control-plane.alpha.kubernetes.io/leader'] !== undefined,
      ...asMirrored(object.subsets ?? []),
    }),
  compact: (record) => joinAddresses(record, 'addresses'),
  indexes: { ...addressIndexes, service: ({ namespace, name }) => [`${namespace}/${name}`] },
  limit: {
    ...ADDRESS_LIMIT,
    field: ['subsets'],
    count: (object) =>
      sumOf(object.subsets, (one) => (one.addresses?.length ?? 0) + (one.notReadyAddresses?.length ?? 0)),
    without: (object) => ({ metadata: object.metadata }),
  },
});

/**
 * Kubernetes repacks the subsets before it mirrors them. Entries with the same `ip` and `targetRef.uid` become one, with
 * the first one's hostname, and on each port a not-ready entry hides a ready one.
 */
function asMirrored(all: Parsed<typeof subsets>): Pick<EndpointsRecord, 'addresses' | 'uncertain'> {
  const written = addressesIn(all, ({ hostname }) => hostname);
  const first = new Map<string, EndpointAddress>();
  const disputed = new Set<string>();
  for (const entry of written) {
    const earlier = first.get(entry.address);
    if (!earlier) first.set(entry.address, entry);
    else if (earlier.hostname !== entry.hostname || earlier.at.ready !== entry.at.ready) disputed.add(entry.address);
  }
  if (disputed.size === 0 && written.length <= MAX_MIRRORED) return { addresses: written, uncertain: undefined };

  const hostnames = new Map<string, string>();
  const addresses = addressesIn(all, ({ ip, hostname, targetRef }) => {
    const key = `${ip ?? ''} ${targetRef?.uid ?? ''}`;
    const merged = hostnames.get(key) ?? hostname ?? '';
    hostnames.set(key, merged);
    // kube-dns reads the Endpoints themselves, so an entry's own hostname counts where the first has none.
    return merged || hostname;
  });
  const doubtful = written.length > MAX_MIRRORED ? new Set(first.keys()) : disputed;
  return { addresses, uncertain: { addresses: doubtful, digest: digestOf(pruned(all, subsets)) } };
}

function addressesIn(
  all: Parsed<typeof subsets>,
  hostnameOf: (entry: Parsed<typeof entries>[number]) => string | null | undefined,
): EndpointAddress[] {
  const addresses: EndpointAddress[] = [];
  all.forEach((subset, outer) => {
    for (const name of ['addresses', 'notReadyAddresses'] as const) {
      subset[name]?.forEach((entry, inner) => {
        addAddress(addresses, entry.ip, hostnameOf(entry), { list: name, outer, inner, ready: name === 'addresses' });
      });
    }
  });
  // A copy has no spare capacity.
  return addresses.slice();
}
