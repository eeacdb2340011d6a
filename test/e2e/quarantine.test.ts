// Quarantine as a default install has it, and the admission policy that narrows its right to patch.
import { beforeAll, describe, expect, test } from 'vitest';
import {
  endpointsObject,
  installDnsguard,
  LONGEST_TIMEOUTS,
  NAMESPACE,
  sliceObject,
  waitFor,
} from './support/index.js';
import { describeCluster } from './support/suite.js';

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const outside = (index) => `198.18.${index >> 8}.${index & 255}`;

describeCluster('quarantine by default', { cases: true, dns: false }, (cluster) => {
  let dnsguard;
  let server;
  let last = 100;
  const nextAddress = () => `10.244.2.${last++}`;
  const podAt = (namespace, ip) => cluster.runPod({ namespace, name: `at-${ip.replaceAll('.', '-')}`, ip });
  const readyIn = async (object) => {
    const { subsets, endpoints } = await cluster.api.get(object);
    return subsets
      ? subsets.flatMap(({ addresses = [] }) => addresses.map(({ ip }) => ip))
      : endpoints.flatMap(({ addresses, conditions }) => (conditions?.ready === false ? [] : addresses));
  };
  const isReported = async ({ metadata }) => {
    const path = `/api/v1/namespaces/${metadata.namespace}/events?fieldSelector=involvedObject.uid=${metadata.uid}`;
    return (await cluster.api.get(path)).items.some(({ reason }) => reason === 'PtrTakeover');
  };
  const passOn = async (pod) => (await cluster.api.delete(pod), podAt('shop', pod.status.podIP));

  /** A name on a pod of the tenant's own. */
  async function claim(make = (name, entry) => endpointsObject('tenant', name, [entry])) {
    const ip = nextAddress();
    const pod = await podAt('tenant', ip);
    return { ip, pod, object: await cluster.user.api.create(make(`claim-${last}`, { ip, hostname: 'old' })) };
  }

  /** Quarantine has had its chance at whatever was due before this. */
  async function aReuseIsQuarantined() {
    const { ip, pod, object } = await claim();
    await passOn(pod);
    await expect.poll(() => readyIn(object)).not.toContain(ip);
  }

  async function restart(meanwhile) {
    await server.stop();
    await meanwhile();
    server = await dnsguard.startServer({ port: dnsguard.port });
  }

  const stale = '/api/v1/namespaces/tenant/endpoints/stale';

  beforeAll(async () => {
    dnsguard = await installDnsguard(cluster, {
      policy: {
        exemptions: [{ namespaces: ['shop-broker'], groups: ['system:masters'], reason: 'It copies slices.' }],
      },
      values: { webhook: { ...LONGEST_TIMEOUTS, failOpenNamespaces: ['postgres'] } },
    });
    server = dnsguard.server;
    for (const name of ['shop-broker', 'postgres']) await cluster.createNamespace(name);
  });

  describe('acts', () => {
    test('on a name that was left on a reused address, and says why without naming the new owner', async () => {
      const { ip, pod, object } = await claim();
      await passOn(pod);
      await expect.poll(() => readyIn(object)).toEqual([]);
      const { annotations } = (await cluster.api.get(object)).metadata;
      expect(annotations['dnsguard.io/quarantined']).toContain(`${ip} belongs to another namespace's Pod`);
      await expect.poll(() => isReported(object)).toBe(true);
      expect(JSON.stringify(await cluster.api.get('/api/v1/namespaces/tenant/events'))).not.toContain('shop');
    });

    test('on a slice whose endpoints are shuffled without a pause', async () => {
      const others = times(30, (index) => ({ ip: outside(index) }));
      const { ip, pod, object } = await claim((name, entry) => sliceObject('tenant', name, [entry, ...others]));
      let isDone = false;
      const shuffle = async () => {
        const rotate = [{ op: 'move', from: '/endpoints/0', path: '/endpoints/30' }];
        while (!isDone) await cluster.user.api.patch(object, rotate, { check: false });
      };
      const shuffling = Promise.all([shuffle(), shuffle()]);
      await passOn(pod);
      await expect
        .poll(() => readyIn(object))
        .not.toContain(ip)
        .finally(() => (isDone = true));
      await shuffling;
      expect(await readyIn(object)).toHaveLength(30);
    });

    test('on a reuse while no replica ran, though the object was rewritten since', async () => {
      const { ip, pod, object } = await claim();
      const { data } = await cluster.api.get(`/api/v1/namespaces/${NAMESPACE}/configmaps/dnsguard-quarantine`);
      // Timestamps have whole seconds.
      const latest = Math.max(Date.parse(data.checkedUntil), Date.parse(object.metadata.creationTimestamp));
      await waitFor('the next second', () => Date.now() > latest + 1000);
      await restart(async () => {
        await passOn(pod);
        await cluster.user.api.patch(object, { metadata: { managedFields: [{}], annotations: { touched: 'yes' } } });
      });
      await expect.poll(() => readyIn(object)).not.toContain(ip);
    });
  });

  describe('only reports', () => {
    test('what was so at the install, through a restart, a rewrite, and its pod being replaced', async () => {
      await cluster.user.api.patch(stale, { metadata: { annotations: { touched: 'yes' } } });
      await aReuseIsQuarantined();
      const owner = await cluster.api.get('/api/v1/namespaces/shop/pods/web-a');
      await passOn(owner);
      await aReuseIsQuarantined();
      expect(await readyIn(stale)).toEqual([owner.status.podIP]);
      expect(await isReported(await cluster.api.get(stale))).toBe(true);
    });

    test("an exempt writer's entries for pods that were there first, also after a restart", async () => {
      const copy = await cluster.api.create(sliceObject('shop-broker', 'copy', [{ ip: outside(0) }]));
      const ip = nextAddress();
      await podAt('shop', ip);
      await cluster.api.patch(copy, { endpoints: [{ addresses: [ip] }] });
      await expect.poll(() => isReported(copy)).toBe(true);
      await restart(() => {});
      await aReuseIsQuarantined();
      expect(await readyIn(copy)).toEqual([ip]);
    });

    test('what a namespace that fails open listed while no replica ran', async () => {
      const leader = await cluster.api.create(endpointsObject('postgres', 'leader', [{ ip: outside(0) }]));
      const ip = nextAddress();
      await restart(async () => {
        await podAt('shop', ip);
        await cluster.api.patch(leader, { subsets: [{ addresses: [{ ip }] }] });
      });
      await aReuseIsQuarantined();
      expect(await readyIn(leader)).toEqual([ip]);
    });

    test("a Node's address that monitoring listed before the Node's one pod showed it", async () => {
      const ip = '192.168.200.1';
      const node = await cluster.api.create({ apiVersion: 'v1', kind: 'Node', metadata: { name: 'serverless' } });
      await cluster.api.patchStatus(node, { addresses: [{ type: 'InternalIP', address: ip }] });
      const kubelets = await cluster.user.api.create(endpointsObject('tenant', 'kubelets', [{ ip }]));
      await podAt('shop', ip);
      await expect.poll(() => isReported(kubelets)).toBe(true);
      await aReuseIsQuarantined();
      expect(await readyIn(kubelets)).toEqual([ip]);
    });
  });

  const asEndpoints = (name, subsets) => ({ ...endpointsObject('tenant', name, []), subsets });
  const asSlice = (name, groups) => ({
    ...sliceObject('tenant', name, []),
    endpoints: groups.map((addresses) => ({ addresses })),
  });
  const entries = (count, from = 0) => times(count, (index) => ({ ip: outside(from + index) }));
  const ips = (count, from) => entries(count, from).map(({ ip }) => ip);

  // Each has the 12,500 addresses that dnsguard reads, in the shape that costs the policy most. The last is what stays ready.
  describe.each([
    [
      'Endpoints with one subset',
      (name, { ip }) =>
        asEndpoints(name, [
          { addresses: [...entries(12_484), ...times(16, (index) => ({ ip, hostname: `h${index}` }))] },
        ]),
      12_484,
    ],
    [
      'Endpoints with a subset for each address',
      (name, { ip }) =>
        asEndpoints(
          name,
          times(12_500, () => ({ addresses: [{ ip }] })),
        ),
      0,
    ],
    [
      'a slice with full endpoints',
      (name, { ip }) =>
        asSlice(
          name,
          times(125, (index) => (index < 109 ? ips(100, index * 100) : [...ips(99, index * 100), ip])),
        ),
      12_484,
    ],
    [
      'a slice with the most endpoints',
      (name, { ip }) =>
        asSlice(
          name,
          times(1000, (index) => [...ips(11, index * 11), ip]),
        ),
      0,
    ],
  ])('the largest %s', (_, make, staying) => {
    test('is quarantined, and dnsguard can change no address in it', async () => {
      const { pod, object } = await claim(make);
      const path = object.subsets
        ? `/subsets/${object.subsets.length - 1}/addresses/${object.subsets.at(-1).addresses.length - 1}/ip`
        : `/endpoints/${object.endpoints.length - 1}/addresses/0`;
      const redirect = [{ op: 'replace', path, value: '203.0.113.66' }];
      expect((await dnsguard.serviceAccount.api.patch(object, redirect, { check: false })).message).toContain(
        'dnsguard may only turn addresses not-ready',
      );
      await passOn(pod);
      await expect.poll(async () => (await readyIn(object)).length, { interval: 1000 }).toBe(staying);
      await cluster.api.delete(object);
    });
  });

  describe("dnsguard's account", () => {
    const objects = {};
    const replace = (path, value) => [{ op: 'add', path, value }];
    const move = (from, path) => [{ op: 'move', from, path }];
    const ports = [{ name: 'http', port: 80 }];

    beforeAll(async () => {
      const subset = { addresses: entries(2), notReadyAddresses: entries(1, 2), ports };
      objects.Endpoints = await cluster.api.create(asEndpoints('target', [subset]));
      const slice = asSlice('target', [ips(2), ips(1, 2)]);
      slice.endpoints[1].conditions = { ready: false };
      objects.EndpointSlice = await cluster.api.create({ ...slice, ports });
    });

    test.each([
      ...['Endpoints', 'EndpointSlice'].flatMap((kind) => [
        [kind, 'label', replace('/metadata/labels', { 'kubernetes.io/service-name': 'other' })],
        [kind, 'annotation', replace('/metadata/annotations', { leader: 'me' })],
        [kind, 'finalizer', replace('/metadata/finalizers', ['example.com/stay'])],
      ]),
      ['Endpoints', 'port', replace('/subsets/0/ports/0/port', 81)],
      ['Endpoints', 'hostname', replace('/subsets/0/addresses/0/hostname', 'evil')],
      ['Endpoints', 'new address', replace('/subsets/0/addresses/-', { ip: '203.0.113.66' })],
      ['Endpoints', 'new address that is not ready', replace('/subsets/0/notReadyAddresses/0', { ip: '203.0.113.66' })],
      ['Endpoints', 'removed address', [{ op: 'remove', path: '/subsets/0/addresses/0' }]],
      ['Endpoints', 'new subset', replace('/subsets/-', { addresses: entries(1) })],
      ['Endpoints', 'address turned ready', move('/subsets/0/notReadyAddresses/0', '/subsets/0/addresses/-')],
      ['EndpointSlice', 'port', replace('/ports/0/port', 81)],
      ['EndpointSlice', 'hostname', replace('/endpoints/0/hostname', 'evil')],
      ['EndpointSlice', 'new endpoint', replace('/endpoints/-', { addresses: ['203.0.113.66'] })],
      ['EndpointSlice', 'removed address', [{ op: 'remove', path: '/endpoints/0/addresses/0' }]],
      ['EndpointSlice', 'address turned ready', replace('/endpoints/1/conditions/ready', true)],
    ])('is refused in %s: %s', async (kind, _, patch) => {
      const { message } = await dnsguard.serviceAccount.api.patch(objects[kind], patch, { check: false });
      expect(message).toContain('ValidatingAdmissionPolicy');
      await cluster.api.patch(objects[kind], patch, { dryRun: true });
    });
  });
});
