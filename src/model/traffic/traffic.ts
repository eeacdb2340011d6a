// What a set of NetworkPolicies lets through.
import type { Cache } from '../../cache/cache.js';
import { parseRanges, rangeContains } from '../../dns/ranges.js';
import { type LabelSelector, selects } from '../../meta/selectors.js';
import { namespaces } from '../../resources/core/namespace.js';
import { nodes } from '../../resources/core/node.js';
import { type PodRecord, pods } from '../../resources/core/pod.js';
import { services } from '../../resources/core/service.js';
import {
  networkPolicies,
  type NetworkPolicyRecord,
  type TrafficRule,
} from '../../resources/networking/network-policy.js';
import type { Change } from '../context.js';
import { namespaceLabels } from '../pods.js';

export const TRAFFIC_INPUTS = [services, pods, networkPolicies, namespaces, nodes] as const;
export type TrafficInputs = (typeof TRAFFIC_INPUTS)[number];

export type Direction = 'ingress' | 'egress';
export type Peer = TrafficRule['peers'][number];

/** A pod, or with `hostNetwork` anything else that has addresses: no policy applies to that, and no selector finds it. */
export type Workload = Pick<PodRecord, 'namespace' | 'labels' | 'addresses' | 'namedPorts' | 'hostNetwork'>;

export interface Port {
  readonly protocol: string;
  readonly port: number;
}

export function hostAt(addresses: readonly string[]): Workload {
  return { namespace: '', labels: {}, addresses, namedPorts: [], hostNetwork: true };
}

/** The namespace's policies without the change and with it. To an audit, all of them are new. */
export function policiesAround(
  { operation, record, previous }: Change<NetworkPolicyRecord>,
  cache: Cache<TrafficInputs>,
): Record<'before' | 'after', NetworkPolicyRecord[]> {
  const others = [...cache.list(networkPolicies, record.namespace)].filter(({ name }) => name !== record.name);
  if (operation === 'DELETE') return { before: [...others, record], after: others };
  const before = operation === 'AUDIT' ? [] : [...others, ...(previous ? [previous] : [])];
  return { before, after: [...others, record] };
}

export function isolates(policy: NetworkPolicyRecord, direction: Direction, pod: Workload): boolean {
  return policy[direction] !== undefined && !pod.hostNetwork && selects(policy.podSelector, pod.labels);
}

/** The rules of the policies that isolate a pod of their namespace. A pod that none isolates may do anything. */
export function rulesFor(pod: Workload, direction: Direction, policies: readonly NetworkPolicyRecord[]): TrafficRule[] {
  const isolating = policies.filter((policy) => isolates(policy, direction, pod));
  return isolating.length > 0 ? isolating.flatMap((policy) => policy[direction] ?? []) : [{ peers: [], ports: [] }];
}

/** A port's name is looked up on the pod that receives the traffic. */
export function opensPort({ ports }: TrafficRule, { protocol, port }: Port, receiver: Workload): boolean {
  return (
    ports.length === 0 ||
    ports.some((open) => {
      if ((open.protocol ? open.protocol : 'TCP') !== protocol) return false;
      if (typeof open.port === 'number') return open.port <= port && port <= (open.endPort ?? open.port);
      return (
        open.port == null ||
        receiver.namedPorts.some(
          (named) => named.name === open.port && named.protocol === protocol && named.port === port,
        )
      );
    })
  );
}

/** Tells whom a rule of `namespace` lets its pods talk to. It is made once, as it may be asked of every pod. */
export function peerMatcher(
  { peers }: TrafficRule,
  namespace: string,
  cache: Cache<TrafficInputs>,
): (other: Workload) => boolean {
  const matchers = peers.map(({ ipBlock, namespaceSelector, podSelector }) => {
    if (ipBlock) {
      const [block, except] = [parseRanges([ipBlock.cidr ?? '']), parseRanges(ipBlock.except ?? [])];
      const isInside = (address: string): boolean =>
        block.some((range) => rangeContains(range, address)) && !except.some((range) => rangeContains(range, address));
      return (other: Workload) => other.addresses.some(isInside);
    }
    return (other: Workload) =>
      !other.hostNetwork &&
      selects(podSelector ?? {}, other.labels) &&
      (namespaceSelector
        ? selects(namespaceSelector, namespaceLabels(cache, other.namespace))
        : other.namespace === namespace);
  });
  return (other) => peers.length === 0 || matchers.some((matches) => matches(other));
}

/** Whether the rule's peers include every pod that there can be. */
export function admitsEveryPod({ peers }: TrafficRule): boolean {
  const isEmpty = ({ matchLabels, matchExpressions }: LabelSelector): boolean =>
    Object.keys(matchLabels ?? {}).length + (matchExpressions?.length ?? 0) === 0;
  return (
    peers.length === 0 ||
    peers.some(
      ({ namespaceSelector, podSelector }) =>
        namespaceSelector && isEmpty(namespaceSelector) && isEmpty(podSelector ?? {}),
    )
  );
}
