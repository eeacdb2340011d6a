// Writes to cluster DNS's own objects, through the chart's registration and rights.
import { beforeAll, describe, expect, test } from 'vitest';
import { configMap, corefile, deployment } from '../support/coredns.js';
import { deployment as caller, headless, statefulSet } from '../support/workloads.js';
import { installDnsguard } from './support/index.js';
import { describeCluster } from './support/suite.js';

const KUBE_DNS = '/api/v1/namespaces/kube-system/services/kube-dns';
const SLICES =
  '/apis/discovery.k8s.io/v1/namespaces/kube-system/endpointslices?labelSelector=kubernetes.io/service-name=kube-dns';
const TRY = { dryRun: true, check: false };

const warningsOf = async (write) => (await write).warnings.join('\n');
const udpTo = (value) => [{ op: 'replace', path: '/spec/ports/0/targetPort', value }];

describeCluster("cluster DNS's own objects", { cases: true, dns: false }, (cluster) => {
  let dnsguard;

  test("without dnsguard, a UDP port that names the pods' TCP port loses its endpoints", async () => {
    const protocols = async () =>
      (await cluster.api.get(SLICES)).items.flatMap(({ ports }) => ports ?? []).map(({ protocol }) => protocol);
    await cluster.api.patch(KUBE_DNS, udpTo('dns-tcp'));
    await expect.poll(protocols).toEqual(['TCP']);
    await cluster.api.patch(KUBE_DNS, udpTo('dns'));
    await expect.poll(protocols).toContain('UDP');
  });

  describe('with dnsguard', () => {
    beforeAll(async () => {
      await cluster.api.create(configMap(corefile('import custom/*.override')));
      await cluster.api.create(deployment('1.8.4'));
      dnsguard = await installDnsguard(cluster, { policy: { ruleset: 2 } });
    });

    test('that port is refused, and deleting the Service is warned of', async () => {
      await expect
        .poll(async () => (await cluster.api.patch(KUBE_DNS, udpTo('dns-tcp'), TRY)).message)
        .toContain('dns-service-broken');
      expect(await warningsOf(cluster.api.delete(KUBE_DNS, TRY))).toContain('This is the DNS Service');
    });

    test('a broken Corefile is refused with its line, and so is a broken import', async () => {
      await expect
        .poll(async () => (await cluster.api.replace(configMap(corefile('reload 30')), TRY)).message)
        .toMatch(/Line 6 of Corefile: CoreDNS 1.8.4 would not start.*Write `reload 30s`/);
      const custom = configMap({ 'a.override': 'hosts' }, 'coredns-custom');
      await expect.poll(async () => (await cluster.api.create(custom, TRY)).message).toContain('Line 1 of a.override');
    });

    test('no other ConfigMap is judged', async () => {
      expect(await cluster.api.create(configMap(corefile('reload 30'), 'other'), TRY)).toMatchObject({
        ok: true,
        warnings: [],
      });
    });

    test('an upgrade goes through with the ConfigMap first', async () => {
      const newer = configMap(corefile('cache {\nkeepttl\n}'));
      expect(await warningsOf(cluster.api.replace(newer, { check: false }))).toContain(
        '`keepttl` came with CoreDNS 1.10.1',
      );
      expect(await cluster.api.replace(deployment('1.10.1'), { check: false })).toMatchObject({
        ok: true,
        warnings: [],
      });
      await expect.poll(() => warningsOf(cluster.api.replace(deployment('1.8.4'), TRY))).toContain('corefile-invalid');
    });
  });

  describe('under the strict preset, a write that loses a name is warned of and admitted', () => {
    const USED = 'ring-0.ring.pay.svc.cluster.local';

    beforeAll(async () => {
      await cluster.createNamespace('pay');
      await cluster.load([
        headless('pay/ring'),
        statefulSet('pay/ring'),
        caller('tenant/api', { env: { SEED_HOST: USED } }),
      ]);
      // A pod without an owner would outlast the Deployment's.
      const { items } = await cluster.api.get('/api/v1/namespaces/kube-system/pods?labelSelector=k8s-app=kube-dns');
      const { apiVersion, kind, metadata } = await cluster.api.get(deployment());
      const ownerReferences = [{ apiVersion, kind, name: metadata.name, uid: metadata.uid, controller: true }];
      for (const pod of items)
        await cluster.api.patch({ apiVersion: 'v1', kind: 'Pod', ...pod }, { metadata: { ownerReferences } });

      await dnsguard.server.stop();
      await dnsguard.upgrade({ values: { preset: 'strict' }, policy: { ruleset: 'latest' } });
      await dnsguard.waitUntilCalled(await dnsguard.startServer({ port: dnsguard.port }));
    });

    test.each([
      ['delete service ring -n pay', `${USED} would not resolve for Deployment tenant/api`],
      ['delete statefulset ring -n pay', 'would have no member ring-0'],
      ['delete namespace pay', 'There would be no namespace pay'],
      ['scale statefulset ring -n pay --replicas=0', 'would have no member ring-0'],
      ['scale deployment coredns -n kube-system --replicas=0', 'No name would resolve for any pod'],
    ])('kubectl %s', async (command, warning) => {
      const attempt = () => cluster.kubectl([...command.split(' '), '--dry-run=server'], { check: false });
      await expect
        .poll(attempt)
        .toMatchObject({ code: 0, stderr: expect.stringMatching(`^Warning: dnsguard: \\[name-lost\\] .*${warning}`) });
    });

    test('and one that leaves the members in use is not', async () => {
      const scale = ['scale', 'statefulset', 'ring', '-n', 'pay', '--replicas=1'];
      expect(await cluster.kubectl(scale)).toMatchObject({ stderr: '' });
    });
  });
});
