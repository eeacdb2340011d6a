// What the server and the audit do about inputs that they can't have: forbidden, or too large.
import { beforeAll, describe, expect, test } from 'vitest';
import { endpoints, networkPolicy, slice } from '../support/objects.js';
import { tryTakeover } from './support/installation.js';
import { installDnsguard, LONGEST_TIMEOUTS, runCli } from './support/index.js';
import { describeCluster } from './support/suite.js';

const ROLE = '/apis/rbac.authorization.k8s.io/v1/clusterroles/dnsguard';

describeCluster('inputs', { cases: true, crds: ['DNSEndpoint'], controllers: false, dns: false }, (cluster) => {
  const packed = (name, count) => ({
    ...slice(`tenant/${name}`, ['198.18.0.1']),
    endpoints: Array(count).fill({ addresses: Array(100).fill('198.18.0.1'), hostname: 'h' }),
  });
  const dryRun = (object) => cluster.user.api.create(object, { dryRun: true, check: false });
  let dnsguard;

  beforeAll(async () => {
    await cluster.api.create(packed('stored', 1000));
    dnsguard = await installDnsguard(cluster, { values: { webhook: LONGEST_TIMEOUTS } });
  });

  test('an object past a limit is refused by name, and one that is already stored is left out, visibly', async () => {
    expect((await dryRun(packed('new', 1000))).message).toContain(
      '[size-limit] endpoints: This object has 100,000 addresses',
    );
    expect(await dnsguard.server.metric('dnsguard_cache_left_out_objects', { kind: 'EndpointSlice' })).toBe(1);
    await expect
      .poll(dnsguard.server.logs)
      .toContainEqual(expect.objectContaining({ object: 'EndpointSlice tenant/stored', size: 100_000 }));
    expect(await dryRun(packed('largest', 125))).toMatchObject({ ok: true });
    expect(await tryTakeover(cluster)).toContain('[ptr-takeover]');
  });

  describe('without the right to list NetworkPolicies and DNSEndpoints', () => {
    const metricsOnly = networkPolicy('kube-system/metrics', { ingress: [{ ports: [{ port: 9153 }] }] });
    const skipped = (rule) => dnsguard.server.metric('dnsguard_rule_skipped', { rule });
    let rules;

    beforeAll(async () => {
      ({ rules } = await cluster.api.get(ROLE));
      const without = (rule) => ({
        ...rule,
        resources: rule.resources.filter((one) => !['networkpolicies', 'dnsendpoints'].includes(one)),
      });
      await cluster.api.patch(ROLE, { rules: rules.map(without).filter(({ resources }) => resources.length > 0) });
      await dnsguard.server.stop();
      dnsguard.server = await dnsguard.startServer({ port: dnsguard.port });
      await dnsguard.waitUntilCalled();
    });

    test('the server is ready, judges addresses, and says which rules it skips', async () => {
      expect(await tryTakeover(cluster)).toContain('[ptr-takeover]');
      expect(await dryRun(endpoints('tenant/own', ['10.244.1.40']))).toMatchObject({ ok: true });
      expect(await dryRun(metricsOnly)).toMatchObject({ ok: true, warnings: [] });
      expect(await Promise.all(['dns-unreachable', 'record-takeover', 'ptr-takeover'].map(skipped))).toEqual([1, 1, 0]);
      await expect
        .poll(() => dnsguard.server.logs().findLast(({ inputs }) => inputs))
        .toMatchObject({ inputs: { NetworkPolicy: 'forbidden', DNSEndpoint: 'forbidden' } });
    });

    test('the audit goes on, and is not complete', async () => {
      const { code, json } = await runCli(dnsguard.serviceAccount, ['audit', '-o', 'json']);
      expect([code, json.summary.complete]).toEqual([1, false]);
      expect(json.skipped).toContainEqual({ id: 'dns-unreachable', missing: ['NetworkPolicy'], reason: 'forbidden' });
      expect(json.skipped).toContainEqual({ id: 'record-takeover', missing: ['DNSEndpoint'], reason: 'forbidden' });
    });

    test('the rules come back with the right', async () => {
      await cluster.api.patch(ROLE, { rules });
      await expect.poll(() => skipped('dns-unreachable')).toBe(0);
      expect((await dryRun(metricsOnly)).message).toContain('[dns-unreachable]');
    });
  });
});
