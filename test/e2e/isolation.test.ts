// A bug in a rule that fails open, and a namespace's flood, harm neither the address rules nor other namespaces.
import { beforeAll, expect, test } from 'vitest';
import { networkPolicy } from '../support/objects.js';
import { deployment } from '../support/workloads.js';
import {
  endpointsObject,
  WITH_FAULTY_RULES,
  installDnsguard,
  LONGEST_TIMEOUTS,
  serviceObject,
  sliceObject,
  waitFor,
} from './support/index.js';
import { tryTakeover } from './support/installation.js';
import { describeCluster } from './support/suite.js';

const cutsOffDns = networkPolicy('kube-system/metrics', { ingress: [{ ports: [{ port: 9153 }] }] });

describeCluster('isolation', { cases: true }, (cluster) => {
  let dnsguard;
  let server;
  const dryRun = (object) => cluster.api.create(object, { dryRun: true, check: false });
  const restarts = () => server.metric('dnsguard_worker_restarts_total');
  const otherRulesWork = () =>
    waitFor('a denial by the worker', async () => (await dryRun(cutsOffDns)).message.includes('[dns-unreachable]'));

  /** Leaves a name on an address, and hands that to another namespace's pod. Resolves once it is quarantined. */
  async function reuse(name, ip) {
    const pod = await cluster.runPod({ namespace: 'tenant', name, ip });
    const claim = await cluster.user.api.create(endpointsObject('tenant', name, [{ ip, hostname: 'old' }]));
    await cluster.api.delete(pod);
    await cluster.runPod({ namespace: 'shop', name, ip });
    await expect.poll(async () => (await cluster.api.get(claim)).subsets[0].addresses).toBeUndefined();
  }

  async function addressRulesWork() {
    expect(await tryTakeover(cluster)).toContain('[ptr-takeover]');
    expect(await dryRun(sliceObject('tenant', 'own', [{ ip: '10.244.1.40' }]))).toMatchObject({
      ok: true,
      warnings: [],
    });
  }

  beforeAll(async () => {
    dnsguard = await installDnsguard(cluster, { values: { webhook: LONGEST_TIMEOUTS } });
    await dnsguard.server.stop();
    server = await dnsguard.startServer({ port: dnsguard.port, nodeArgs: WITH_FAULTY_RULES });
    await otherRulesWork();
  });

  test('while a rule spins, addresses are judged and quarantined; then the worker is replaced', async () => {
    const spinning = dryRun(deployment('tenant/spins'));
    await addressRulesWork();
    await reuse('while-spinning', '10.244.2.30');
    await addressRulesWork();

    expect(await spinning).toMatchObject({ ok: true, warnings: [expect.stringContaining('[worker-down]')] });
    await expect.poll(restarts).toBe(1);
    await expect
      .poll(server.logs)
      .toContainEqual(expect.objectContaining({ level: 'error', reason: 'it stopped answering' }));
    await otherRulesWork();
    await expect.poll(() => server.metric('dnsguard_worker_up')).toBe(1);
  });

  test('a stored object on which a rule allocates without end is left out, and all else goes on', async () => {
    const before = await restarts();
    await cluster.createNamespace('hoarder');
    const written = await cluster.api.create(deployment('hoarder/hoards'), { check: false });
    expect(written).toMatchObject({ ok: true, warnings: [expect.stringContaining('[worker-down]')] });
    await addressRulesWork();
    await reuse('while-hoarding', '10.244.2.31');

    await expect
      .poll(() => server.logs().findLast(({ leavingOut }) => leavingOut)?.leavingOut)
      .toEqual({ verb: 'judge', kind: 'Deployment', namespace: 'hoarder' });
    await otherRulesWork();
    expect(await dryRun(deployment('hoarder/hoards-too'))).toMatchObject({
      ok: true,
      warnings: [expect.stringContaining('[left-out]')],
    });
    const misspelt = { env: { DB_HOST: 'bd.shop.svc.cluster.local' } };
    await cluster.api.create(deployment('tenant/app', misspelt));
    await expect.poll(() => server.metric('dnsguard_audit_findings', { rule: 'host-unresolvable' })).toBe(1);
    expect(await restarts()).toBe(before + 1);
    expect(await server.metric('dnsguard_worker_left_out')).toBe(1);
  });

  test('a replica that starts with that object stored gets past it too', async () => {
    await server.stop('SIGINT');
    server = await dnsguard.startServer({ port: dnsguard.port, nodeArgs: WITH_FAULTY_RULES });
    await addressRulesWork();
    await expect.poll(() => server.metric('dnsguard_worker_left_out')).toBe(1);
    await expect.poll(() => server.metric('dnsguard_audit_findings', { rule: 'host-unresolvable' })).toBe(1);
    expect(await restarts()).toBe(2);
    await otherRulesWork();
  });

  test('an object that ends the worker as it is listed keeps only its own namespace from being judged', async () => {
    await cluster.createNamespace('saboteur');
    await cluster.api.create(deployment('saboteur/unreadable'));
    const leftOut = () => server.logs().flatMap(({ leavingOut }) => leavingOut ?? []);
    await expect.poll(leftOut).toContainEqual({ verb: 'read', kind: 'Deployment', namespace: 'saboteur' });
    await otherRulesWork();
    await expect.poll(() => server.metric('dnsguard_audit_findings', { rule: 'host-unresolvable' })).toBe(1);
    expect((await dryRun(deployment('saboteur/app'))).warnings).toEqual([expect.stringContaining('[left-out]')]);
  });

  test('an ordinary burst of 20 writes at a time is never refused', async () => {
    const statuses = new Set();
    const send = async (lane) => {
      for (let index = 0; index < 10; index++) {
        const path = `burst-${lane}-${index}`;
        const object = index % 2 ? deployment(`shop/${path}`) : serviceObject('shop', path);
        statuses.add((await dryRun(object)).status);
      }
    };
    await Promise.all(Array.from({ length: 20 }, (_, lane) => send(lane)));
    expect([...statuses]).toEqual([201]);
  });
});
