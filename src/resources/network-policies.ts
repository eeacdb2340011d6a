// Every kind of network policy that dnsguard reads.
import {
  calicoGlobalNetworkPolicies,
  calicoNetworkPolicies,
  storedCalicoGlobalNetworkPolicies,
  storedCalicoNetworkPolicies,
} from './calico/policies.js';
import { ciliumClusterwideNetworkPolicies, ciliumNetworkPolicies } from './cilium/policies.js';
import {
  adminNetworkPolicies,
  baselineAdminNetworkPolicies,
  clusterNetworkPolicies,
} from './network-policy-api/policies.js';
import { networkPolicies } from './networking/network-policy.js';
import type { RecordOf } from './resource.js';

export const policyResources = [
  networkPolicies,
  adminNetworkPolicies,
  baselineAdminNetworkPolicies,
  clusterNetworkPolicies,
  ciliumNetworkPolicies,
  ciliumClusterwideNetworkPolicies,
  calicoNetworkPolicies,
  calicoGlobalNetworkPolicies,
  storedCalicoNetworkPolicies,
  storedCalicoGlobalNetworkPolicies,
] as const;

export type PolicyResource = (typeof policyResources)[number];
export type PolicyRecord = RecordOf<PolicyResource>;
