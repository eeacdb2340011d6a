import { expect, test, vi } from 'vitest';
import { Store } from '../../src/cache/store.js';
import { resourcesOf } from '../../src/engine/catalog.js';
import { buildPolicy } from '../../src/policy/policy.js';
import { prepareWorkerIndexes } from '../../src/server/worker/indexes.js';
import { pod } from '../support/objects.js';
import { ingress } from '../support/public-names.js';
import { deployment } from '../support/workloads.js';

test.each([
  ['uses', deployment('tenant/app'), 1],
  ['uses', pod('tenant/app', '10.244.1.1'), 1],
  ['publicName', ingress('tenant/app', 'app.example.com'), 1],
  ['address', pod('tenant/app', '10.244.1.1'), 0],
])("the worker's index %s has an object as soon as it is stored, if its rules read it", (index, object, calls) => {
  const cache = new Store();
  prepareWorkerIndexes(cache);
  const [resource] = resourcesOf(object, buildPolicy());
  const keysOf = vi.spyOn(resource.indexes, index).mockClear();
  cache.put(resource, cache.read(resource, object));
  expect(keysOf).toHaveBeenCalledTimes(calls);
});
