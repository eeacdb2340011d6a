// The members of an etcd cluster, and the names that DNS gives each.
import type { ObjectRef } from '../../meta/object.js';
import { podsOf } from '../../cache/cache.js';
import { serviceName } from '../../dns/names.js';
import type { Context } from '../context.js';
import { endpointPtrs, uniqueByName } from '../addresses/reverse-lookup.js';
import { type PeerService, servicesOnSamePods } from './sans.js';

export interface MemberName {
  readonly name: string;
  readonly namespace: string;
  readonly service: string;
}

export interface Member {
  readonly name: string;
  /** Undefined for the stand-in of a cluster that has no member yet. */
  readonly address: string | undefined;
  /** What its address resolves back to, once it is ready. */
  readonly ptrs: readonly MemberName[];
  /** The full names that resolve to its address. */
  readonly forwardNames: readonly string[];
}

/** One entry for each address of each member. `expected` are Services that an operator is yet to create. */
export function membersOf(peer: PeerService, context: Context, expected: readonly string[] = []): Member[] {
  const { view, policy } = context;
  const { namespace } = peer;
  const fullName = (service: string): string => serviceName(service, namespace, policy.clusterDomain);
  const isHeadless = (service: string): boolean =>
    service === peer.name || view.get('Service', namespace, service)?.headless === true;
  const member = (name: string, address: string | undefined, ptrs: readonly MemberName[]): Member => {
    const own = ptrs.filter((ptr) => ptr.namespace === namespace);
    const headless = own.map(({ service }) => service).filter(isHeadless);
    return { name, address, ptrs, forwardNames: [...own.map((ptr) => ptr.name), ...headless.map(fullName)] };
  };

  const members = [...addressesOf(peer, context)].flatMap(([address, name]) => {
    const ptrs = uniqueByName(endpointPtrs(address, context, () => true)).map((ptr) => ({
      name: ptr.name,
      namespace: ptr.source.namespace,
      service: ptr.service,
    }));
    return ptrs.length > 0 ? member(name, address, ptrs) : [];
  });
  if (members.length > 0) return members;
  const services = new Set([peer.name, ...expected, ...servicesOnSamePods(peer, view)]);
  const ptrs = [...services].map((service) => ({ name: `MEMBER.${fullName(service)}`, namespace, service }));
  return [member('a future member', undefined, ptrs)];
}

/** Each address with its member's name: from the pods, or else from hand-written endpoints. */
function addressesOf(peer: PeerService, { view }: Context): Map<string, string> {
  if (peer.selector) {
    const named = (pod: ObjectRef) => (address: string) => [address, pod.name] as const;
    return new Map(podsOf(peer, view).flatMap((pod) => pod.addresses.map(named(pod))));
  }
  const sources = [...view.list('Endpoints', peer.namespace), ...view.list('EndpointSlice', peer.namespace)];
  const listings = sources.flatMap((source) => (source.service === peer.name ? source.listings : []));
  return new Map(listings.map(({ address, hostname }) => [address, hostname ?? address]));
}
