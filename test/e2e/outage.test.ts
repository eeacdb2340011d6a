import { beforeAll, expect, test } from 'vitest';
import { certificate as etcdCertificate } from '../support/objects.js';
import {
  endpointsObject,
  installDnsguard,
  NAMESPACE,
  namespaceObject,
  serviceObject,
  sliceObject,
} from './support/index.js';
import { tryTakeover } from './support/installation.js';
import { describeCluster } from './support/suite.js';

const UNREACHABLE = /failed calling webhook "addresses\.dnsguard\.io"/;

describeCluster('with every replica killed', { cases: true, crds: true }, (cluster) => {
  const leader = endpointsObject('tenant', 'patroni', [{ ip: '10.244.1.40', hostname: 'app-0' }]);
  const certificate = etcdCertificate('tenant/etcd-peer', { dnsNames: ['etcd.example.com'] });
  const claim = [{ ip: '203.0.113.7', hostname: 'new' }];
  let dnsguard;

  beforeAll(async () => {
    dnsguard = await installDnsguard(cluster);
    const held = endpointsObject('leaving', 'held', [{ ip: '203.0.113.8' }]);
    held.metadata.finalizers = ['example.com/hold'];
    await cluster.load([
      namespaceObject('leaving'),
      serviceObject('leaving', 'held'),
      held,
      etcdCertificate('leaving/etcd-peer'),
      leader,
      certificate,
    ]);
    await dnsguard.server.stop('SIGKILL');
  });

  test('ordinary Services and Pods are created, and the controllers publish them in DNS', async () => {
    await cluster.user.api.create(serviceObject('tenant', 'fresh', { clusterIP: 'None', selector: { app: 'fresh' } }));
    const pod = await cluster.runPod({ namespace: 'tenant', name: 'a', ip: '10.244.1.77', labels: { app: 'fresh' } });
    const addresses = () => cluster.dns.a('fresh.tenant.svc.cluster.local');
    await expect.poll(addresses).toEqual(['10.244.1.77']);

    await cluster.runPod({ namespace: 'tenant', name: 'b', ip: '10.244.1.78', labels: { app: 'fresh' } });
    await cluster.api.delete(pod);
    await expect.poll(addresses).toEqual(['10.244.1.78']);
    const endpoints = () => cluster.api.get('/api/v1/namespaces/tenant/endpoints/fresh');
    await expect.poll(endpoints).toMatchObject({ subsets: [{ addresses: [{ ip: '10.244.1.78' }] }] });
  });

  test('a leader lock renews, but a failover to a new address is refused', async () => {
    const annotations = { leader: 'app-0', renewTime: '2030-01-01T00:00:10Z' };
    expect(await cluster.user.api.patch(leader, { metadata: { annotations } })).toMatchObject({
      metadata: { annotations },
    });
    const { subsets } = endpointsObject('tenant', 'patroni', [{ ip: '10.244.1.30', hostname: 'worker' }]);
    await expect(cluster.user.api.patch(leader, { subsets })).rejects.toThrow(UNREACHABLE);
  });

  test.each([
    endpointsObject('tenant', 'new', claim),
    sliceObject('tenant', 'new', claim),
    serviceObject('tenant', 'new', { externalIPs: ['203.0.113.7'] }),
  ])('a new claim in a hand-written $kind is refused', async (object) => {
    await expect(cluster.user.api.create(object)).rejects.toThrow(UNREACHABLE);
  });

  test('an update that would strip injected SANs is refused, and any other passes', async () => {
    const { api } = cluster.user;
    const stored = await api.get(certificate);
    expect(stored.spec.dnsNames).toContain('*.etcd.tenant.svc.cluster.local');
    await expect(api.patch(certificate, { spec: certificate.spec })).rejects.toThrow(/failed calling .*keep-sans/);
    expect((await api.patch(certificate, { metadata: { annotations: { a: 'b' } } })).spec).toEqual(stored.spec);
  });

  test('a namespace is deleted, with its claims and their finalizers', async () => {
    const namespace = await cluster.user.api.delete('/api/v1/namespaces/leaving');
    await cluster.user.api.patch('/api/v1/namespaces/leaving/endpoints/held', { metadata: { finalizers: null } });
    await expect.poll(async () => (await cluster.api.get(namespace, { check: false })).status).toBe(404);
  });

  test("kube-system and dnsguard's own namespace fail open", async () => {
    expect(await tryTakeover(cluster, 'kube-system')).toBe('allowed');
    expect(await tryTakeover(cluster, NAMESPACE)).toBe('allowed');
  });

  test('a chart value lets named namespaces fail open', async () => {
    await dnsguard.upgrade({ values: { webhook: { failOpenNamespaces: ['tenant'] } } });
    await expect.poll(() => tryTakeover(cluster, 'tenant')).toBe('allowed');
    expect(await tryTakeover(cluster, 'monitoring')).toMatch(UNREACHABLE);
  });

  test('an audit-mode install blocks no claim', async () => {
    await dnsguard.upgrade({ values: { preset: 'audit' } });
    await expect.poll(() => tryTakeover(cluster, 'monitoring')).toBe('allowed');
  });

  test('dnsguard can be reinstalled, and judges its fail-open namespaces again', async () => {
    await dnsguard.upgrade();
    await expect.poll(() => tryTakeover(cluster)).toMatch(UNREACHABLE);
    await dnsguard.uninstall();
    await expect.poll(() => tryTakeover(cluster)).toBe('allowed');

    await installDnsguard(cluster);
    expect(await tryTakeover(cluster)).toContain('[ptr-takeover]');
    expect(await tryTakeover(cluster, 'kube-system')).toContain('[ptr-takeover]');
  });
});
