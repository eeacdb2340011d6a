import { expect, test, vi } from 'vitest';
import { Store } from '../../src/cache/store.js';
import { resourcesOf } from '../../src/engine/catalog.js';
import { ADDRESS_INPUTS, entriesFor, holdersOf } from '../../src/model/addresses/holders.js';
import { buildPolicy } from '../../src/policy/policy.js';
import { prepareIndexes } from '../../src/server/indexes.js';
import { pod } from '../support/objects.js';
import { ingress } from '../support/public-names.js';
import { deployment } from '../support/workloads.js';

test.each([
  ['uses', false, deployment('tenant/app'), 1],
  ['uses', false, pod('tenant/app', '10.244.1.1'), 1],
  ['publicName', false, ingress('tenant/app', 'app.example.com'), 1],
  ['address', false, pod('tenant/app', '10.244.1.1'), 0],
  ['address', true, pod('tenant/app', '10.244.1.1'), 1],
  ['uses', true, pod('tenant/app', '10.244.1.1'), 0],
])('index %s grows with each object if the part reads it (fails closed: %s)', (index, failClosed, object, calls) => {
  const cache = new Store();
  prepareIndexes(cache, failClosed);
  const [resource] = resourcesOf(object, buildPolicy());
  const keysOf = vi.spyOn(resource.indexes, index).mockClear();
  cache.put(resource, cache.read(resource, object));
  expect(keysOf).toHaveBeenCalledTimes(calls);
});

test('the look-up of an address needs no index that was not prepared', () => {
  function askedBy(ask) {
    const cache = new Store();
    const byIndex = vi.spyOn(cache, 'byIndex');
    ask(cache);
    return byIndex.mock.calls.map(([{ id }, index]) => `${id} ${index}`);
  }
  const needed = askedBy((cache) => [holdersOf('10.0.0.1', cache), entriesFor('10.0.0.1', cache)]);
  expect(needed.length).toBeGreaterThan(ADDRESS_INPUTS.length);
  expect(askedBy((cache) => prepareIndexes(cache, true))).toEqual(expect.arrayContaining(needed));
});
