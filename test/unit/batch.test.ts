import { afterEach, expect, test, vi } from 'vitest';

// A copy of its own: other test files share the module, and may have left it paused.
const { nextBatch } = await import('../../src/webhook/batch.ts?own');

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

test.each([
  [3, 2000],
  [20, 3000],
])('after a turn of %d ms, reviews start at once for ten times as long', async (turn, start) => {
  endTurnAt(start + turn);
  await nextBatch(start);
  const resumed = start + turn + 10 * turn;
  expect(nextBatch(resumed - 1)).toBeUndefined();
  endTurnAt(resumed);
  const batch = nextBatch(resumed);
  expect(batch).toBeInstanceOf(Promise);
  await batch;
});
