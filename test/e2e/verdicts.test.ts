import { isDeepStrictEqual } from 'node:util';
import { beforeAll, describe, expect, test } from 'vitest';
import { checkInProcess } from '../support/check.js';
import { cases } from '../support/engine.js';
import {
  certificate,
  clientService,
  controlPlane,
  dnsEndpoint,
  kubeadmConfigMap,
  loadBalancer,
  peerService,
} from '../support/objects.js';
import { endpointsObject, installDnsguard, parseObjects, runCli, serviceObject, waitFor } from './support/index.js';
import { describeCluster } from './support/suite.js';

const OWNER = 'db-0.db.shop.svc.cluster.local';
const messagesIn = (text) => [...new Set(text.match(/dnsguard: \[.*/g))];

describeCluster(
  'with the chart installed',
  { cases: true, crds: ['Certificate', 'KubeadmControlPlane'] },
  (cluster) => {
    const apply = (object, ...flags) =>
      cluster.user.kubectl(['apply', '-f', '-', ...flags], { input: JSON.stringify(object), check: false });
    const takeover = endpointsObject('tenant', 'hijack', [{ ip: '10.244.1.10', hostname: 'evil' }]);
    let hijacked;
    let dnsguard;

    beforeAll(async () => {
      await cluster.api.create(serviceObject('tenant', 'hijack'));
      await apply(takeover);
      hijacked = await waitFor(
        'a second name',
        async () => (await cluster.dns.ptr('10.244.1.10')).length > 1 && cluster.dns.ptr('10.244.1.10'),
      );
      await cluster.api.delete(takeover);
      await waitFor('the second name to go', async () => (await cluster.dns.ptr('10.244.1.10')).length === 1);
      dnsguard = await installDnsguard(cluster, { policy: { externalDns: { ttl: 60 } } });
    });

    test('the hijack that worked before is refused, and CoreDNS gives only the owner', async () => {
      expect(hijacked).toEqual([OWNER, 'evil.hijack.tenant.svc.cluster.local']);
      expect(await apply(takeover)).toMatchObject({ code: 1, stderr: expect.stringContaining('[ptr-takeover]') });
      // A later, rightful write shows that CoreDNS has caught up.
      await cluster.user.api.create(endpointsObject('tenant', 'hijack', [{ ip: '192.0.2.200' }]));
      await expect.poll(() => cluster.dns.ptr('192.0.2.200')).toHaveLength(1);
      expect(await cluster.dns.ptr('10.244.1.10')).toEqual([OWNER]);
    });

    test.each(cases)('$name gets its verdict from kubectl, and check agrees', async ({ file, verdict, rule }) => {
      const dryRun = () => cluster.user.kubectl(['apply', '--dry-run=server', '-f', file], { check: false });
      const [server, local] = await Promise.all([
        dryRun(),
        checkInProcess([file, '--cluster', '--kubeconfig', cluster.kubeconfig, '--as', 'developer']),
      ]);
      const messages = messagesIn(server.stderr);
      expect(server.code).toBe(verdict === 'deny' ? 1 : 0);
      expect([...new Set(messages.map((message) => /\[(.*?)]/.exec(message)[1]))]).toEqual(rule ? [rule] : []);
      expect(local.code).toBe(server.code);
      const checked = local.json.findings.map(({ message }) => message);
      expect(messages).toHaveLength(checked.length);
      // A verdict waits only briefly to learn whether its writer may read the other object, and names it from then on.
      if (!isDeepStrictEqual(messages, checked))
        await expect.poll(async () => messagesIn((await dryRun()).stderr)).toEqual(checked);
      if (verdict !== 'deny') return;
      const codes = new Set();
      const denial = async () => {
        const { code, stderr } = await realWrite(file);
        codes.add(code);
        return stderr;
      };
      await expect.poll(denial).toContain(checked[0]);
      expect([...codes]).toEqual([1]);
    });

    /** Applies a file for real, and removes whatever that created. */
    async function realWrite(file) {
      const result = await cluster.user.kubectl(['apply', '-f', file], { check: false });
      for (const [, name] of result.stdout.matchAll(/^service\/(\S+) created/gm))
        await cluster.api.delete(serviceObject('tenant', name));
      return result;
    }

    test("a pod's own address is accepted straight after it is assigned", async () => {
      for (let index = 1; index <= 20; index++) {
        const ip = `10.244.2.${100 + index}`;
        await cluster.runPod({ namespace: 'tenant', name: `new-${index}`, ip });
        const response = await cluster.user.api.create(
          endpointsObject('tenant', `new-${index}`, [{ ip, hostname: 'own' }]),
          { check: false },
        );
        expect([response.message, ...response.warnings].flatMap(messagesIn)).toEqual([]);
        expect(response.status).toBe(201);
      }
    });

    test('a Service is stored with its annotations, as the dry run and check foretold', async () => {
      const peer = peerService(
        'shop/etcd',
        {},
        { annotations: { 'service.alpha.kubernetes.io/tolerate-unready-endpoints': 'true' } },
      );
      const metrics = clientService('shop/etcd-metrics', { ports: [{ port: 2381 }] });
      metrics.metadata.labels = { 'dnsguard.io/etcd-metrics': 'true' };
      const expectations = [
        [loadBalancer('shop/public', { hostname: 'public.example.com' }), 'external-dns.kubernetes.io/ttl', '60'],
        [
          peer,
          'dnsguard.io/etcd-peer-sans',
          '*.etcd.shop.svc,*.etcd.shop.svc.cluster.local,*.etcd-client.shop.svc.cluster.local',
        ],
        [metrics, 'prometheus.io/port', '2381'],
      ];
      for (const [object, key, value] of expectations) {
        const foretold = JSON.parse((await apply(object, '--dry-run=server', '-o', 'json')).stdout);
        const [checked] = parseObjects(
          (
            await runCli(cluster.admin, ['check', '-', '--cluster', '--installed-policy', '-o', 'yaml'], {
              input: JSON.stringify(object),
            })
          ).stdout,
        );
        await apply(object);
        const stored = await cluster.api.get(object);
        expect(stored.metadata.annotations).toMatchObject({ [key]: value });
        expect(stored.metadata.annotations).toEqual(foretold.metadata.annotations);
        expect(stored).toMatchObject(checked);
      }
      expect((await cluster.api.get(peer)).spec.publishNotReadyAddresses).toBe(true);
    });

    test('a Service that is labelled for metrics later gets its annotations then', async () => {
      const service = await cluster.api.create(clientService('monitoring/later', { ports: [{ port: 2381 }] }));
      const { metadata } = await cluster.api.patch(service, {
        metadata: { labels: { 'dnsguard.io/etcd-metrics': 'true' } },
      });
      expect(metadata.annotations['prometheus.io/scrape']).toBe('true');
    });

    describe.each([
      ['client', []],
      ['server', ['--server-side']],
    ])('kubectl apply, %s-side and twice', (side, flags) => {
      const HOSTS = '*.etcd.kube-system.svc.cluster.local';
      const own = { local: { serverCertSANs: ['own.example.com'] } };

      test.each([
        [
          'a Certificate',
          certificate(`tenant/${side}`, { dnsNames: ['own.example.com'] }),
          '*.etcd.tenant.svc.cluster.local',
        ],
        ['a v1beta1 control plane', controlPlane(`tenant/${side}-1`, own, { version: 'v1beta1' }), HOSTS],
        ['a v1beta2 control plane', controlPlane(`tenant/${side}-2`, own), HOSTS],
        ['kubeadm-config', kubeadmConfigMap('kind: ClusterConfiguration\n'), HOSTS],
      ])('leaves the SANs of %s in place', async (_, object, san) => {
        const applied = async () => {
          const { code, stderr } = await apply(object, ...flags);
          expect(code, stderr).toBe(0);
          const { spec, data, metadata } = await cluster.api.get(object);
          return { spec, data, generation: metadata.generation };
        };
        const first = await applied();
        expect(JSON.stringify(first)).toContain(san);
        expect(await applied()).toEqual(first);
        const { stdout } = await runCli(cluster.admin, ['check', '-', '--cluster', '-o', 'yaml'], {
          input: JSON.stringify(object),
        });
        const [{ spec, data }] = parseObjects(stdout);
        expect({ ...first, spec, data }).toEqual(first);
        await cluster.api.delete(object);
      });
    });

    test('a custom kind that is installed later is judged and watched, without a restart', async () => {
      await cluster.installCrds(['DNSEndpoint']);
      await expect(
        cluster.user.api.create(dnsEndpoint('shop/bad', ['a..example.com', 'A', ['192.0.2.1']])),
      ).rejects.toThrow('[record-invalid]');
      await cluster.user.api.create(dnsEndpoint('shop/www', ['www.example.com', 'A', ['192.0.2.1']]));
      const rival = loadBalancer('tenant/www', { hostname: 'www.example.com' });
      await expect
        .poll(async () => (await apply(rival, '--dry-run=server')).stderr)
        .toContain('published by DNSEndpoint shop/www');
      expect(await dnsguard.server.metric('dnsguard_internal_errors_total')).toBe(0);
    });
  },
);
