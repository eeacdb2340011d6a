// What the traffic model reads.
import { CALICO_API } from '../../resources/calico/groups.js';
import { calicoTiers, storedCalicoTiers } from '../../resources/calico/tiers.js';
import { ciliumConfigs } from '../../resources/cilium/config.js';
import { namespaces } from '../../resources/core/namespace.js';
import { nodes } from '../../resources/core/node.js';
import { pods } from '../../resources/core/pod.js';
import { services } from '../../resources/core/service.js';
import { endpointSlices } from '../../resources/discovery/endpoint-slice.js';
import { dnsDaemonSets } from '../../resources/dns-workload.js';
import { policyResources } from '../../resources/network-policies.js';
import { unmodelledPolicies } from '../../resources/unmodelled-policies.js';
import { workloads } from '../../resources/workloads.js';
import type { Context } from '../context.js';
import { DEFAULT_TIER } from './policy.js';

export const trafficInputs = {
  required: [services, pods, namespaces, ...policyResources, calicoTiers, storedCalicoTiers],
  optional: [nodes, endpointSlices, ...workloads, dnsDaemonSets, ...unmodelledPolicies, ciliumConfigs],
} as const;

export type TrafficInput = (typeof trafficInputs)['required' | 'optional'][number];
export type TrafficContext = Context<TrafficInput>;

export const ALL_POLICIES = [...policyResources, ...unmodelledPolicies] as const;
export const TIERS = [storedCalicoTiers, calicoTiers] as const;

/** Calico's own API asks for rights to each tier. It can be done without where its storage is seen to be in use. */
export function readable<S extends TrafficInput>(resources: readonly S[], { cache }: TrafficContext): S[] {
  const hasStorage =
    cache.knows(storedCalicoTiers) && cache.get(storedCalicoTiers, '', DEFAULT_TIER.name) !== undefined;
  return resources.filter((resource) => resource.group !== CALICO_API.group || !hasStorage || cache.knows(resource));
}
