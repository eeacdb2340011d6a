// The members of an etcd cluster, and the names that DNS gives each.
import { serviceName } from '../../dns/names.js';
import type { ObjectRef } from '../../meta/object.js';
import { endpoints } from '../../resources/core/endpoints.js';
import { podIPsOf, type pods } from '../../resources/core/pod.js';
import { services } from '../../resources/core/service.js';
import { endpointSlices } from '../../resources/discovery/endpoint-slice.js';
import { endpointPtrs, uniqueByName } from '../addresses/reverse-lookup.js';
import type { Context } from '../context.js';
import { podsOf } from '../pods.js';
import { MAX_MEMBERS, type PeerService, servicesOnSamePods } from './sans.js';

type Inputs = typeof services | typeof pods | typeof endpoints | typeof endpointSlices;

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
  readonly forwardNames: ReadonlySet<string>;
}

/** One entry for each address of each member. `expected` are Services that an operator is yet to create. */
export function membersOf(peer: PeerService, context: Context<Inputs>, expected: readonly string[] = []): Member[] {
  const { cache, policy } = context;
  const { namespace } = peer;
  const fullName = (service: string): string => serviceName(service, namespace, policy.clusterDomain);
  const isHeadless = (service: string): boolean =>
    service === peer.name || cache.get(services, namespace, service)?.headless === true;
  const member = (name: string, address: string | undefined, ptrs: readonly MemberName[]): Member => {
    const own = ptrs.filter((ptr) => ptr.namespace === namespace);
    const headless = own.map(({ service }) => service).filter(isHeadless);
    return { name, address, ptrs, forwardNames: new Set([...own.map((ptr) => ptr.name), ...headless.map(fullName)]) };
  };

  const members = [...addressesOf(peer, context)].slice(0, MAX_MEMBERS).flatMap(([address, name]) => {
    const ptrs = uniqueByName(endpointPtrs(address, context, () => true)).map((ptr) => ({
      name: ptr.name,
      namespace: ptr.source.namespace,
      service: ptr.service,
    }));
    return ptrs.length > 0 ? member(name, address, ptrs) : [];
  });
  if (members.length > 0) return members;
  const names = new Set([peer.name, ...expected, ...servicesOnSamePods(peer, cache)]);
  const ptrs = [...names].map((service) => ({ name: `MEMBER.${fullName(service)}`, namespace, service }));
  return [member('a future member', undefined, ptrs)];
}

/** Each address with its member's name: from the pods, or else from hand-written endpoints. */
function addressesOf(peer: PeerService, { cache }: Context<Inputs>): Map<string, string> {
  if (peer.selector) {
    const named = (pod: ObjectRef) => (address: string) => [address, pod.name] as const;
    return new Map(podsOf(peer, cache).flatMap((pod) => podIPsOf(pod).map(named(pod))));
  }
  const { namespace, name } = peer;
  const sources = [
    cache.get(endpoints, namespace, name) ?? [],
    cache.byIndex(endpointSlices, 'service', `${namespace}/${name}`),
  ];
  const entries = sources.flat().flatMap((source) => source.addresses);
  return new Map(entries.map(({ address, hostname }) => [address, hostname ?? address]));
}
