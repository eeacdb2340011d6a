# yaml-language-server: $schema=schema.json
# The built-in policy, with every key spelt out. A policy file needs only `version` and the keys that it changes.
version: 1

clusterDomain: cluster.local

# strict denies errors and warnings, enforce denies errors, warn shows both to the writer,
# audit only records them, and off doesn't look.
mode: enforce
# Modes for single rules, by id.
rules: {}
# Modes for some namespaces: {namespaces, mode, rules}.
overrides: []

# Writes that are not judged: {rules, namespaces, kinds, names, users, groups, reason, expires}.
exemptions: []
# Addresses that other namespaces may list: {cidrs or pods, namespaces, users, hostnames, reason, expires}.
grants: []
# Lets Knative's controller list its activator pods, without hostnames, in every namespace.
builtInGrants: true
# Ranges that only some namespaces may list: {cidrs, namespaces, reason}.
reservedRanges: []

# The addresses that future pods will get, and that nobody may claim before.
podNetwork:
  enabled: true
  # Turn this off if your network plugin ignores the Nodes' podCIDRs.
  nodeCIDRs: true
  cidrs: []

# Keeps the names of other namespaces and their objects out of what a writer is told.
hideOtherTenants: false

# Turns a claim not-ready once its address has passed to another namespace's pod.
quarantine:
  enabled: false

# The cluster's resolver is found by itself. Give `namespace` and `name` if yours is unusual.
dnsService:
  clusterIPs: []
  nodeLocalIPs: [169.254.20.10]
# Domains that no Service may answer for through the search path.
protectedDomains: []
# Public names that several namespaces may publish: {names, namespaces, reason, expires}.
recordGrants: []

# Set a mutation's id to false to switch it off.
mutations: {}
# Annotations for new Services: {match: {namespaces, selector, types, headless}, annotations}.
serviceAnnotations: []
externalDns:
  # For a LoadBalancer Service with a hostname and no TTL.
  ttl: 60
etcd:
  # For kubeadm configurations labelled dnsguard.io/etcd-sans.
  serverCertSANs: ['*.etcd.kube-system.svc.{clusterDomain}']
  peerCertSANs: ['*.etcd.kube-system.svc.{clusterDomain}']
  # Ports on which etcd serves metrics without TLS.
  metricsPorts: [2381]
