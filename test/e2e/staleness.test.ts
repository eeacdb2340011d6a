import { afterEach, beforeAll, expect, test } from 'vitest';
import { startApiProxy } from './support/api-proxy.js';
import { endpointsObject, installDnsguard, NAMESPACE, sliceObject } from './support/index.js';
import { describeCluster } from './support/suite.js';

const ALL_SLICES = '/apis/discovery.k8s.io/v1/endpointslices';

describeCluster('the cache', { cases: true, controllers: false, dns: false }, (cluster) => {
  let proxy;
  let server;
  let made = 0;

  const isSlices = ({ path }) => path.endsWith('/endpointslices');
  const isPods = ({ path }) => path === '/api/v1/pods';
  const answer = (response, code, headers = {}) =>
    response.writeHead(code, headers).end(JSON.stringify({ kind: 'Status', code, message: 'injected' }));
  // An unnamed claim is warned beside a name. No fresh read or reservation has a part in that, only the cache.
  const isSeen = async ({ endpoints }) => {
    const probe = endpointsObject('tenant', 'probe', [{ ip: endpoints[0].addresses[0] }]);
    const { ok, message, warnings } = await cluster.api.create(probe, { dryRun: true, check: false });
    return ok ? warnings.some((warning) => warning.includes('[ptr-ambiguous]')) : message;
  };
  // In kube-system, so that it is stored whatever state dnsguard is in.
  const name = () =>
    cluster.api.create(sliceObject('kube-system', `named-${++made}`, [{ ip: `203.0.113.${made}`, hostname: 'a' }]));

  /** One object is deleted and one created between `fault` and `repair`. The cache must end up with both changes. */
  async function recoversFrom(fault, repair = () => {}) {
    const deleted = await name();
    await expect.poll(() => isSeen(deleted)).toBe(true);
    await fault();
    await cluster.api.delete(deleted);
    const created = await name();
    await repair();
    await expect.poll(async () => [await isSeen(deleted), await isSeen(created)]).toEqual([false, true]);
  }

  beforeAll(async () => {
    const dnsguard = await installDnsguard(cluster);
    await dnsguard.server.stop();
    proxy = await startApiProxy(cluster);
    const { kubeconfig } = await cluster.serviceAccount(NAMESPACE, 'dnsguard', proxy.url);
    server = await dnsguard.startServer({ kubeconfig, port: dnsguard.port });
  });

  afterEach(() => {
    proxy.intercept(undefined);
    proxy.release();
  });

  test('is listed in pages', () => {
    expect(proxy.calls.find(({ path }) => path === '/api/v1/pods').query).toEqual({ limit: '500' });
  });

  test('recovers from a reset', () => recoversFrom(proxy.hold, () => [proxy.reset(), proxy.release()]));

  test('recovers from a connection that goes quiet', () => recoversFrom(proxy.abandon));

  test.each([429, 500])('recovers from a run of %i answers, backing off', async (code) => {
    const [main, worker] = [[], []];
    await recoversFrom(
      () => {
        proxy.intercept((call, response) => {
          // An attempt makes one list, and perhaps a watch beside it. Each process backs off by itself.
          if (call.path === ALL_SLICES && !call.watch) (call.byWorker ? worker : main).push(performance.now());
          return isSlices(call) && answer(response, code);
        });
        proxy.reset();
      },
      async () => {
        await expect.poll(() => Math.min(main.length, worker.length)).toBeGreaterThanOrEqual(4);
        proxy.intercept(undefined);
      },
    );
    // A lower bound, which a slow machine can't break.
    for (const times of [main, worker]) expect(times[3] - times[2]).toBeGreaterThan(350);
  });

  test('lists again after 410 Gone, and notices what was deleted meanwhile', async () => {
    let listed = false;
    await recoversFrom(proxy.hold, () => {
      proxy.intercept((call, response) => {
        if (call.byWorker || !isSlices(call)) return false;
        listed ||= call.query.limit === '500';
        return (
          call.watch &&
          !listed &&
          response.end(`${JSON.stringify({ type: 'ERROR', object: { code: 410, message: 'too old' } })}\n`)
        );
      });
      proxy.reset();
      proxy.release();
    });
    expect(listed).toBe(true);
  });

  test('notices a watch that ends on schedule but delivers nothing, and lists again', async () => {
    const pods = () => server.metric('dnsguard_view_objects', { kind: 'Pod' });
    const before = await pods();
    proxy.hold(isPods);
    proxy.intercept((call, response) => {
      if (!isPods(call) || !call.watch) return false;
      response.flushHeaders();
      return setTimeout(() => response.end(), call.query.timeoutSeconds * 1000);
    });
    await cluster.runPod({ namespace: 'shop', name: 'unseen', ip: '10.244.1.77' });
    proxy.reset();
    await expect.poll(pods).toBe(before + 1);
    await expect.poll(server.output).toContain("the API server's cache has stalled");
  });

  test('recovers from a restart of the API server', () =>
    recoversFrom(async () => {
      await cluster.apiServer.stop();
      await cluster.apiServer.start();
    }));

  test('past 30 s makes the server unready, and new claims are refused with the reason', async () => {
    const claim = endpointsObject('tenant', 'own', [{ ip: '10.244.1.40' }]);
    const attempt = () => cluster.api.create(claim, { dryRun: true, check: false });
    // After a slow restart of the API server, another kind could go stale first, and recover.
    await expect.poll(() => server.metric('dnsguard_view_age_seconds')).toBeLessThan(15);
    const first = [403];
    proxy.intercept(
      (call, response) => isSlices(call) && answer(response, (call.byWorker ? undefined : first.pop()) ?? 500),
    );
    proxy.reset();
    await expect.poll(server.isReady).toBe(false);
    expect(await attempt()).toMatchObject({
      status: 503,
      message: expect.stringMatching(/\[stale-view].* s old, past the limit of 30 s/),
    });
    expect(await server.metric('dnsguard_view_age_seconds')).toBeGreaterThan(30);
    expect((await fetch(`${server.opsUrl}/healthz`)).ok).toBe(true);

    proxy.intercept(undefined);
    await expect.poll(server.isReady).toBe(true);
    await expect.poll(async () => (await attempt()).ok).toBe(true);
  });

  test('of pods may take over 30 s to list again, and new addresses are still judged rightly', async () => {
    const attempt = async (ip) => {
      const named = endpointsObject('tenant', 'named', [{ ip, hostname: 'a' }]);
      const { ok, message } = await cluster.api.create(named, { dryRun: true, check: false });
      return ok ? 'allowed' : /\[(.*?)]/.exec(message)[1];
    };
    const changesHands = await cluster.runPod({ namespace: 'tenant', name: 'leaving', ip: '10.244.1.78' });
    await expect.poll(() => attempt('10.244.1.78')).toBe('allowed');

    proxy.hold(isPods);
    proxy.intercept((call, response) => {
      if (isPods(call) && call.watch) return answer(response, 410);
      if (!isPods(call) || call.query.limit !== '500') return false;
      const endless = { metadata: { resourceVersion: '1', continue: 'more' }, items: [] };
      return setTimeout(() => response.end(JSON.stringify(endless)), 500);
    });
    proxy.reset();
    // The cache misses all of these.
    await cluster.api.patchStatus(changesHands, { phase: 'Succeeded' });
    await cluster.runPod({ namespace: 'shop', name: 'arriving', ip: '10.244.1.78' });
    await cluster.runPod({ namespace: 'shop', name: 'off-range', ip: '198.51.100.8' });
    await cluster.runPod({ namespace: 'tenant', name: 'arriving', ip: '10.244.1.79' });

    await expect.poll(() => server.metric('dnsguard_view_age_seconds')).toBeGreaterThan(31);
    expect(await server.isReady()).toBe(true);
    const verdicts = {
      '10.244.1.79': 'allowed',
      '198.51.100.9': 'allowed',
      '10.244.1.78': 'ptr-takeover',
      '198.51.100.8': 'ptr-takeover',
      '10.244.1.200': 'ptr-squatting',
      // A pod's second address can't be looked up.
      '2001:db8::9': 'stale-view',
    };
    for (const [ip, verdict] of Object.entries(verdicts)) expect([ip, await attempt(ip)]).toEqual([ip, verdict]);
  });
});
