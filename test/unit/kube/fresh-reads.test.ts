// A namespace can hold every pod of the cluster, so no one step of a fresh read may go through all of it.
import { describe, expect, test, vi } from 'vitest';
import { withReplaced } from '../../../src/cache/overlay.js';
import { Store } from '../../../src/cache/store.js';
import { APIReader } from '../../../src/kube/api-reader.js';
import { PodLookup } from '../../../src/kube/pod-lookup.js';
import { formatRef } from '../../../src/meta/object.js';
import { podsAt } from '../../../src/model/addresses/holders.js';
import { endpoints as endpointsResource } from '../../../src/resources/core/endpoints.js';
import { pods } from '../../../src/resources/core/pod.js';
import { prepareIndexes } from '../../../src/server/indexes.js';
import { confirm } from '../../../src/webhook/confirm.js';
import { Deadline } from '../../../src/webhook/deadline.js';
import { endpoints, pod } from '../../support/objects.js';

const TENANT = { resource: pods, namespace: 'tenant' };
const many = (count) =>
  Array.from({ length: count }, (_, index) => pod(`tenant/p-${index}`, `10.1.${index >> 8}.${index & 255}`));

function storeOf(objects, version = 1) {
  const store = new Store();
  for (const object of objects) store.put(pods, Object.assign(pods.read(object), { version }));
  return store;
}

/** All of the list has arrived, so reading it never waits for the socket. */
function clientWith(objects) {
  const items = objects.map((one) => ({ ...one, metadata: { ...one.metadata, resourceVersion: '1' } }));
  const bytes = Buffer.from(JSON.stringify({ metadata: { resourceVersion: '1' }, items }));
  function* stream() {
    for (let at = 0; at < bytes.length; at += 16_384) yield bytes.subarray(at, at + 16_384);
  }
  return { stream: async () => stream(), get: async () => ({ items: [] }) };
}

test('a long list takes turns with other work', async () => {
  const put = vi.spyOn(Store.prototype, 'put');
  let isRead = false;
  const reading = new APIReader(clientWith(many(5000))).read([TENANT]).finally(() => (isRead = true));
  const perTurn = [];
  while (!isRead) {
    await new Promise(setImmediate);
    perTurn.push(put.mock.calls.length);
    put.mockClear();
  }
  expect((await reading)[0].store.count(pods)).toBe(5000);
  expect(Math.max(...perTurn)).toBeLessThan(1000);
});

test('judging on a namespace that has been read neither copies nor indexes it', async () => {
  const cache = storeOf([...many(100), pod('tenant/gone', '10.2.0.1'), pod('other/kept', '10.2.0.1')]);
  prepareIndexes(cache, true);
  const fresh = await new APIReader(clientWith([...many(100), pod('tenant/new', '10.2.0.1')]), cache).read([TENANT]);
  const [put, index] = [vi.spyOn(Store.prototype, 'put'), vi.spyOn(pods.indexes, 'address')];
  expect(podsAt('10.2.0.1', withReplaced(cache, fresh)).map(formatRef)).toEqual(['Pod other/kept', 'Pod tenant/new']);
  expect(put).not.toHaveBeenCalled();
  expect(index).not.toHaveBeenCalled();
});

test('a read that reviews share is not changed by what one of them lays over it', () => {
  const whole = { ...TENANT, store: storeOf(many(2)) };
  const gone = { ...TENANT, name: 'p-0', store: new Store() };
  const namesIn = (cache) => [...cache.list(pods, 'tenant')].map(({ name }) => name);
  expect(namesIn(withReplaced(new Store(), [whole, gone]))).toEqual(['p-1']);
  expect(namesIn(withReplaced(new Store(), [whole]))).toEqual(['p-0', 'p-1']);
});

describe('confirming a finding', () => {
  async function isJudgedAgain(cache, store) {
    const judged = { context: { cache }, validation: { findings: [{ action: 'deny', restsOn: [TENANT] }] } };
    const judge = vi.fn(() => judged);
    const steps = confirm(judged, judge, { read: async () => [{ ...TENANT, store }] }, new Deadline());
    expect(steps.next(await steps.next().value).value).toEqual(judged);
    return judge.mock.calls.length > 0;
  }

  test.each([
    ['is as it was', false, storeOf(many(3).reverse())],
    ['has one more pod', true, storeOf(many(4))],
    ['has one fewer', true, storeOf(many(2))],
    ['has one in place of another', true, storeOf(many(4).slice(1))],
    ['has newer versions', true, storeOf(many(3), 2)],
  ])('judges again if the namespace %s: %s', async (_, expected, store) => {
    expect(await isJudgedAgain(storeOf(many(3)), store)).toBe(expected);
  });

  test("doesn't compare all of a huge namespace", async () => {
    let listed = 0;
    function* list() {
      while (listed < 150_000) yield { name: `p-${listed++}`, version: 1 };
    }
    expect(await isJudgedAgain({ list }, new Store())).toBe(true);
    expect(listed).toBeLessThan(25_000);
  });
});

describe('looking up an address during a relist', () => {
  const dualStack = (path) => ({
    ...pod(path, '10.3.0.1'),
    status: { phase: 'Running', podIP: '10.3.0.1', podIPs: [{ ip: '10.3.0.1' }, { ip: 'fd00::1' }] },
  });

  async function isLookedUp(address, cache, own = []) {
    const client = clientWith(own);
    const record = endpointsResource.read(endpoints('writer/x', [address]));
    const change = { kind: 'Endpoints', resource: endpointsResource, operation: 'CREATE', record };
    return (await new PodLookup(client, new APIReader(client)).cacheFor(change, cache)) !== cache;
  }

  test("is no use if it may be a pod's second", async () => {
    expect(await isLookedUp('fd00::2', storeOf([dualStack('tenant/x')]))).toBe(false);
    expect(await isLookedUp('fd00::2', new Store(), [dualStack('writer/x')])).toBe(false);
    expect(await isLookedUp('fd00::2', storeOf([dualStack('writer/gone')]))).toBe(true);
    expect(await isLookedUp('10.3.0.2', storeOf([dualStack('tenant/x')]))).toBe(true);
  });

  test("doesn't go through other namespaces' pods each time", async () => {
    const cache = storeOf(many(3));
    const read = vi.fn(() => []);
    Object.defineProperty(cache.get(pods, 'tenant', 'p-0'), 'otherIPs', { get: read });
    await isLookedUp('10.3.0.2', cache);
    read.mockClear();
    expect(await isLookedUp('10.3.0.2', cache)).toBe(true);
    expect(read).not.toHaveBeenCalled();
  });
});
