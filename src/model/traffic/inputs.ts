// What the traffic model reads.
import { calicoTiers, storedCalicoTiers } from '../../resources/calico/tiers.js';
import { namespaces } from '../../resources/core/namespace.js';
import { nodes } from '../../resources/core/node.js';
import { pods } from '../../resources/core/pod.js';
import { services } from '../../resources/core/service.js';
import { endpointSlices } from '../../resources/discovery/endpoint-slice.js';
import { policyResources } from '../../resources/network-policies.js';
import { workloads } from '../../resources/workloads.js';
import type { Context } from '../context.js';

export const trafficInputs = {
  required: [services, pods, namespaces, ...policyResources, calicoTiers, storedCalicoTiers],
  optional: [nodes, endpointSlices, ...workloads],
} as const;

export type TrafficInput = (typeof trafficInputs)['required' | 'optional'][number];
export type TrafficContext = Context<TrafficInput>;
