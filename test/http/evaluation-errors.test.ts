// Faults that a real cluster can't be made to produce on cue.
import { afterEach, describe, expect, test, vi } from 'vitest';
import { Store } from '../../src/cache/store.js';
import { resources } from '../../src/engine/catalog.js';
import { etcdCertificate } from '../../src/mutations/etcd-certificate.js';
import { pods } from '../../src/resources/core/pod.js';
import { ptrSquatting } from '../../src/rules/ptr/ptr-squatting.js';
import { patchOf } from '../e2e/support/reviews.js';
import { caseCluster, world } from '../support/engine.js';
import { certificate, clientService, endpoints, networkPolicy, peerService, pod, service } from '../support/objects.js';
import { webhook } from './support.js';

const own = endpoints('tenant/x', ['10.244.1.40']);
const outside = endpoints('tenant/x', ['203.0.113.9=host']);
const refused = (cause) => ({ allowed: false, status: { code: 503, message: expect.stringContaining(`[${cause}]`) } });
const warned = (cause) => ({
  allowed: true,
  warnings: expect.arrayContaining([expect.stringContaining(`[${cause}]`)]),
});
const fail = () => {
  throw new Error('on purpose');
};

/** Reads as the API server would, if it held these objects. */
const readerOf =
  ({ cache }) =>
  async (selections) =>
    selections.map((selection) => {
      const { resource, namespace, name } = selection;
      const store = new Store();
      for (const record of cache.list(resource, namespace))
        if (record.name === (name ?? record.name)) store.put(resource, record);
      return { ...selection, store };
    });

afterEach(() => vi.restoreAllMocks());

describe('a bug', () => {
  test('in an address rule is logged and counted, and never passes as clean', async () => {
    vi.spyOn(ptrSquatting, 'check').mockImplementation(fail);
    const { review, logs, metrics } = await webhook();
    expect(await review('/validate', own)).toMatchObject(refused('internal-error'));
    expect(await review('/validate/fail-open', own)).toMatchObject(warned('internal-error'));
    expect(logs[0]).toMatchObject({ msg: 'review failed', err: { message: 'on purpose' } });
    expect(await metrics()).toContain('dnsguard_internal_errors_total{source="engine"} 2');
  });

  test('in a SAN mutation refuses only an update', async () => {
    vi.spyOn(etcdCertificate, 'edits').mockImplementation(fail);
    const { review } = await webhook();
    const object = certificate('tenant/x');
    expect(await review('/mutate', object, { oldObject: object })).toMatchObject(refused('internal-error'));
    expect(await review('/mutate', object)).toMatchObject(warned('internal-error'));
  });
});

describe('a stale cache', () => {
  const { cache } = world();
  for (const resource of resources) cache.unknown.set(resource, 'stale');
  const state = { cache: () => cache, staleness: () => 'the cache is old' };

  test('refuses new claims, and nothing else', async () => {
    const { review } = await webhook({ state });
    expect(await review('/validate', own)).toMatchObject(refused('stale-view'));
    expect(await review('/validate', own, { oldObject: own })).toMatchObject(warned('stale-view'));
    expect(await review('/validate/fail-open', own)).toMatchObject(warned('stale-view'));
    for (const namespace of ['kube-system', 'dnsguard-system']) {
      expect(await review('/validate', endpoints(`${namespace}/x`, ['10.244.1.40']))).toMatchObject(
        warned('stale-view'),
      );
    }
    expect(await review('/validate', service('tenant/x'))).toEqual({ uid: expect.any(String), allowed: true });
  });

  test('denies nothing in audit mode', async () => {
    expect(await (await webhook({ state, policy: { mode: 'audit' } })).review('/validate', own)).toMatchObject({
      allowed: true,
    });
  });

  test('still applies the rules that read nothing', async () => {
    const { review } = await webhook({ state });
    const { status } = await review('/validate/fail-open', {
      apiVersion: 'v1',
      kind: 'Namespace',
      metadata: { name: 'com' },
    });
    expect(status.message).toContain('[name-shadowing]');
  });
});

