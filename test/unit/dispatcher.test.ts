import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { wholeCatalog } from '../../src/engine/catalog.js';
import { FairQueue } from '../../src/fairness/fair-queue.js';
import { buildPolicy } from '../../src/policy/policy.js';
import { Dispatcher } from '../../src/webhook/dispatcher.js';
import { reviewOf } from '../e2e/support/reviews.js';
import { deployment } from '../support/workloads.js';

const policy = buildPolicy();

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

// With a timeout of 2 s, an excess is refused after 1,400 ms and any other review is late after 1,700.
test.each([
  ["a flood's first on its connection", 'tenant', true, 600, { cause: 'too-many-reviews', afterMs: 800 }],
  ['one that may have waited past its time', 'tenant', true, 1600, { cause: 'too-many-reviews', afterMs: 25 }],
  ['one whose connection came alone', 'tenant', true, 0, { cause: 'too-many-reviews', afterMs: 1400 }],
  ['one on a connection that was open', 'tenant', false, 600, { cause: 'too-many-reviews', afterMs: 1400 }],
  ["another namespace's first", 'shop', true, 600, { cause: 'late', afterMs: 1700 }],
])('the wait to be accepted counts only against an excess: %s', async (_, namespace, isFirst, runMs, expected) => {
  const queue = new FairQueue();
  const stuck = { catalog: wholeCatalog, judge: () => new Promise(() => {}) };
  const dispatcher = new Dispatcher([stuck], queue, () => policy, undefined);
  queue.noteConnection();
  for (let ms = 0; ms < runMs; ms += 40) {
    vi.advanceTimersByTime(40);
    queue.noteConnection();
  }
  queue.debts.charge('reviews of tenant', 3000);

  const bytes = Buffer.from(JSON.stringify(reviewOf(deployment(`${namespace}/app`))));
  const body = { bytes: bytes.length, start: async () => bytes, whole: async () => bytes };
  const [arrivedAt, ending] = [performance.now(), new AbortController()];
  const answer = dispatcher
    .review({ webhook: 'validate', failClosed: false, body, arrivedAt, isFirst, timeoutMs: 2000, ending })
    .then(({ outcome }) => ({ cause: outcome.errors[0].cause, afterMs: performance.now() - arrivedAt }));
  await vi.advanceTimersByTimeAsync(2000);
  expect(await answer).toEqual(expected);
});
