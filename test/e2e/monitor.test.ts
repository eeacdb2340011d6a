import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { startApiProxy } from './support/api-proxy.js';
import {
  endpointsObject,
  installDnsguard,
  NAMESPACE,
  runCli,
  serviceObject,
  sliceObject,
  waitFor,
} from './support/index.js';
import { describeCluster } from './support/suite.js';

describeCluster('addresses that are reused', { cases: true }, (cluster) => {
  const eventsOn = async ({ metadata }) =>
    (
      await cluster.api.get(
        `/api/v1/namespaces/${metadata.namespace}/events?fieldSelector=involvedObject.uid=${metadata.uid}`,
      )
    ).items;
  const reasonsOn = async (object) => (await eventsOn(object)).map(({ reason }) => reason);
  const podAt = (namespace, ip, labels = {}) =>
    cluster.runPod({ namespace, name: `at-${ip.replaceAll('.', '-')}`, ip, labels });
  const passToShop = async (pod) => {
    await cluster.api.delete(pod);
    await podAt('shop', pod.status.podIP, { app: 'db' });
    return [`${pod.status.podIP.replaceAll('.', '-')}.db.shop.svc.cluster.local`];
  };
  async function claim(name, addresses, make = endpointsObject) {
    await cluster.api.create(serviceObject('tenant', name));
    return cluster.user.api.create(make('tenant', name, addresses));
  }
  let dnsguard;
  let servers;

  describe('are reported', () => {
    beforeAll(async () => {
      dnsguard = await installDnsguard(cluster, { policy: { quarantine: { enabled: false } } });
      servers = [dnsguard.server, await dnsguard.startServer()];
    });

    test('in the gauge of each replica and in one Event, and nothing is changed', async () => {
      const gauges = () =>
        Promise.all(
          servers.map((server) =>
            server.metric('dnsguard_audit_findings', { rule: 'ptr-takeover', severity: 'error' }),
          ),
        );
      await expect.poll(gauges).toEqual([2, 2]);
      const pod = await podAt('tenant', '10.244.2.10');
      const stale = await claim('reported', [{ ip: '10.244.2.10', hostname: 'old' }]);
      await passToShop(pod);
      await expect.poll(gauges).toEqual([3, 3]);
      await expect.poll(() => reasonsOn(stale)).toContain('PtrTakeover');
      expect((await eventsOn(stale)).filter(({ reason }) => reason === 'PtrTakeover')).toMatchObject([
        { type: 'Warning', message: expect.stringContaining("belongs to another namespace's Pod;") },
      ]);
      expect(await cluster.api.get(stale)).toEqual(stale);
      await cluster.api.delete(stale);
      await expect.poll(gauges).toEqual([2, 2]);
    });

    test("by audit, which needs only to read, and finds nothing in the controllers' own work", async () => {
      const { code, json } = await runCli(dnsguard.serviceAccount, ['audit', '-o', 'json']);
      expect(code).toBe(1);
      expect(json.findings.map(({ kind, name }) => `${kind} ${name}`)).toEqual([
        'Endpoints dormant',
        'Endpoints parked',
        'Endpoints stale',
      ]);
      expect(await runCli(cluster.user, ['audit', '--installed-policy'])).toMatchObject({
        code: 2,
        stderr: expect.stringMatching(/^dnsguard: missing permission to list, in all namespaces: nodes, .*\n$/),
      });
    });
  });

  describe('are quarantined', () => {
    let proxy;
    let lagging;

    beforeAll(async () => {
      const grants = [
        { cidrs: ['10.244.2.23'], namespaces: ['tenant'], hostnames: true, reason: 'Shared on purpose.' },
      ];
      await Promise.all(servers.map((server) => server.stop()));
      await dnsguard.upgrade({ values: { preset: 'strict' }, policy: { grants } });
      proxy = await startApiProxy(cluster);
      await dnsguard.startServer({ port: dnsguard.port });
      lagging = await dnsguard.startServer({
        kubeconfig: (await cluster.serviceAccount(NAMESPACE, 'dnsguard', proxy.url)).kubeconfig,
      });
    });

    test("just the one address, with the reason, and the owner's PTR is clean again", async () => {
      const [pod, granted] = [await podAt('tenant', '10.244.2.20'), await podAt('tenant', '10.244.2.23')];
      const kept = [
        { ip: '10.244.1.40', hostname: 'own' },
        { ip: '10.244.2.23', hostname: 'granted' },
      ];
      const stale = await claim('named', [{ ip: '10.244.2.20', hostname: 'old' }, ...kept]);
      await expect.poll(() => cluster.dns.ptr('10.244.2.20')).toEqual(['old.named.tenant.svc.cluster.local']);
      await passToShop(granted);
      const owner = await passToShop(pod);
      await expect.poll(() => cluster.dns.ptr('10.244.2.20')).toEqual(owner);

      const { subsets, metadata } = await cluster.api.get(stale);
      expect(subsets).toEqual([
        { ...stale.subsets[0], addresses: kept, notReadyAddresses: [{ ip: '10.244.2.20', hostname: 'old' }] },
      ]);
      expect(metadata.annotations['dnsguard.io/quarantined']).toContain(
        "10.244.2.20 belongs to another namespace's Pod;",
      );
      await expect.poll(() => reasonsOn(stale)).toContain('Quarantined');
      await expect(cluster.user.api.patch(stale, { subsets: stale.subsets })).rejects.toThrow('[ptr-takeover]');
    });

    test('where they were so before the install, since the policy asks for that', async () => {
      const stale = '/api/v1/namespaces/tenant/endpoints/stale';
      await expect.poll(async () => (await cluster.api.get(stale)).subsets[0].addresses).toBeUndefined();
    });

    test('in what the controllers left behind when a Service lost its selector', async () => {
      const pod = await podAt('tenant', '10.244.2.21', { app: 'left' });
      const service = await cluster.user.api.create(
        serviceObject('tenant', 'left', { clusterIP: 'None', selector: { app: 'left' } }),
      );
      await expect.poll(() => cluster.dns.ptr('10.244.2.21')).toHaveLength(1);
      await cluster.user.api.patch(service, { spec: { selector: null } });
      const owner = await passToShop(pod);
      await expect.poll(() => cluster.dns.ptr('10.244.2.21')).toEqual(owner);
    });

    test('in a slice whose annotations leave no room for the reason', async () => {
      const pod = await podAt('tenant', '10.244.2.22');
      const slice = await claim('full', [{ ip: '10.244.2.22', hostname: 'old' }], sliceObject);
      await cluster.user.api.patch(slice, { metadata: { annotations: { a: 'x'.repeat(256 * 1024 - 1) } } });
      await expect.poll(() => cluster.dns.ptr('10.244.2.22')).toHaveLength(1);
      const owner = await passToShop(pod);
      await expect.poll(() => cluster.dns.ptr('10.244.2.22')).toEqual(owner);
    });

    test('in a slice whose other endpoint is patched without a pause', async () => {
      const pod = await podAt('tenant', '10.244.2.25');
      const entries = [
        { ip: '10.244.2.25', hostname: 'old' },
        { ip: '10.244.1.40', hostname: 'own' },
      ];
      const slice = await claim('busy', entries, sliceObject);
      await expect.poll(() => cluster.dns.ptr('10.244.2.25')).toHaveLength(1);
      let [isDone, patches] = [false, 0];
      const churn = async () => {
        while (!isDone) {
          const patch = [{ op: 'add', path: '/endpoints/1/zone', value: `z${patches++}` }];
          expect((await cluster.user.api.patch(slice, patch, { check: false })).message).toMatch(/^$|\[quarantine]/);
        }
      };
      const churning = Promise.all([churn(), churn()]);
      const owner = await passToShop(pod);
      await expect
        .poll(() => cluster.dns.ptr('10.244.2.25'))
        .toEqual(owner)
        .finally(() => (isDone = true));
      await churning;
      await expect.poll(() => reasonsOn(slice)).toContain('Quarantined');
    });

    test("but never a rightful claim, though a replica's watch on pods lags behind that on endpoints", async () => {
      const pods = () => lagging.metric('dnsguard_view_objects', { kind: 'Pod' });
      const former = await podAt('shop', '10.244.2.24');
      const total = (await cluster.api.get('/api/v1/pods')).items.length;
      await expect.poll(pods).toBe(total);
      proxy.hold(({ path }) => path === '/api/v1/pods');
      onTestFinished(proxy.release);
      await cluster.api.delete(former);
      await podAt('tenant', '10.244.2.24');
      const rightful = await claim('rightful', [{ ip: '10.244.2.24', hostname: 'mine' }]);

      // By its second look at the former owner's pods, it has acted on the first.
      proxy.calls.length = 0;
      await waitFor(
        'the replica to look into it twice',
        () => proxy.calls.filter(({ path }) => path === '/api/v1/namespaces/shop/pods').length >= 2,
      );
      expect(await cluster.api.get(rightful)).toEqual(rightful);
      expect(await reasonsOn(rightful)).toEqual([]);
      expect(await cluster.dns.ptr('10.244.2.24')).toEqual(['mine.rightful.tenant.svc.cluster.local']);
    });
  });
});