describe('a fresh read', () => {
  const justAssigned = endpoints('tenant/x', ['10.244.2.77']);
  const metricsOnly = networkPolicy('kube-system/metrics', { ingress: [{ ports: [{ port: 9153 }] }] });

  test.each([
    ['Pod', justAssigned, pod('tenant/new', '10.244.2.77')],
    ['NetworkPolicy', metricsOnly, networkPolicy('kube-system/allow', { ingress: [{}] })],
  ])('finds the %s that the watch has yet to deliver', async (kind, object, unseen) => {
    const read = vi.fn(readerOf(world().put(unseen)));
    const { review } = await webhook({ state: { reader: { read } } });
    expect(await review('/validate', object)).toEqual({ uid: expect.any(String), allowed: true });
    expect(read).toHaveBeenCalledOnce();
    const reads = read.mock.calls.flat(2).map(({ resource, namespace }) => `${resource.id} ${namespace}`);
    expect(reads).toContain(`${kind} ${object.metadata.namespace}`);
  });

  test("of a foreign pod is of that one pod, and of the writer's namespace only once it has gone", async () => {
    const takeover = endpoints('tenant/x', ['10.244.1.20']);
    const readsOn = async (truth) => {
      const read = vi.fn(readerOf(truth));
      const { allowed } = await (await webhook({ state: { reader: { read } } })).review('/validate', takeover);
      return [allowed, ...read.mock.calls.flat(2).map(({ namespace, name }) => `${namespace}/${name ?? '*'}`)];
    };
    expect(await readsOn(world())).toEqual([false, 'shop/web-a']);
    expect(await readsOn(world([pod('tenant/new', '10.244.1.20')]))).toEqual([true, 'shop/web-a', 'tenant/*']);
  });

  test('counts even if the watch delivers the same pod while it is under way', async () => {
    const arriving = pods.read(pod('tenant/new', '10.244.2.77'));
    const read = (selections) => {
      server.cache.put(pods, arriving);
      for (const record of server.cache.list(pods)) record.version ||= 7;
      return readerOf(server)(selections);
    };
    const server = await webhook({
      objects: caseCluster().filter(({ kind }) => kind !== 'Pod'),
      state: { reader: { read } },
    });
    expect(await server.review('/validate', justAssigned)).toEqual({ uid: expect.any(String), allowed: true });
  });

  test('finds the Services that were applied a moment before their Certificate', async () => {
    const read = readerOf(world([peerService('tenant/etcd'), clientService('tenant/api')]));
    const { review } = await webhook({ state: { reader: { read } } });
    expect(patchOf(await review('/mutate', certificate('tenant/x')))[0].value).toContain(
      '*.api.tenant.svc.cluster.local',
    );
  });

  test('that fails still lets a mutation add what it can', async () => {
    const { review } = await webhook({ state: { reader: { read: async () => fail() } } });
    expect(await review('/mutate', certificate('tenant/x'))).toMatchObject({
      ...warned('fresh-read'),
      patchType: 'JSONPatch',
    });
  });

  test('that fails leaves the denial only on the fail-closed path', async () => {
    const { review } = await webhook({ state: { reader: { read: async () => fail() } } });
    expect(await review('/validate', justAssigned)).toMatchObject({ allowed: false });
    expect(await review('/validate/fail-open', justAssigned)).toMatchObject(warned('ptr-squatting'));
  });
});

test('a reservation that cannot be made refuses the write, unless it fails open', async () => {
  const { review } = await webhook({ state: { reservations: { reserve: async () => fail() } } });
  expect(await review('/validate', outside)).toMatchObject(refused('reservation'));
  expect(await review('/validate/fail-open', outside)).toMatchObject(warned('reservation'));
  expect(await review('/validate', own)).toMatchObject({ allowed: true });
});

test("the loser of a race is denied, though the winner's object and other reviews arrive while it waits", async () => {
  const reserve = async () => {
    server.put(endpoints('shop/winner', ['203.0.113.9=host']));
    await server.review('/validate', own);
    return [{ address: '203.0.113.9', namespace: 'shop', secondsLeft: 90 }];
  };
  const server = await webhook({ state: { reservations: { reserve } } });
  expect((await server.review('/validate', outside)).status.message).toContain('has just been named by namespace shop');
});
