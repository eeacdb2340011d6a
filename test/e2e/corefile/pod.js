// What CoreDNS has around it in try-corefiles.js. It matches the cases' cluster and test/support/coredns.ts.

export const RESOLVER = '10.96.0.10';
export const CLIENT = '10.244.1.40';
export const UPSTREAMS = ['192.0.2.53', '192.0.2.54'];
export const ENV = { DNS_PORT: '53', UPSTREAM: UPSTREAMS[0] };

export const WEB = {
  apiVersion: 'v1',
  kind: 'Service',
  metadata: { namespace: 'shop', name: 'web' },
  spec: { clusterIP: '10.96.0.20', ports: [{ port: 80 }] },
};

export const WEB_ENDPOINTS = {
  apiVersion: 'discovery.k8s.io/v1',
  kind: 'EndpointSlice',
  metadata: { namespace: 'shop', name: 'web', labels: { 'kubernetes.io/service-name': 'web' } },
  addressType: 'IPv4',
  endpoints: [{ addresses: ['10.244.1.20'] }],
  ports: [{ port: 80 }],
};
