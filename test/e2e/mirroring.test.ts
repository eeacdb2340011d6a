// Dormant Endpoints that a Service publishes while dnsguard's watches lag.
import { afterEach, beforeAll, expect, test } from 'vitest';
import { startApiProxy } from './support/api-proxy.js';
import { endpointsObject, installDnsguard, NAMESPACE, serviceObject, sliceObject, waitFor } from './support/index.js';
import { describeCluster } from './support/suite.js';

const ALIAS = { type: 'ExternalName', externalName: 'example.com', selector: { app: 'none' } };

/** Once both entries are not ready, the mirroring controller merges the subsets, and no slice may have two unnamed ports. */
const onTwoPorts = (entry) => [
  { notReadyAddresses: [entry], ports: [{ port: 81 }] },
  { addresses: [entry], ports: [{ port: 80 }] },
];

describeCluster('dormant Endpoints', { cases: true, dns: false }, (cluster) => {
  let proxy;
  let server;
  let startServer;
  let last = 100;

  const podAt = (namespace, ip) => cluster.runPod({ namespace, name: `at-${ip.replaceAll('.', '-')}`, ip });
  const hold = (plural) => proxy.hold(({ path }) => path.endsWith(`/${plural}`));
  const dropSelector = (service) => cluster.user.api.patch(service, { spec: { selector: null } }, { check: false });
  const slicesOf = async (name) => {
    const path = '/apis/discovery.k8s.io/v1/namespaces/tenant/endpointslices';
    return (await cluster.api.get(`${path}?labelSelector=kubernetes.io/service-name=${name}`)).items;
  };
  const published = async (name) =>
    (await slicesOf(name)).flatMap(({ endpoints }) =>
      endpoints.flatMap(({ addresses, conditions }) => (conditions.ready ? addresses : [])),
    );

  /** Endpoints that name a pod of the tenant's, which dnsguard has seen go. */
  async function leaveName(subsetsOf = (entry) => [{ addresses: [entry], ports: [{ port: 80 }] }]) {
    const [name, ip] = [`left-${last}`, `10.244.2.${last++}`];
    const pod = await podAt('tenant', ip);
    const subsets = subsetsOf({ ip, hostname: 'old' });
    const object = await cluster.user.api.create({ ...endpointsObject('tenant', name, []), subsets });
    await cluster.api.delete(pod);
    // The audit reports it only once both watches have delivered.
    const events = `/api/v1/namespaces/tenant/events?fieldSelector=involvedObject.uid=${object.metadata.uid}`;
    await expect.poll(async () => (await cluster.api.get(events)).items).not.toEqual([]);
    return { name, ip, object };
  }

  /** The mirrored slice is younger than the pod whose address it lists. */
  async function publishUnseen({ name, ip }) {
    hold('pods');
    await podAt('shop', ip);
    await cluster.user.api.create(serviceObject('tenant', name));
    await expect.poll(() => published(name)).toEqual([ip]);
  }

  beforeAll(async () => {
    const dnsguard = await installDnsguard(cluster);
    await dnsguard.server.stop();
    proxy = await startApiProxy(cluster);
    const { kubeconfig } = await cluster.serviceAccount(NAMESPACE, 'dnsguard', proxy.url);
    startServer = () => dnsguard.startServer({ kubeconfig, port: dnsguard.port });
    server = await startServer();
  });

  afterEach(() => proxy.release());

  test("are not published by an ExternalName onto a pod that the watch hasn't delivered", async () => {
    const { name, ip, object } = await leaveName();
    const alias = await cluster.user.api.create(serviceObject('tenant', name, ALIAS));
    proxy.hold();
    await podAt('shop', ip);
    expect((await dropSelector(alias)).message).toContain('[ptr-squatting] spec.selector');
    // The advice works at once.
    await cluster.user.api.patch(object, { subsets: [] });
    expect((await dropSelector(alias)).ok).toBe(true);
  });

  test("are published onto a pod of their own that the watch hasn't delivered", async () => {
    const { name, ip } = await leaveName();
    const alias = await cluster.user.api.create(serviceObject('tenant', name, ALIAS));
    hold('pods');
    await podAt('tenant', ip);
    expect(await dropSelector(alias)).toMatchObject({ ok: true, warnings: [] });
  });

  test('leave the pod though the quarantined Endpoints can no longer be mirrored', async () => {
    const left = await leaveName(onTwoPorts);
    await publishUnseen(left);
    proxy.release();
    await expect.poll(() => published(left.name)).toEqual([]);
  });

  test('leave the pod though their writer first makes them impossible to mirror', async () => {
    const left = await leaveName();
    await publishUnseen(left);
    const subsets = [80, 81].map((port) => ({ addresses: [{ ip: '198.18.0.1' }], ports: [{ port }] }));
    await cluster.user.api.patch(left.object, { subsets });
    proxy.release();
    await expect.poll(() => published(left.name)).toEqual([]);
  });

  test('leave the pod though their writer first takes the slice from the controller', async () => {
    const left = await leaveName();
    await publishUnseen(left);
    const [slice] = await slicesOf(left.name);
    await cluster.user.api.patch(sliceObject('tenant', slice.metadata.name, []), {
      metadata: { labels: { 'endpointslice.kubernetes.io/managed-by': 'me' } },
    });
    proxy.release();
    await expect.poll(() => published(left.name)).toEqual([]);
  });

  test('leave the pod though they were published while no replica ran', async () => {
    const left = await leaveName(onTwoPorts);
    const { data } = await cluster.api.get(`/api/v1/namespaces/${NAMESPACE}/configmaps/dnsguard-quarantine`);
    // Timestamps have whole seconds.
    const latest = Math.max(Date.parse(data.checkedUntil), Date.parse(left.object.metadata.creationTimestamp));
    await waitFor('the next second', () => Date.now() > latest + 1000);
    await server.stop();
    await publishUnseen(left);
    proxy.release();
    server = await startServer();
    await expect.poll(() => published(left.name)).toEqual([]);
  });
});
