// Each failure that CoreDNS can show, first as it happens and then as dnsguard refuses it.
import { beforeAll, describe, expect, test } from 'vitest';
import { endpoints, networkPolicy, service, slice } from '../support/objects.js';
import { installDnsguard, namespaceObject } from './support/index.js';
import { describeCluster } from './support/suite.js';

describeCluster('objects that break DNS', { cases: true }, (cluster) => {
  const alias = (name, externalName) => service(`tenant/${name}`, { type: 'ExternalName', externalName });
  const loop = alias('loop', 'loop.tenant.svc.cluster.local');
  const digits = alias('digits', '192.0.2.7');
  const joining = slice('kube-system/extra', ['203.0.113.53=intruder'], { service: 'kube-dns' });
  const thief = service('tenant/thief', { clusterIP: '10.96.0.10' });
  const KUBE_DNS = '/api/v1/namespaces/kube-system/services/kube-dns';

  /** Runs `body` while the DNS Service is deleted. */
  async function withoutKubeDns(body) {
    const { metadata, ...stored } = await cluster.api.get(KUBE_DNS);
    await cluster.api.delete(KUBE_DNS);
    await body();
    await cluster.api.create({ ...stored, metadata: { ...metadata, resourceVersion: undefined, uid: undefined } });
  }

  describe('without dnsguard', () => {
    test('a Service in namespace com answers for example.com, by the first name on the search path that exists', async () => {
      await cluster.load([namespaceObject('com'), service('com/example', { clusterIP: '10.96.0.99' })]);
      await expect.poll(() => cluster.dns.a('example.com.svc.cluster.local')).toEqual(['10.96.0.99']);
      expect(await cluster.dns.a('example.com.tenant.svc.cluster.local')).toEqual([]);
    });

    test("a Service's endpoint answers for a name below it", async () => {
      await cluster.load([service('com/bank', { clusterIP: 'None' }), endpoints('com/bank', ['192.0.2.80=www'])]);
      await expect.poll(() => cluster.dns.a('www.bank.com.svc.cluster.local')).toEqual(['192.0.2.80']);
    });

    test('an ExternalName that loops, or is an address, gives no address', async () => {
      await cluster.load([loop, digits, alias('sound', 'web.shop.svc.cluster.local')]);
      await expect.poll(() => cluster.dns.a('sound.tenant.svc.cluster.local')).toEqual(['10.96.0.20']);
      for (const name of ['loop', 'digits'])
        expect(await cluster.dns.a(`${name}.tenant.svc.cluster.local`)).toEqual([]);
      for (const object of [loop, digits]) await cluster.api.delete(object);
    });

    test("a hand-written slice joins the DNS Service, and another Service takes the resolver's address", async () => {
      await cluster.load([joining]);
      await expect
        .poll(() => cluster.dns.a('intruder.kube-dns.kube-system.svc.cluster.local'))
        .toEqual(['203.0.113.53']);
      await cluster.api.delete(joining);
      await withoutKubeDns(async () => {
        await expect.poll(async () => (await cluster.api.create(thief, { check: false })).status).toBe(201);
        await expect.poll(() => cluster.dns.ptr('10.96.0.10')).toEqual(['thief.tenant.svc.cluster.local']);
        await cluster.api.delete(thief);
        await expect.poll(() => cluster.dns.ptr('10.96.0.10')).toEqual([]);
      });
    });
  });

  describe('with dnsguard', () => {
    const onDns = (path, ports) =>
      networkPolicy(path, { podSelector: { matchLabels: { 'k8s-app': 'kube-dns' } }, ingress: [{ ports }] });
    const hardening = (namespace) => onDns(`${namespace}/allow-dns`, [{ port: 53, protocol: 'UDP' }, { port: 53 }]);
    const monitoring = (namespace) => onDns(`${namespace}/metrics`, [{ port: 9153 }]);
    let dnsguard;

    beforeAll(async () => {
      dnsguard = await installDnsguard(cluster, { policy: { protectedDomains: ['www.shop.com'] } });
    });

    test('each of those is refused, or warned of if it harms only its writer', async () => {
      const { api } = cluster.user;
      await expect(api.create(namespaceObject('net'))).rejects.toThrow('[name-shadowing]');
      await expect(api.create(service('com/shop'))).rejects.toThrow('[name-shadowing]');
      for (const object of [loop, digits]) {
        expect((await api.create(object, { check: false })).warnings).toEqual([
          expect.stringContaining('[external-name]'),
        ]);
      }
      await api.create(alias('there', 'back.tenant.svc.cluster.local'));
      const back = alias('back', 'there.tenant.svc.cluster.local');
      await expect
        .poll(async () => (await api.create(back, { check: false, dryRun: true })).message)
        .toContain('[external-name]');
      await expect(api.create(joining)).rejects.toThrow('[dns-service-hijack]');
      await withoutKubeDns(() =>
        expect.poll(async () => (await api.create(thief, { check: false })).message).toContain('[dns-service-hijack]'),
      );
    });

    test('a metrics policy is refused on a plain cluster, and admitted at once on a hardened one', async () => {
      const { api } = cluster.user;
      await expect
        .poll(async () => (await api.create(monitoring('kube-system'), { check: false, dryRun: true })).message)
        .toContain('[dns-unreachable]');
      await api.create(hardening('kube-system'));
      await api.create(monitoring('kube-system'));
      await expect.poll(() => dnsguard.server.metric('dnsguard_view_objects', { kind: 'NetworkPolicy' })).toBe(2);
      await expect(api.delete(hardening('kube-system'))).rejects.toThrow(/\[dns-unreachable].*First delete metrics/);
      await api.delete(monitoring('kube-system'));
      await api.delete(hardening('kube-system'));
    });

    test("the resolver's namespace can be deleted with its policies", async () => {
      const selector = { 'k8s-app': 'kube-dns' };
      await cluster.load([
        namespaceObject('openshift-dns'),
        service('openshift-dns/dns-default', { selector, ports: [{ port: 53, protocol: 'UDP' }] }),
      ]);
      await cluster.runPod({
        namespace: 'openshift-dns',
        name: 'dns',
        ip: '10.244.2.2',
        labels: selector,
        spec: { terminationGracePeriodSeconds: 0 },
      });
      await cluster.load([hardening('openshift-dns'), monitoring('openshift-dns')]);
      await cluster.api.delete(KUBE_DNS);
      await expect
        .poll(
          async () => (await cluster.api.delete(hardening('openshift-dns'), { check: false, dryRun: true })).message,
        )
        .toContain('[dns-unreachable]');
      const namespace = await cluster.api.delete(namespaceObject('openshift-dns'));
      await expect.poll(async () => (await cluster.api.get(namespace, { check: false })).status).toBe(404);
    });
  });
});
