import { randomBytes } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { partOfCatalog, resources, watchedResources, wholeCatalog } from '../../src/engine/catalog.js';
import { buildPolicy } from '../../src/policy/policy.js';
import { kubeletConfigs } from '../../src/resources/core/kubelet-config.js';
import { endpoints } from '../../src/resources/core/endpoints.js';
import { pods } from '../../src/resources/core/pod.js';
import { endpointSlices } from '../../src/resources/discovery/endpoint-slice.js';
import { Inbox } from '../../src/server/worker/inbox.js';
import { isIncomplete, isLeftOut } from '../../src/server/worker/left-out.js';
import { Outbox } from '../../src/server/worker/outbox.js';
import * as objects from '../support/objects.js';

const [main, worker] = [true, false].map(partOfCatalog);
const idsOf = (list) => list.map(({ id }) => id).sort();

test('each rule judges each kind in just one process, and no kind is mutated in both', () => {
  for (const resource of resources) {
    expect(idsOf([...main.rulesOn(resource), ...worker.rulesOn(resource)])).toEqual(
      idsOf(wholeCatalog.rulesOn(resource)),
    );
    const mutates = ({ mutations }) =>
      mutations.some(({ subjects }) => subjects.some(({ kind }) => kind === resource.kind));
    expect(mutates(main) && mutates(worker), resource.id).toBe(false);
  }
  expect(idsOf([...main.mutations, ...worker.mutations])).toEqual(idsOf(wholeCatalog.mutations));
});

test('the main process caches only what bears on addresses, and the domain for its mutations', () => {
  const watched = watchedResources(buildPolicy(), main);
  expect(watched).toContain(kubeletConfigs);
  expect(idsOf(watched.filter((one) => one !== kubeletConfigs))).toEqual([
    'EndpointSlice',
    'Endpoints',
    'Node',
    'Pod',
    'Service',
    'ServiceCIDR',
  ]);
});

test.each([
  [endpoints, objects.endpoints('a/x', ['10.0.0.1', 'fd00::2'])],
  [endpoints, objects.endpoints('a/x', ['10.0.0.1', '010.0.0.2'])],
  [endpoints, objects.endpoints('a/x', ['10.0.0.1=h'], { notReady: ['10.0.0.3'] })],
  [endpointSlices, objects.slice('a/x', ['10.0.0.1', '10.0.0.2'])],
  [endpointSlices, objects.slice('a/x', ['10.0.0.1'], { ready: false })],
  [endpointSlices, objects.slice('a/x', [])],
  [pods, objects.pod('a/x', '10.0.0.1', { labels: { app: 'x' }, spec: { hostname: 'h' } })],
  [
    pods,
    objects.pod('a/x', '10.0.0.1', {
      labels: Object.fromEntries(Array.from({ length: 3000 }, (_, index) => [index, ''])),
    }),
  ],
])('a compact record reads as the whole one does (%#)', (resource, object) => {
  const [whole, compact] = [resource.read(object), resource.compact(resource.read(object))];
  expect(Object.fromEntries(Object.keys(whole).map((key) => [key, compact[key]]))).toEqual(whole);
});

describe('a worker leaves out', () => {
  const task = (text) => {
    const [verb, kind, namespace] = text.split(' ');
    return { verb, kind, namespace };
  };
  const three = ['a', 'b', 'c'].map((namespace) => `judge Ingress ${namespace}`);

  test.each([
    [['judge Ingress a'], 'judge Ingress a', true],
    [['judge Ingress a'], 'judge Ingress b', false],
    [['judge Ingress a'], 'judge Service a', false],
    [['judge Ingress a'], 'read Ingress a', false],
    [['read Ingress a'], 'read Ingress a', true],
    [['read Ingress a'], 'read Service a', false],
    [['read Ingress a'], 'judge Service a', true],
    [three, 'judge Ingress d', true],
    [three, 'judge Ingress kube-system', false],
    [three, 'judge Service d', false],
  ])('after %j, %s: %s', (blamed, next, expected) => {
    expect(isLeftOut(blamed.map(task), task(next), next.endsWith('kube-system'))).toBe(expected);
  });

  test.each([
    ['read Service a', false],
    ['read Service kube-system', true],
    ['read Service ', true],
    ['judge Service kube-system', false],
    ['read Pod kube-system', false],
  ])('after %j, so much that Services are unknown: %s', (blamed, expected) => {
    expect(isIncomplete([task(blamed)], 'Service', (namespace) => namespace === 'kube-system')).toBe(expected);
  });
});

describe('the channel to a busy worker', () => {
  const LARGE = randomBytes(150_000);

  async function channel() {
    const [batches, written] = [[], []];
    const outbox = new Outbox({ send: (batch, done) => [batches.push(batch), written.push(done)] });
    const review = (id, name, body) => outbox.send({ type: 'review', id, job: { flow: { name }, body } });
    review(0, 'flood', LARGE);
    await new Promise(setImmediate);
    const drain = () => {
      for (const done of written) done();
      return batches.map((batch) => batch.map(({ type, id }) => `${type} ${id}`).join());
    };
    return { outbox, review, drain, batches };
  }

  test("takes a small review in its next write, in the middle of another's large one", async () => {
    const { review, drain } = await channel();
    for (const id of [1, 2, 3]) review(id, 'other', Buffer.alloc(100));
    expect(drain()).toEqual(['piece 0', 'piece 0,review 1', 'review 0,review 2,review 3']);
  });

  test('sends no more of a review that is called off', async () => {
    const { outbox, review, drain } = await channel();
    for (const id of [1, 2]) review(id, 'flood', Buffer.alloc(100));
    for (const id of [0, 1]) outbox.send({ type: 'cancel', id });
    expect(drain()).toEqual(['piece 0', 'cancel 0', 'cancel 1', 'review 2']);
  });

  test('reads no more of any body once it is cleared', async () => {
    const { outbox, review, drain } = await channel();
    review(1, 'other', Buffer.alloc(100));
    outbox.clear();
    expect(drain()).toEqual(['piece 0']);
  });

  test('delivers each body whole', async () => {
    const { review, drain, batches } = await channel();
    const others = [64 * 1024, 64 * 1024 + 1, 128 * 1024].map((length) => randomBytes(length));
    others.forEach((body, index) => review(index + 1, `flow-${index}`, body));
    drain();
    const [inbox, bodies] = [new Inbox(), []];
    for (const message of batches.flat()) {
      if (message.type === 'piece') inbox.add(message);
      else bodies[message.id] = inbox.complete(message).body;
    }
    expect([LARGE, ...others].map((body, id) => body.equals(bodies[id]))).toEqual([true, true, true, true]);
  });
});
