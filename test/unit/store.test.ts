import fc from 'fast-check';
import { expect, test } from 'vitest';
import { kindOf, kinds } from '../../src/resources/index.js';
import { formatRef } from '../../src/meta/object.js';
import { fieldOf } from '../../src/resources/endpoint-address.js';
import { selects } from '../../src/meta/selectors.js';
import { ClusterStore } from '../../src/cache/store.js';
import { withReplaced } from '../../src/cache/overlay.js';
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

const slim = (object) => kindOf(object).slim(object);
const label = (holder) =>
  holder.kind === 'Listing' ? `${formatRef(holder.source)} ${fieldOf(holder)}` : formatRef(holder);
const contents = (store) => ({
  records: Object.keys(kinds).map((kind) => [store.count(kind), [...store.list(kind)].map(label).sort()]),
  holders: ADDRESSES.map((ip) => store.holders(ip).map(label).sort()),
  ranges: ADDRESSES.map((ip) => store.nodesAssigning(ip).map(label).sort()),
});

test('after any puts and removals, the indexes equal a rebuild from scratch', () => {
  fc.assert(
    fc.property(fc.array(fc.tuple(anyObject, fc.nat(3)), { maxLength: 40, size: 'max' }), (steps) => {
      const store = new ClusterStore();
      const surviving = new Map();
      for (const [object, roll] of steps) {
        const record = slim(object);
        if (roll === 0) {
          store.remove(record.kind, record.namespace, record.name);
          surviving.delete(formatRef(record));
        } else {
          store.put(record);
          surviving.set(formatRef(record), object);
        }
      }
      const rebuilt = new ClusterStore();
      for (const object of surviving.values()) rebuilt.put(slim(object));
      expect(contents(store)).toEqual(contents(rebuilt));
    }),
    { numRuns: 300 },
  );
});

test('freshly read pods replace those of their namespace, and no others', () => {
  const { view } = world([pod('a/gone', '10.0.0.1'), pod('b/kept', '10.0.0.1')]);
  const fresh = [pod('a/new', '10.0.0.1'), pod('a/done', '10.0.0.1', { phase: 'Succeeded' })].map(slim);
  const merged = withReplaced(view, [{ kind: 'Pod', namespace: 'a', records: fresh }]);
  expect(merged.holders('10.0.0.1').map(label)).toEqual(['Pod a/new', 'Pod b/kept']);
  expect([...merged.list('Pod', 'a')]).toEqual(fresh);
});

test('a kind is known by its group as well as its name', () => {
  expect(kindOf({ apiVersion: 'v1', kind: 'Service' }).resource).toBe('services');
  expect(kindOf({ apiVersion: 'serving.knative.dev/v1', kind: 'Service' })).toBeUndefined();
  expect(kindOf({ apiVersion: 'v1', kind: 'constructor' })).toBeUndefined();
});

test.each([
  [{ subsets: 'x' }, 'subsets must be a list, not a string'],
  [{ subsets: [{ addresses: [{ ip: 10.1 }] }] }, 'subsets[0].addresses[0].ip must be a string, not a number'],
  [{ metadata: { labels: { 'a/b': true } } }, 'metadata.labels[a/b] must be a string, not a boolean'],
  [{ metadata: [] }, 'metadata must be a mapping, not a list'],
])('a field of the wrong type is named: %j', (object, message) => {
  expect(() => kinds.Endpoints.slim(object)).toThrow(message);
});

test('nulls read as the API server reads them', () => {
  expect(kinds.Endpoints.slim({ metadata: null, subsets: [null, { addresses: null }] }).listings).toEqual([]);
  expect(kinds.Service.slim({ spec: { selector: { app: null } } }).selector).toEqual({ app: '' });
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
