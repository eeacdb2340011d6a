// Writes to cluster DNS's own objects, through the chart's registration and rights.
import { beforeAll, describe, expect, test } from 'vitest';
import { configMap, corefile, deployment } from '../support/coredns.js';
import { installDnsguard } from './support/index.js';
import { describeCluster } from './support/suite.js';

const KUBE_DNS = '/api/v1/namespaces/kube-system/services/kube-dns';
const SLICES =
  '/apis/discovery.k8s.io/v1/namespaces/kube-system/endpointslices?labelSelector=kubernetes.io/service-name=kube-dns';
const TRY = { dryRun: true, check: false };

const udpTo = (value) => [{ op: 'replace', path: '/spec/ports/0/targetPort', value }];

describeCluster("cluster DNS's own objects", { cases: true, dns: false }, (cluster) => {
  test("without dnsguard, a UDP port that names the pods' TCP port loses its endpoints", async () => {
    const protocols = async () =>
      (await cluster.api.get(SLICES)).items.flatMap(({ ports }) => ports ?? []).map(({ protocol }) => protocol);
    await cluster.api.patch(KUBE_DNS, udpTo('dns-tcp'));
    await expect.poll(protocols).toEqual(['TCP']);
    await cluster.api.patch(KUBE_DNS, udpTo('dns'));
    await expect.poll(protocols).toContain('UDP');
  });

  describe('with dnsguard', () => {
    const warningsOf = async (write) => (await write).warnings.join('\n');

    beforeAll(async () => {
      await cluster.api.create(configMap(corefile('import custom/*.override')));
      await cluster.api.create(deployment('1.8.4'));
      await installDnsguard(cluster, { policy: { ruleset: 2 } });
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
});
