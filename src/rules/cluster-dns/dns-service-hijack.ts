import { type FieldPath, formatField } from '../../meta/field-path.js';
import { formatRef, isSameObject } from '../../meta/object.js';
import { podsAt, podsOwning } from '../../model/addresses/holders.js';
import type { Change, Context } from '../../model/context.js';
import {
  DNS_PORT,
  dnsWorkloads,
  findResolver,
  isResolver,
  mayHostResolver,
  resolverAddresses,
  selectsWorkload,
} from '../../model/setup/dns-service.js';
import { podsOf, selectsPod } from '../../model/pods.js';
import { isGranted } from '../../policy/grants.js';
import { endpoints, type EndpointsRecord } from '../../resources/core/endpoints.js';
import { pods } from '../../resources/core/pod.js';
import { type ServiceRecord, services } from '../../resources/core/service.js';
import { endpointSlices, type SliceRecord } from '../../resources/discovery/endpoint-slice.js';
import { dnsDaemonSets, dnsDeployments, type DnsWorkloads } from '../../resources/dns-workload.js';
import { fieldOf } from '../../resources/endpoint-address.js';
import { onEntry } from '../ptr/address-violation.js';
import { defineRule, type Violation, WRITES_AND_AUDIT } from '../rule.js';

type Inputs = typeof services | typeof pods | DnsWorkloads;

export const dnsServiceHijack = defineRule({
  id: 'dns-service-hijack',
  ruleset: 1,
  docs: {
    summary: "The cluster's queries would go to something other than the DNS pods.",
    why:
      "Whoever gets an address into the DNS Service's endpoints, or takes its cluster IP while it is deleted, answers " +
      "every pod's look-ups. Both are errors. An edit that leaves the DNS Service without UDP port 53 or without pods " +
      'is a warning. Another Service that selects the DNS pods, such as one for metrics, is fine.',
    fix:
      'Remove the address, or leave `clusterIP` unset. For resolvers outside the cluster, an administrator grants their ' +
      "addresses to the DNS Service's namespace. To replace the DNS Service, name the new one under `dnsService`.",
  },
  subjects: [endpoints, endpointSlices, services],
  operations: WRITES_AND_AUDIT,
  inputs: { required: [services, pods], optional: [dnsDeployments, dnsDaemonSets] },
  appliesTo: (resource, namespace, policy) => resource === services || mayHostResolver({ namespace }, policy),
  check(change, context) {
    if (change.kind !== 'Service') return foreignEndpoints(change, context);
    const isOwn = [change.record, change.previous].some((service) => service && isResolver(service, context.policy));
    return (isOwn ? breakage : takenAddresses)(change.record, context);
  },
});

function foreignEndpoints(change: Change<EndpointsRecord | SliceRecord>, context: Context<Inputs>): Violation[] {
  const { cache, policy, now } = context;
  const { record, user } = change;
  const service = mayHostResolver(record, policy) && cache.get(services, record.namespace, record.service);
  if (!service || !isResolver(service, policy) || !cache.knows(pods)) return [];
  const isDnsPod = (address: string): boolean =>
    podsAt(address, cache).some((pod) =>
      service.selector ? selectsPod(service, pod) : pod.namespace === service.namespace,
    );
  const writer = { namespace: record.namespace, user, now };
  return record.addresses
    .filter(({ at, address }) => at.ready && !isDnsPod(address))
    .filter(({ address }) => !isGranted(policy, writer, address, false, podsOwning(address, cache)))
    .map((entry) =>
      onEntry(entry, record, {
        severity: 'error',
        message: `${entry.address} is not a pod of ${formatRef(service)}, yet would get a share of the cluster's DNS queries.`,
        fix: 'Remove it, or ask for a grant in the policy.',
        other: service,
        restsOn: [{ resource: pods, namespace: record.namespace }],
      }),
    );
}

function takenAddresses(service: ServiceRecord, context: Context<Inputs>): Violation[] {
  if (service.clusterIPs.length === 0 && !service.addresses.some(({ at }) => at.list === 'externalIPs')) return [];
  const reserved = resolverAddresses(context);
  const resolver = findResolver(context);
  if (resolver && isSameObject(resolver, service)) return [];
  // From another namespace, an externalIP on a cluster IP in use is already a ptr-takeover.
  const isTakeover = (address: string): boolean =>
    resolver !== undefined && resolver.namespace !== service.namespace && resolver.clusterIPs.includes(address);
  const taken = [
    ...service.clusterIPs.map((address) => ({ address, field: ['spec', 'clusterIP'] })),
    ...service.addresses
      .filter(({ at, address }) => at.list === 'externalIPs' && !isTakeover(address))
      .map((entry) => ({ address: entry.address, field: fieldOf(entry) })),
  ];
  return taken
    .filter(({ address }) => reserved.includes(address))
    .map(({ address, field }) => ({
      key: address,
      severity: 'error',
      field,
      address,
      message: `${address} is the address of the cluster's resolver; this Service would get every pod's DNS queries.`,
      fix: 'Use another address, or leave it out and have one assigned.',
    }));
}

function breakage(service: ServiceRecord, context: Context<Inputs>): Violation[] {
  const { cache } = context;
  const warning = (field: FieldPath, message: string, fix: string): Violation => ({
    key: formatField(field),
    severity: 'warning',
    field,
    message,
    fix,
  });
  const violations: Violation[] = [];
  if (!service.ports.some(({ port, protocol }) => port === DNS_PORT && protocol === 'UDP')) {
    const message = 'The DNS Service has no UDP port 53, so no look-up is answered.';
    violations.push(warning(['spec', 'ports'], message, 'Add {name: dns, port: 53, protocol: UDP}.'));
  }
  // A new cluster's Service may come before its pods, and one without a selector may have hand-written endpoints.
  const stored = cache.get(services, service.namespace, service.name);
  const podsAreComing = dnsWorkloads(context).some((workload) => selectsWorkload(service, workload));
  if (stored?.selector && !podsAreComing && cache.knows(pods) && podsOf(service, cache).length === 0) {
    const message = 'The DNS Service selects no pod, so no look-up is answered.';
    violations.push(warning(['spec', 'selector'], message, 'Select the DNS pods, or start the new ones first.'));
  }
  return violations;
}
