import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { startApiProxy } from './support/api-proxy.js';
import { endpointsObject, freePort, installDnsguard, LONGEST_TIMEOUTS, NAMESPACE, waitFor } from './support/index.js';
import { tryTakeover } from './support/installation.js';
import { namedSlice, outsideAddress, runRaces, splitBetweenReplicas, viaSecondReplica } from './support/races.js';
import { describeCluster } from './support/suite.js';

const LEASES = `/apis/coordination.k8s.io/v1/namespaces/${NAMESPACE}/leases`;
const RESERVATIONS = 'dnsguard.io/reservations';
const namespaces = ['shop', 'tenant'];
const oneWinnerEach = (count) => ({ one: count, both: 0, neither: 0, otherRefusals: [] });

describeCluster('two replicas', { cases: true, controllers: false, dns: false }, (cluster) => {
  const attempt = (object, options = {}) => cluster.user.api.create(object, { check: false, ...options });
  const reserved = async () => JSON.stringify((await cluster.api.get(LEASES)).items);
  let dnsguard;
  let proxy;

  beforeAll(async () => {
    dnsguard = await installDnsguard(cluster, { values: { webhook: LONGEST_TIMEOUTS } });
    proxy = await startApiProxy(cluster);
    const { kubeconfig } = await cluster.serviceAccount(NAMESPACE, 'dnsguard', proxy.url);
    await splitBetweenReplicas(cluster, await dnsguard.startServer({ kubeconfig }));
  });

  describe('a reservation', () => {
    test('is not taken by a dry run', async () => {
      expect((await attempt(namedSlice('shop', 'dry', ['203.0.113.1']), { dryRun: true })).ok).toBe(true);
      expect(await reserved()).not.toContain('203.0.113.1');
      expect((await attempt(namedSlice('tenant', 'dry', ['203.0.113.1']))).ok).toBe(true);
    });

    test('of a failed write lets its namespace retry at once, others after 90 s, and then leaves no Lease', async () => {
      const failing = namedSlice('shop', 'taken', ['203.0.113.2', '203.0.113.3']);
      await cluster.api.create(namedSlice('shop', 'taken', []));
      expect((await attempt(failing)).status).toBe(409);
      const rival = viaSecondReplica(namedSlice('tenant', 'rival', ['203.0.113.2']));
      // The namespace is named once the server has learnt that the writer may read it.
      await expect.poll(async () => (await attempt(rival, { dryRun: true })).message).toContain('namespace shop');
      for (const dryRun of [true, false]) {
        expect((await attempt(rival, { dryRun })).message).toMatch(
          /\[ptr-takeover].*just been named by namespace shop.*try again in \d+ s/,
        );
      }
      expect((await attempt(namedSlice('shop', 'retry', ['203.0.113.3']))).ok).toBe(true);

      await ageLeases(90);
      expect((await attempt(rival)).ok).toBe(true);
      await ageLeases(90);
      await dnsguard.startServer().then(async (server) => {
        await expect.poll(reserved).toBe('[]');
        await server.stop();
      });
    });

    /** Rewrites the stored times, so that the test need not wait for them to pass. */
    async function ageLeases(seconds) {
      for (const { metadata, spec } of (await cluster.api.get(LEASES)).items) {
        const stored = JSON.parse(metadata.annotations[RESERVATIONS]);
        for (const held of Object.values(stored.held)) for (const address in held) held[address] -= seconds;
        const renewTime = new Date(Date.parse(spec.renewTime) - seconds * 1000).toISOString().replace('Z', '000Z');
        const change = { metadata: { annotations: { [RESERVATIONS]: JSON.stringify(stored) } }, spec: { renewTime } };
        await cluster.api.patch(`${LEASES}/${metadata.name}`, change, { check: false });
      }
    }

    test("for 1,000 addresses is made inside the webhook's timeout, in at most 16 writes", async () => {
      const addresses = Array.from({ length: 1000 }, (_, index) => outsideAddress(10_000 + index));
      proxy.calls.length = 0;
      expect((await attempt(viaSecondReplica(namedSlice('shop', 'large', addresses)))).message).toBe('');
      expect(
        proxy.calls.filter(({ method, path }) => ['POST', 'PUT'].includes(method) && path.startsWith(LEASES)).length,
      ).toBeLessThanOrEqual(16);
    });
  });

  describe('in a race for a free address, exactly one namespace wins', () => {
    test('200 times', async () => {
      expect(await runRaces(cluster.user.api, { namespaces, count: 200 })).toEqual(oneWinnerEach(200));
    });

    test('when both list several, in opposite orders', async () => {
      expect(await runRaces(cluster.user.api, { namespaces, count: 10, width: 6, firstAddress: 1000 })).toEqual(
        oneWinnerEach(10),
      );
    });

    test("with one replica's watch held back, even if its write comes later", async () => {
      proxy.hold();
      onTestFinished(proxy.release);
      expect(await runRaces(cluster.user.api, { namespaces, count: 40, firstAddress: 2000 })).toEqual(
        oneWinnerEach(40),
      );
      expect((await attempt(namedSlice('shop', 'first', ['203.0.113.4']))).ok).toBe(true);
      expect((await attempt(viaSecondReplica(namedSlice('tenant', 'late', ['203.0.113.4'])))).message).toContain(
        'just been named',
      );
    });
  });

  test("a replica whose watch is held back still accepts a pod's second address", async () => {
    proxy.hold();
    onTestFinished(proxy.release);
    await cluster.runPod({ namespace: 'tenant', name: 'new', ip: ['10.244.2.9', 'fd00:244:2::9'] });
    expect((await attempt(viaSecondReplica(namedSlice('tenant', 'new', ['fd00:244:2::9'])))).message).toBe('');
  });

  test('500 takeovers at once are all denied by the rule, on shared reads', async () => {
    proxy.calls.length = 0;
    const claim = (index) =>
      viaSecondReplica(endpointsObject('tenant', `burst-${index}`, [{ ip: '10.244.1.10', hostname: 'evil' }]));
    const responses = await Promise.all(
      Array.from({ length: 500 }, (_, index) => cluster.api.create(claim(index), { check: false })),
    );
    expect(responses.filter(({ message }) => !message.includes('[ptr-takeover]'))).toEqual([]);
    const reads = proxy.calls.filter(({ path }) => /namespaces\/.*\/pods$/.test(path));
    expect(reads).toContainEqual(
      expect.objectContaining({
        path: '/api/v1/namespaces/shop/pods',
        query: expect.objectContaining({ fieldSelector: 'metadata.name=db-0' }),
      }),
    );
    expect(reads.length).toBeLessThan(250);
  });

  test('a rolling restart under load fails no call', async () => {
    // Stands in for the Service: it sends new connections to the replicas that last passed their readiness probe.
    let ready = [];
    let turn = 0;
    const balancer = createServer((client) => {
      const upstream = connect(ready[turn++ % ready.length].port, '127.0.0.1');
      for (const [from, to] of [
        [client, upstream],
        [upstream, client],
      ])
        from.on('error', () => to.destroy()).pipe(to);
    });
    const webhookPort = await freePort();
    await once(balancer.listen(webhookPort, '127.0.0.1'), 'listening');
    onTestFinished(() => void balancer.close());
    await dnsguard.uninstall();
    const port = await freePort();
    ready = [{ port }];
    dnsguard = await installDnsguard(cluster, { port, webhookPort });
    ready = [dnsguard.server, await dnsguard.startServer()];

    const outcomes = new Set();
    let rolling = true;
    const load = Array.from({ length: 4 }, async () => {
      while (rolling) outcomes.add((await tryTakeover(cluster)).replace(/.*(\[ptr-takeover]).*/s, '$1'));
    });
    for (const old of [...ready]) {
      const added = await dnsguard.startServer();
      ready.push(added);
      old.signal('SIGTERM');
      await waitFor('the old replica to turn unready', async () => !(await old.isReady()));
      ready = ready.filter((server) => server !== old);
      expect(await old.exited).toEqual({ code: 0, signal: null });
    }
    await waitFor('the new replicas to be called', () =>
      ready[1].metric('dnsguard_reviews_total').then((count) => count || ready[0].metric('dnsguard_reviews_total')),
    );
    rolling = false;
    await Promise.all(load);
    expect([...outcomes]).toEqual(['[ptr-takeover]']);
  });
});
