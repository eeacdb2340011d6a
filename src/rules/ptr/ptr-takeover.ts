import { formatRef, isOlder, refOf } from '../../meta/object.js';
import { ADDRESS_INPUTS, type AddressInputs, type AddressSource, podsOwning } from '../../model/addresses/holders.js';
import { isSilencing, type Ownership } from '../../model/addresses/ownership.js';
import { ptrName, terminatingPodsOf } from '../../model/addresses/published.js';
import { podPtr } from '../../model/addresses/reverse-lookup.js';
import { newlyMirrored, type Verdict, verdictsOf } from '../../model/addresses/verdicts.js';
import { type Change, type Context, describeParty, precedes } from '../../model/context.js';
import { isGranted } from '../../policy/grants.js';
import { endpoints } from '../../resources/core/endpoints.js';
import { nodes } from '../../resources/core/node.js';
import { podIPsOf, pods } from '../../resources/core/pod.js';
import { type ServiceRecord, services } from '../../resources/core/service.js';
import { endpointSlices, SERVICE_NAME_LABEL } from '../../resources/discovery/endpoint-slice.js';
import type { EndpointAddress } from '../../resources/endpoint-address.js';
import type { Selection } from '../../resources/resource.js';
import { defineRule, indexes, type Violation, WRITES_AND_AUDIT } from '../rule.js';
import { onEntry, onSelector, podsOpenTo } from './address-violation.js';

const HOLDING = [
  ...indexes(pods, 'address', 'hostAddress'),
  ...indexes(nodes, 'address'),
  ...indexes(services, 'clusterIP'),
];
const NAMING = [
  ...indexes(endpoints, 'named'),
  ...indexes(endpointSlices, 'named', 'silenced'),
  ...indexes(services, 'externalIP'),
];
const UNNAMED = [...indexes(endpoints, 'unnamed'), ...indexes(endpointSlices, 'unnamed')];
const NOT_READY = [...indexes(endpoints, 'notReady'), ...indexes(endpointSlices, 'notReady')];

export const ptrTakeover = defineRule({
  id: 'ptr-takeover',
  ruleset: 1,
  docs: {
    summary: "An object lists an address that is another namespace's.",
    why:
      'Cluster DNS answers a reverse look-up from every object that lists the address, and never asks whose it is. ' +
      "Listing another namespace's pod, or naming its cluster IP or an address that it names, changes what that address " +
      'resolves back to. That breaks or fools whatever trusts reverse DNS, such as etcd peer TLS, GlusterFS and HBase.',
    fix:
      "Remove the address, and reach the other namespace's Service through an ExternalName Service. An outside address " +
      'can be shared without a hostname. Where it is intended, an administrator adds a grant to the policy.',
  },
  subjects: [endpoints, endpointSlices, services],
  operations: WRITES_AND_AUDIT,
  inputs: { required: ADDRESS_INPUTS },
  failClosed: true,
  dependencies: [
    { changed: [...HOLDING, ...NAMING], affected: [...NAMING, ...UNNAMED, ...NOT_READY] },
    // Two unnamed entries never bear on each other, which matters where thousands of objects list one address.
    { changed: [...UNNAMED, ...NOT_READY], affected: [...NAMING, ...NOT_READY] },
    // A slice that mirrors Endpoints is judged through them.
    { changed: indexes(endpoints, 'service'), affected: indexes(endpointSlices, 'mirrors') },
  ],
  check(change, context) {
    const verdicts = verdictsOf(change, context).filter(({ ownership }) => TAKEOVERS.includes(ownership.is));
    const open = verdicts.length > 0 ? podsOpenTo(change, context) : [];
    const listed = verdicts.map((verdict) => laterRival(verdict, change, context) ?? takeover(verdict, open, context));
    // An audit finds what a Service publishes in the Endpoints and slices themselves.
    if (change.operation === 'AUDIT') return listed.map((violation) => onOriginal(violation, change.record));
    if (change.kind !== 'Service') return listed;
    return [...listed, ...throughEndpoints(change, context), ...throughPods(change, context)];
  },
});

const TAKEOVERS: readonly Ownership['is'][] = [
  'foreign-pod',
  'foreign-cluster-ip',
  'reserved',
  'named-elsewhere',
  'node-named-elsewhere',
  'silences-another',
];

/** A mirrored slice has no finding of its own if its Endpoints hold the same entry, and their watch may lag. */
function onOriginal(violation: Violation, source: AddressSource): Violation {
  if (source.kind !== 'EndpointSlice' || !source.mirrored || source.silencing || !violation.restsOn) return violation;
  const original = { resource: endpoints, namespace: source.namespace, name: source.service };
  return { ...violation, restsOn: [...violation.restsOn, original] };
}

/** A Service is small, and is given only a second. Its Endpoints' own findings have the rest. */
const MAX_THROUGH_ENDPOINTS = 100;

