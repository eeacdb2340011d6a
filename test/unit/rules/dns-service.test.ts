import { describe, expect, test } from 'vitest';
import { deployment } from '../../support/coredns.js';
import { caseCluster, outcomes, world } from '../../support/engine.js';

const latest = { ruleset: 'latest' };
const service = (namespace, name, spec) => ({ apiVersion: 'v1', kind: 'Service', metadata: { namespace, name }, spec });
const ports = (udp?, tcp?) => [
  { name: 'dns', port: 53, protocol: 'UDP', targetPort: udp },
  { name: 'dns-tcp', port: 53, protocol: 'TCP', targetPort: tcp },
];
const dnsService = (spec = {}) =>
  service('kube-system', 'kube-dns', {
    clusterIP: '10.96.0.10',
    selector: { 'k8s-app': 'kube-dns' },
    ports: ports(),
    ...spec,
  });
const apiService = (clusterIP = '10.96.0.1') => service('default', 'kubernetes', { clusterIP });
const withoutDnsService = (...more) =>
  world([...caseCluster().filter(({ metadata }) => metadata.name !== 'kube-dns'), ...more], latest);

describe('target ports', () => {
  test.each([
    ['dns', 'dns-tcp', []],
    ['dns-tcp', 'dns-tcp', ['deny dns-service-broken']],
    ['dns', 'dns', ['warn dns-service-broken']],
    ['udp', 'dns-tcp', ['warn dns-service-broken']],
  ])('UDP to %s and TCP to %s', (udp, tcp, expected) => {
    expect(outcomes(world(caseCluster(), latest).apply(dnsService({ ports: ports(udp, tcp) })))).toEqual(expected);
  });

  test('the fix names the right port', () => {
    expect(world(caseCluster(), latest).apply(dnsService({ ports: ports('dns-tcp') }))[0].fix).toBe(
      'Write `targetPort: dns`.',
    );
  });

  test('a rollout that renames the port is not held up', () => {
    const renamed = deployment('1.11.3', { ports: [{ name: 'dns-tcp', containerPort: 53, protocol: 'UDP' }] });
    expect(world([...caseCluster(), renamed], latest).apply(dnsService({ ports: ports('dns-tcp') }))).toEqual([]);
  });
});

describe("the DNS Service's address", () => {
  test('deleting it warns, and so does bringing it back elsewhere', () => {
    const cluster = world([...caseCluster(), apiService('10.0.0.1')], latest);
    expect(cluster.delete(dnsService())).toMatchObject([
      { action: 'warn', fix: expect.stringContaining('10.96.0.10') },
    ]);
    expect(cluster.apply(dnsService({ clusterIP: '10.0.0.10' }))).toMatchObject([
      { action: 'warn', address: '10.96.0.10' },
    ]);
  });

  test.each([
    ['10.43.0.1', '10.43.0.10', []],
    ['fd00:96::1', 'fd00:96::a', []],
    ['10.43.0.1', '10.43.7.7', ['warn dns-service-broken']],
  ])('beside %s, a new one on %s', (api, clusterIP, expected) => {
    expect(outcomes(withoutDnsService(apiService(api)).apply(dnsService({ clusterIP })))).toEqual(expected);
  });

  test("a node-local cache's upstream Service may come and go on any address", () => {
    const upstream = dnsService({ clusterIP: '10.96.7.7' });
    upstream.metadata = { namespace: 'kube-system', name: 'kube-dns-upstream', labels: { 'k8s-app': 'kube-dns' } };
    const cluster = world([...caseCluster(), apiService()], latest);
    expect([...cluster.apply(upstream), ...cluster.delete(upstream)]).toEqual([]);
  });

  test('another Service on it is warned of only while there is no DNS Service', () => {
    const early = service('tenant', 'early', { clusterIP: '10.96.0.10' });
    expect(outcomes(withoutDnsService(apiService()).apply(early))).toEqual(['warn dns-queries-diverted']);
    expect(withoutDnsService(apiService(), dnsService({ clusterIP: '10.96.0.3' })).apply(early)).toEqual([]);
  });
});

describe('a selector that matches no pod', () => {
  const missing = dnsService({ selector: { app: 'dns' } });

  test('is warned of once, on a new Service or a stored one', () => {
    expect(withoutDnsService().apply(missing)).toMatchObject([{ field: 'spec.selector' }]);
    expect(world(caseCluster(), latest).apply(missing)).toMatchObject([{ field: 'spec.selector' }]);
  });

  test('is fine before there are DNS pods, or while a workload is about to make them', () => {
    expect(world([], latest).apply(missing)).toEqual([]);
    const workload = deployment();
    workload.spec.template.metadata.labels = { app: 'dns' };
    expect(world([...caseCluster(), workload], latest).apply(missing)).toEqual([]);
  });
});

test('externalIPs are said to steal queries only on port 53', () => {
  const write = (port) =>
    world(caseCluster(), latest).apply(
      service('tenant', 'grab', { externalIPs: ['192.0.2.53'], ports: [{ port, protocol: 'UDP' }] }),
    );
  expect(write(53)).toMatchObject([{ action: 'warn', description: expect.stringContaining('steals those queries') }]);
  expect(write(54)).toEqual([]);
});
