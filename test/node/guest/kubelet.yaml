apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
cgroupDriver: cgroupfs
clusterDNS: [10.96.0.10]
clusterDomain: cluster.local
featureGates: { HostnameOverride: true }
# Only the test's network namespace can reach it.
authentication:
  anonymous: { enabled: true }
  webhook: { enabled: false }
authorization: { mode: AlwaysAllow }
# Measuring disks and walking the pods' cgroups are costly to emulate. A container still has its own limits.
cgroupsPerQOS: false
enforceNodeAllocatable: []
localStorageCapacityIsolation: false
