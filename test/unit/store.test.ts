import fc from 'fast-check';
import { expect, test } from 'vitest';
import { withReplaced } from '../../src/cache/overlay.js';
import { Store } from '../../src/cache/store.js';
import { resourcesOf } from '../../src/engine/catalog.js';
import { formatRef } from '../../src/meta/object.js';
import { selects } from '../../src/meta/selectors.js';
import { ADDRESS_INPUTS } from '../../src/model/addresses/holders.js';
import { buildPolicy } from '../../src/policy/policy.js';
import { pods } from '../../src/resources/core/pod.js';
import { services } from '../../src/resources/core/service.js';
import { world } from '../support/engine.js';
import { endpoints, pod, service, slice } from '../support/objects.js';

const ADDRESSES = ['10.0.0.1', '10.0.0.2', '10.0.1.1', 'fd00::1'];
const address = fc.constantFrom(...ADDRESSES);
const path = fc.constantFrom('a/x', 'a/y', 'b/x');
const entries = fc.array(address, { maxLength: 3 });
const anyObject = fc.oneof(
  fc.tuple(path, address, fc.constantFrom('Running', 'Failed')).map(([at, ip, phase]) => pod(at, ip, { phase })),
  fc.tuple(path, entries, entries).map(([at, ready, notReady]) => endpoints(at, ready, { notReady })),
  fc.tuple(path, entries).map(([at, listed]) => slice(at, listed)),
  fc.tuple(path, address, entries).map(([at, clusterIP, externalIPs]) => service(at, { clusterIP, externalIPs })),
  fc.tuple(fc.constantFrom('n1', 'n2'), address, address).map(([name, own, range]) => ({
    apiVersion: 'v1',
    kind: 'Node',
    metadata: { name },
    spec: { podCIDR: `${range}/24` },
    status: { addresses: [{ address: own }] },
  })),
);

const policy = buildPolicy();
const resourceOf = (object) => resourcesOf(object, policy)[0];
const read = (object) => resourceOf(object).read(object);
const contents = (store) =>
  ADDRESS_INPUTS.map((resource) => ({
    count: store.count(resource),
    sizes: ['a', 'b'].map((namespace) => store.sizeOf(resource, namespace)),
    records: store.derive(resource, sortedRefs),
    indexes: Object.keys(resource.indexes).flatMap((index) =>
      ADDRESSES.map((ip) => [
        store.byIndex(resource, index, ip).map(formatRef),
        ['a', 'b'].map((namespace) => store.oldestOutside(resource, index, ip, namespace)?.name),
      ]),
    ),
  }));
const sortedRefs = (records) => [...records].map(formatRef).sort();

test('after any puts and removals, the indexes equal a rebuild from scratch', () => {
  fc.assert(
    fc.property(fc.array(fc.tuple(anyObject, fc.nat(3)), { maxLength: 40, size: 'max' }), (steps) => {
      const store = new Store();
      const surviving = new Map();
      for (const [object, roll] of steps) {
        const record = read(object);
        // Reading fills what the store remembers between changes.
        contents(store);
        if (roll === 0) {
          store.remove(resourceOf(object), record.namespace, record.name);
          surviving.delete(formatRef(record));
        } else {
          store.put(resourceOf(object), record);
          surviving.set(formatRef(record), object);
        }
      }
      const rebuilt = new Store();
      for (const object of surviving.values()) rebuilt.put(resourceOf(object), read(object));
      expect(contents(store)).toEqual(contents(rebuilt));
    }),
    { numRuns: 300 },
  );
});

test('freshly read pods replace those of their namespace, and no others', () => {
  const { cache } = world([pod('a/gone', '10.0.0.1'), pod('b/kept', '10.0.0.1')]);
  const { cache: store } = world([pod('a/new', '10.0.0.1'), pod('a/done', '10.0.0.1', { phase: 'Succeeded' })]);
  const merged = withReplaced(cache, [{ resource: pods, namespace: 'a', store }]);
  expect(merged.byIndex(pods, 'address', '10.0.0.1').map(formatRef)).toEqual(['Pod a/new', 'Pod b/kept']);
  expect([...merged.list(pods, 'a')]).toEqual([...store.list(pods)]);
});

test('a kind is known by its group as well as its name', () => {
  expect(resourceOf({ apiVersion: 'v1', kind: 'Service' }).plural).toBe('services');
  expect(resourceOf({ apiVersion: 'serving.knative.dev/v1', kind: 'Service' })).toBeUndefined();
  expect(resourceOf({ apiVersion: 'v1', kind: 'constructor' })).toBeUndefined();
});

test.each([
  [{ subsets: 'x' }, 'subsets must be a list, not a string'],
  [{ subsets: [{ addresses: [{ ip: 10.1 }] }] }, 'subsets[0].addresses[0].ip must be a string, not a number'],
  [{ metadata: { labels: { 'a/b': true } } }, 'metadata.labels[a/b] must be a string, not a boolean'],
  [{ metadata: [] }, 'metadata must be a mapping, not a list'],
])('a field of the wrong type is named: %j', (object, message) => {
  expect(() => read({ apiVersion: 'v1', kind: 'Endpoints', ...object })).toThrow(message);
});

test('nulls read as the API server reads them', () => {
  expect(
    read({ apiVersion: 'v1', kind: 'Endpoints', metadata: null, subsets: [null, { addresses: null }] }).addresses,
  ).toEqual([]);
  expect(services.read({ spec: { selector: { app: null } } }).selector).toEqual({ app: '' });
});

test.each([
  ['In', ['a'], true, false],
  ['In', ['b'], false, false],
  ['NotIn', ['a'], false, true],
  ['NotIn', ['b'], true, true],
  ['Exists', undefined, true, false],
  ['DoesNotExist', undefined, false, true],
])('selector %s %j', (operator, values, withLabel, without) => {
  const selector = { matchExpressions: [{ key: 'constructor', operator, values }] };
  expect([selects(selector, { constructor: 'a' }), selects(selector, {})]).toEqual([withLabel, without]);
});
