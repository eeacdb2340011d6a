import { afterEach, expect, test, vi } from 'vitest';
import { nextBatch } from '../../src/webhook/batch.js';

afterEach(() => vi.restoreAllMocks());

const endTurnAt = (time) => vi.spyOn(performance, 'now').mockReturnValue(time);

test('reviews of one turn share a batch, and the next turn has its own', async () => {
  endTurnAt(1001);
  const first = nextBatch(1000);
  expect(nextBatch(1000.5)).toBe(first);
  await first;
  const second = nextBatch(1001);
  expect(second).toBeInstanceOf(Promise);
  expect(second).not.toBe(first);
  await second;
});

test('after a long turn, reviews start at once for a while', async () => {
  endTurnAt(2020);
  await nextBatch(2000);
  expect(nextBatch(2021)).toBeUndefined();
  endTurnAt(3000);
  expect(nextBatch(3000)).toBeInstanceOf(Promise);
});
