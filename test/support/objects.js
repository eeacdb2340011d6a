// Builders for the objects that tests write. `path` is `namespace/name`; an entry is `address`, `address=hostname`
// or `{ip, hostname}`.

export function metadata(path, extra = {}) {
  const [namespace, name] = path.split('/');
  return { namespace, name, ...extra };
}

function split(entry) {
  const [address, hostname] = typeof entry === 'string' ? entry.split('=') : [entry.ip, entry.hostname];
  return { address, named: hostname ? { hostname } : {} };
}

export function endpoints(path, ready, { notReady = [], ...extra } = {}) {
  const list = (entries) => entries.map(split).map(({ address, named }) => ({ ip: address, ...named }));
  return {
    apiVersion: 'v1',
    kind: 'Endpoints',
    metadata: metadata(path, extra),
    subsets: [{ addresses: list(ready), notReadyAddresses: list(notReady), ports: [{ port: 80 }] }],
  };
}

/** `service: null` leaves the service-name label out. */
export function slice(path, entries, { service = path.split('/')[1], labels = {}, ready = undefined } = {}) {
  return {
    apiVersion: 'discovery.k8s.io/v1',
    kind: 'EndpointSlice',
    metadata: metadata(path, {
      labels: { ...(service !== null && { 'kubernetes.io/service-name': service }), ...labels },
    }),
    addressType: entries[0] && split(entries[0]).address.includes(':') ? 'IPv6' : 'IPv4',
    endpoints: entries
      .map(split)
      .map(({ address, named }) => ({ addresses: [address], ...named, conditions: { ready } })),
    ports: [{ port: 80 }],
  };
}

export function service(path, spec = {}, extra = {}) {
  return {
    apiVersion: 'v1',
    kind: 'Service',
    metadata: metadata(path, extra),
    spec: { ports: [{ port: 80 }], ...spec },
  };
}

export function pod(path, address, { phase = 'Running', spec = {}, ...extra } = {}) {
  return {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: metadata(path, extra),
    spec: { containers: [{ name: 'main', image: 'example.invalid/app' }], ...spec },
    status: { phase, podIP: address, podIPs: [{ ip: address }] },
  };
}

export function networkPolicy(path, spec) {
  return {
    apiVersion: 'networking.k8s.io/v1',
    kind: 'NetworkPolicy',
    metadata: metadata(path),
    spec: { podSelector: {}, ...spec },
  };
}

/** Keys without a slash get the prefix of external-dns. */
export function loadBalancer(path, keys, { ingress = undefined, ...spec } = {}) {
  const annotations = Object.fromEntries(
    Object.entries(keys).map(([key, value]) => [key.includes('/') ? key : `external-dns.kubernetes.io/${key}`, value]),
  );
  return {
    ...service(path, { type: 'LoadBalancer', ...spec }, { annotations }),
    ...(ingress && { status: { loadBalancer: { ingress } } }),
  };
}

/** A record is `[name, type, targets, further fields]`. */
export function dnsEndpoint(path, ...records) {
  const list = records.map(([dnsName, recordType, targets, extra]) => ({ dnsName, recordType, targets, ...extra }));
  return {
    apiVersion: 'externaldns.k8s.io/v1alpha1',
    kind: 'DNSEndpoint',
    metadata: metadata(path),
    spec: { endpoints: list },
  };
}

export const peerService = (path, spec = {}, extra = {}) =>
  service(path, { clusterIP: 'None', selector: { app: 'etcd' }, ports: [{ port: 2380 }], ...spec }, extra);

export const clientService = (path, spec = {}) =>
  service(path, { selector: { app: 'etcd' }, ports: [{ port: 2379 }], ...spec });

export function certificate(path, spec = {}, { peer = 'etcd', role = undefined, ...extra } = {}) {
  const labels = { 'dnsguard.io/etcd-service': peer, ...(role && { 'dnsguard.io/etcd-role': role }) };
  return {
    apiVersion: 'cert-manager.io/v1',
    kind: 'Certificate',
    metadata: metadata(path, { labels, ...extra }),
    spec: { secretName: 'etcd', issuerRef: { name: 'ca' }, ...spec },
  };
}

const OPTED_IN = { labels: { 'dnsguard.io/etcd-sans': 'true' } };

export function controlPlane(path, etcd = undefined, { version = 'v1beta2', extra = OPTED_IN } = {}) {
  return {
    apiVersion: `controlplane.cluster.x-k8s.io/${version}`,
    kind: 'KubeadmControlPlane',
    metadata: metadata(path, extra),
    spec: { replicas: 3, ...(etcd && { kubeadmConfigSpec: { clusterConfiguration: { etcd } } }) },
  };
}

export function kubeadmConfigMap(text, extra = OPTED_IN) {
  const data = { ClusterConfiguration: text, other: 'kept' };
  return { apiVersion: 'v1', kind: 'ConfigMap', metadata: metadata('kube-system/kubeadm-config', extra), data };
}
