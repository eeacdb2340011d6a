// Every kind of network policy that dnsguard models.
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
import type { UnmodelledPolicyRecord } from './unmodelled-policies.js';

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

export type PolicyRecord = RecordOf<(typeof policyResources)[number]> | UnmodelledPolicyRecord;
