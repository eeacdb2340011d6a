// Builders for the objects that tests write. `path` is `namespace/name`; an entry is `address` or `address=hostname`.

export function metadata(path, extra = {}) {
  const [namespace, name] = path.split('/');
  return { namespace, name, ...extra };
}

function split(entry) {
  const [address, hostname] = entry.split('=');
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
    addressType: entries[0]?.includes(':') ? 'IPv6' : 'IPv4',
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
