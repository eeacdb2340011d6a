import fc from 'fast-check';
import { expect, test } from 'vitest';
import { WorkQueue } from '../../src/controller/work-queue.js';
import { wholeCatalog } from '../../src/engine/catalog.js';
import { keyOf } from '../../src/meta/object.js';
import { world } from '../support/engine.js';
import { endpoints, pod, service, slice } from '../support/objects.js';

const keyOfItem = (item) => keyOf({ ...item, kind: item.resource.id });
const MIRRORED = { 'endpointslice.kubernetes.io/managed-by': 'endpointslicemirroring-controller.k8s.io' };

test('whatever changes, the queue has every object whose findings changed', () => {
  const path = fc.constantFrom('a/x', 'a/y', 'b/x');
  const address = fc.constantFrom('10.0.0.1', '10.0.0.2');
  const entries = fc.array(
    fc.tuple(address, fc.constantFrom('', '', '=h')).map((parts) => parts.join('')),
    { maxLength: 2 },
  );
  const object = fc.oneof(
    fc.tuple(path, entries).map(([at, list]) => endpoints(at, list)),
    fc
      .tuple(path, entries, fc.constantFrom({}, { labels: MIRRORED }, { service: null }, { ready: false }))
      .map((args) => slice(...args)),
    fc.tuple(path, address, fc.constantFrom({}, { phase: 'Failed' })).map((args) => pod(...args)),
    fc.tuple(path, address).map(([at, clusterIP]) => service(at, { clusterIP })),
  );
  fc.assert(
    fc.property(fc.array(object, { maxLength: 8 }), object, (objects, changed) => {
      const cluster = world(objects);
      const lines = () =>
        cluster.audit().map((finding) => `${keyOf(finding)} ${finding.rule} ${finding.field} ${finding.severity}`);
      const queue = new WorkQueue(cluster.cache, wholeCatalog);
      const before = lines();
      cluster.put(changed);
      const after = lines();
      const differing = [...before, ...after].filter((line) => before.includes(line) !== after.includes(line));
      expect(queue.take().map(keyOfItem)).toEqual(expect.arrayContaining(differing.map((line) => line.split(' ')[0])));
    }),
    { numRuns: 2000, seed: 5 },
  );
});

test("one more unnamed listing of a shared address doesn't bring up all the others", () => {
  const cluster = world(Array.from({ length: 100 }, (_, index) => endpoints(`n${index}/x`, ['10.0.0.1'])));
  const queue = new WorkQueue(cluster.cache, wholeCatalog);
  cluster.put(endpoints('new/x', ['10.0.0.1']));
  expect(queue.take().map(keyOfItem)).toEqual(['Endpoints/new/x']);
});
