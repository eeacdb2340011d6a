import { expect, test } from 'vitest';
import { interner } from '../../src/collections/intern.js';

test('equal values share a copy, but the table holds only so many characters', () => {
  const shared = interner();
  const large = (seed) => [seed, 'x'.repeat(100_000)];
  const first = shared(large(0));
  expect(shared(large(0))).toBe(first);
  for (const seed of [1, 2]) shared(large(seed));
  expect(shared(large(0))).not.toBe(first);

  const huge = () => ['x'.repeat(500_000)];
  expect(shared(huge())).not.toBe(shared(huge()));
});
