import { inheritance } from '../../model/addresses/published.js';
import type { Change, Context } from '../../model/context.js';
import { DNS_PORT, findResolver, isResolver, mayHostResolver, resolverAddresses } from '../../model/dns-service.js';
import { formatRef, isSameObject, refOf } from '../../meta/object.js';
import { fieldOf } from '../../resources/endpoint-address.js';
import type { ServiceRecord } from '../../resources/core/service.js';
import { owningPods, podsOf, selectsPod } from '../../cache/cache.js';
import { isGranted } from '../../policy/grants.js';
import { claimProblem } from '../ptr/claim-problem.js';
import { excusingInherited } from '../inherited.js';
import { type Problem, type Rule, WRITES_AND_AUDIT } from '../rule.js';

export const dnsServiceHijack: Rule<'Endpoints' | 'EndpointSlice' | 'Service'> = {
  id: 'dns-service-hijack',
  summary: "The cluster's queries would go to something other than the DNS pods.",
  why:
    "Whoever gets an address into the DNS Service's endpoints, or takes its cluster IP while it is deleted, answers " +
    "every pod's look-ups. Both are errors. An edit that leaves the DNS Service without UDP port 53 or without pods " +
    'is a warning. Another Service that selects the DNS pods, such as one for metrics, is fine.',
  fix:
    'Remove the address, or leave `clusterIP` unset. For resolvers outside the cluster, an administrator grants their ' +
    "addresses to the DNS Service's namespace. To replace the DNS Service, name the new one under `dnsService`.",
  matches: { Endpoints: WRITES_AND_AUDIT, EndpointSlice: WRITES_AND_AUDIT, Service: WRITES_AND_AUDIT },
  needs({ kind, record }, { policy }) {
    if (mayHostResolver(record, policy)) return ['Service', 'Pod'];
    return kind === 'Service' && record.clusterIPs.length > 0 ? ['Service'] : [];
  },
  check(change, context) {
    if (change.kind !== 'Service') return foreignEndpoints(change, context);
    const isOwn = [change.record, change.previous].some((service) => service && isResolver(service, context.policy));
    return excusingInherited(change, (service) => (isOwn ? breakage : takenAddresses)(service, context));
  },
};

function foreignEndpoints(change: Change<'Endpoints' | 'EndpointSlice'>, context: Context): Problem[] {
  const { view, policy, now } = context;
  const { record, user } = change;
  const service = mayHostResolver(record, policy) && view.get('Service', record.namespace, record.service);
  if (!service || !isResolver(service, policy) || !view.knows('Pod')) return [];
  const isDnsPod = (address: string): boolean =>
    view
      .holders(address)
      .some(
        (pod) =>
          pod.kind === 'Pod' && (service.selector ? selectsPod(service, pod) : pod.namespace === service.namespace),
      );
  const claimant = { namespace: record.namespace, user, now };
  const isInherited = inheritance(change);
  return record.listings
    .filter(({ ready, address }) => ready && !isDnsPod(address))
    .filter(({ address }) => !isGranted(policy, claimant, address, false, owningPods(view.holders(address))))
    .map((claim) => ({
      ...claimProblem(
        { claim, inherited: isInherited(claim) },
        {
          severity: 'error',
          harm: `${claim.address} is not a pod of ${formatRef(service)}, yet would get a share of the cluster's DNS queries.`,
          fix: 'Remove it, or ask for a grant in the policy.',
          restsOn: 'Pod',
        },
      ),
      other: refOf(service),
    }));
}

function takenAddresses(service: ServiceRecord, context: Context): Problem[] {
  const reserved = resolverAddresses(context);
  const resolver = findResolver(context);
  if (resolver && isSameObject(resolver, service)) return [];
  // From another namespace, an externalIP on a cluster IP in use is already a ptr-takeover.
  const isTakeover = (address: string): boolean =>
    resolver !== undefined && resolver.namespace !== service.namespace && resolver.clusterIPs.includes(address);
  const taken = [
    ...service.clusterIPs.map((address) => ({ address, field: 'spec.clusterIP' })),
    ...service.listings
      .filter(({ place, address }) => place === 'externalIPs' && !isTakeover(address))
      .map((listing) => ({ address: listing.address, field: fieldOf(listing) })),
  ];
  return taken
    .filter(({ address }) => reserved.includes(address))
    .map(({ address, field }) => ({
      severity: 'error',
      field,
      address,
      harm: `${address} is the address of the cluster's resolver; this Service would get every pod's DNS queries.`,
      fix: 'Use another address, or leave it out and have one assigned.',
    }));
}

function breakage(service: ServiceRecord, { view }: Context): Problem[] {
  const warning = (field: string, harm: string, fix: string): Problem => ({ severity: 'warning', field, harm, fix });
  const problems: Problem[] = [];
  if (!service.ports.some(({ port, protocol }) => port === DNS_PORT && protocol === 'UDP')) {
    const harm = 'The DNS Service has no UDP port 53, so no look-up is answered.';
    problems.push(warning('spec.ports', harm, 'Add {name: dns, port: 53, protocol: UDP}.'));
  }
  // A new cluster's Service may come before its pods, and one without a selector may have hand-written endpoints.
  const stored = view.get('Service', service.namespace, service.name);
  if (stored?.selector && view.knows('Pod') && podsOf(service, view).length === 0) {
    const harm = 'The DNS Service selects no pod, so no look-up is answered.';
    problems.push(warning('spec.selector', harm, 'Select the DNS pods, or start the new ones first.'));
  }
  return problems;
}
