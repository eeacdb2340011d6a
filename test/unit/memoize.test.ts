import { expect, test, vi } from 'vitest';
import { memoize, withTrackedReads } from '../../src/model/memoize.js';
import { services } from '../../src/resources/core/service.js';
import { world } from '../support/engine.js';
import { service } from '../support/objects.js';

const countServices = ({ cache }, namespace) => [...cache.list(services, namespace)].length;

test('a result is computed once for each context and key', () => {
  const compute = vi.fn(countServices);
  const count = memoize(compute);
  const { context } = world([service('a/x')]);
  expect([count(context, 'a'), count(context, 'b'), count(withTrackedReads(context), 'a')]).toEqual([1, 0, 1]);
  expect(compute).toHaveBeenCalledTimes(2);
});

test('a copy of the context with another cache starts afresh', () => {
  const count = memoize(countServices);
  const { context } = world([service('a/x')]);
  expect(count(context, 'a')).toBe(1);
  expect(count({ ...context, cache: world([]).cache }, 'a')).toBe(0);
});
