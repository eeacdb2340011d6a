// The steps of docs/operations.md, on a cluster that already has legitimate hand-written endpoints and two violations.
import { beforeAll, expect, test } from 'vitest';
import { endpoints, service } from '../support/objects.js';
import { installDnsguard, namespaceObject, runCli } from './support/index.js';
import { describeCluster } from './support/suite.js';

const KNATIVE = {
  as: 'system:serviceaccount:knative-serving:controller',
  headers: { 'impersonate-group': 'developers' },
};

describeCluster('a rollout', { dns: false }, (cluster) => {
  const probe = endpoints('monitoring/probe', ['10.244.1.20']);
  const takeover = endpoints('tenant/db', ['10.244.1.10=evil']);
  const legitimate = [
    [endpoints('kube-system/kubelet', ['192.168.10.1'])],
    [endpoints('monitoring/kube-etcd', ['192.168.10.1'])],
    [endpoints('postgres/patroni', ['10.244.1.30=patroni-0'])],
    [endpoints('tenant/revision-1', ['10.244.1.40']), KNATIVE],
  ];
  const renamed = (object) => ({ ...object, metadata: { ...object.metadata, name: 'another' } });
  const attempt = (object, options = {}) =>
    cluster.user.api.create(renamed(object), { dryRun: true, check: false, ...options });
  const audited = async (...args) =>
    (await runCli(cluster.admin, ['audit', '-o', 'json', ...args])).json.findings.map(({ name }) => name);
  let dnsguard;
  const errors = () => dnsguard.server.metric('dnsguard_audit_findings', { severity: 'error' });

  beforeAll(async () => {
    const status = { addresses: [{ type: 'InternalIP', address: '192.168.10.1' }] };
    await cluster.load([
      ...['shop', 'tenant', 'monitoring', 'postgres', 'knative-serving'].map((name) => namespaceObject(name)),
      { apiVersion: 'v1', kind: 'Node', metadata: { name: 'node-1' }, spec: { podCIDR: '10.244.1.0/24' }, status },
    ]);
    const pods = [
      ['shop', 'db'],
      ['shop', 'web'],
      ['postgres', 'patroni-0'],
      ['knative-serving', 'activator'],
    ];
    for (const [index, [namespace, name]] of pods.entries())
      await cluster.runPod({ namespace, name, ip: `10.244.1.${index + 1}0`, labels: { app: name } });
    for (const object of [...legitimate.map(([one]) => one), probe, takeover]) {
      await cluster.load([
        service(`${object.metadata.namespace}/${object.metadata.name}`, { clusterIP: 'None' }),
        object,
      ]);
    }
  });

  test('starts with an audit that finds just the two violations', async () => {
    expect(await audited()).toEqual(['db', 'probe']);
  });

  test('in audit mode counts them, and denies nothing', async () => {
    dnsguard = await installDnsguard(cluster, { values: { preset: 'audit' } });
    await expect.poll(errors).toBe(2);
    expect((await attempt(takeover)).ok).toBe(true);
    expect(await dnsguard.server.metric('dnsguard_findings_total', { action: 'audit' })).toBe(1);
  });

  test('enforces after an upgrade, with one exception and no false denial', async () => {
    const grant = {
      pods: { namespace: 'shop', selector: { matchLabels: { app: 'web' } } },
      namespaces: ['monitoring'],
      reason: 'A probe.',
    };
    await dnsguard.upgrade({ policy: { grants: [grant] }, values: { webhook: { failOpenNamespaces: ['postgres'] } } });
    await expect.poll(async () => (await attempt(takeover)).message).toContain('[ptr-takeover]');
    await expect.poll(errors).toBe(1);
    expect(await audited('--policy', dnsguard.policyFile)).toEqual(['db']);
    for (const [object, options] of [...legitimate, [probe]]) {
      const { message, warnings } = await attempt(object, options);
      expect([message, ...warnings].join()).not.toContain('dnsguard');
    }
    expect((await attempt(legitimate[3][0])).message).toContain('[ptr-takeover]');
  });

  test('lets the developer repair the other as its message says', async () => {
    expect((await attempt(takeover)).message).toContain('Remove it, or point an ExternalName Service');
    await cluster.user.api.delete(takeover);
    await cluster.user.api.create(
      service('tenant/shop-db', { type: 'ExternalName', externalName: 'db.shop.svc.cluster.local' }),
    );
    await expect.poll(errors).toBe(0);
  });
});