function throughEndpoints(change: Change<ServiceRecord>, context: Context<AddressInputs>): Violation[] {
  const open = [{ resource: pods, namespace: change.record.namespace }];
  const takesOver = ({ source, ownership }: Verdict): boolean =>
    ownership.is === 'foreign-pod' || (ownership.is === 'named-elsewhere' && isOlder(ownership.other, source));
  return newlyMirrored(change, context)
    .filter(takesOver)
    .slice(0, MAX_THROUGH_ENDPOINTS)
    .map((verdict) => onSelector(takeover(verdict, open, context), verdict.source));
}

function throughPods({ record, user }: Change<ServiceRecord>, context: Context<typeof pods>): Violation[] {
  const { cache, policy, now } = context;
  const writer = { namespace: record.namespace, user, now };
  return terminatingPodsOf(record, cache).flatMap((pod) =>
    podIPsOf(pod).flatMap((address): Violation | [] => {
      const owners = podsOwning(address, cache);
      const [owner] = owners;
      const { name, named } = podPtr(address, pod, record, policy.clusterDomain);
      if (!owner || owners.some(({ namespace }) => namespace === record.namespace)) return [];
      if (isGranted(policy, writer, address, named, owners)) return [];
      return {
        key: `selects ${name} ${address}`,
        severity: 'error',
        field: ['spec', 'publishNotReadyAddresses'],
        message:
          `This Service publishes the terminating ${formatRef(pod)}, whose address ${address} now belongs to ` +
          `${describeParty(owner, record, context)}; its reverse look-up would return ${name}.`,
        fix: `Wait until ${formatRef(pod)} is gone, or remove its finalizers.`,
        address,
        other: refOf(owner),
        restsOn: [pod, owner].map((one) => ({ resource: pods, namespace: one.namespace, name: one.name })),
      };
    }),
  );
}

/** Of two objects that name one address, the later is at fault. The earlier is told what it stands to lose. */
function laterRival(
  { entry, source, ownership }: Verdict,
  change: Change,
  context: Context<never>,
): Violation | undefined {
  if (ownership.is !== 'named-elsewhere' || source.kind === 'Service' || !entry.at.ready) return undefined;
  const { other } = ownership;
  if (!precedes(change, other, context)) return undefined;
  return onEntry(entry, source, {
    severity: 'latent',
    message: `${entry.address} is also named by ${describeParty(other, source, context)}, which came later. If this object is ever re-created, it will be refused and lose the name.`,
    fix: 'Have the other object drop its hostname, or reserve the address for this namespace under reservedRanges.',
    other,
  });
}

function takeover(
  { entry, source, ownership }: Verdict,
  open: readonly Selection[],
  context: Context<never>,
): Violation {
  const other = 'other' in ownership ? ownership.other : undefined;
  const party = other ? describeParty(other, source, context) : '';
  const effect = isSilencing(source)
    ? `without a valid ${SERVICE_NAME_LABEL} label, this slice would break its reverse look-up`
    : `its reverse look-up would return ${ptrName(entry, source, context.policy.clusterDomain)}`;
  const violation = (whose: string, fix: string, more?: Partial<Violation>): Violation =>
    onEntry(entry, source, {
      severity: 'error',
      message: `${entry.address} ${whose}; ${effect}.`,
      fix,
      other,
      ...more,
    });
  const unname = unnaming(entry, source);

  switch (ownership.is) {
    case 'foreign-pod': {
      const { namespace, name, deleting } = ownership.other;
      // While the owner runs, no other pod can get its address. So reading that one pod confirms the denial.
      const restsOn = deleting ? open : [{ resource: pods, namespace, name }];
      const fix = removal(entry, "point an ExternalName Service at the owner's Service");
      return violation(`belongs to ${party}`, fix, { restsOn });
    }
    case 'foreign-cluster-ip':
      return violation(`is the cluster IP of ${party}`, unname);
    // A pod of the writer's, on the host network or in a cluster without pod ranges, would make the rest its own.
    case 'named-elsewhere':
    case 'node-named-elsewhere':
      return violation(`is already named by ${party}`, unname, { restsOn: open, conflictsWith: ownership.other });
    case 'silences-another':
      return violation(`is also listed by ${party}`, unname, { restsOn: open });
    default: {
      const fix = removal(entry, 'ask for a grant in the policy');
      return violation('is in a range that is reserved for other namespaces', fix, { restsOn: open });
    }
  }
}

function removal({ at }: EndpointAddress, alternative: string): string {
  return at.list === 'loadBalancer' ? 'Give the load balancer another address.' : `Remove it, or ${alternative}.`;
}

function unnaming(entry: EndpointAddress, source: AddressSource): string {
  if (source.kind === 'Service') return removal(entry, 'ask for a grant in the policy');
  if (!source.silencing) return 'Remove the hostname: the address may be listed without one.';
  return `Set the label to the name of a Service${entry.hostname === undefined ? '' : ', and remove the hostname'}.`;
}
