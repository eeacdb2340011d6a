import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { wholeCatalog } from '../../src/engine/catalog.js';
import { FairQueue } from '../../src/fairness/fair-queue.js';
import { buildPolicy } from '../../src/policy/policy.js';
import { Dispatcher } from '../../src/webhook/dispatcher.js';
import { reviewOf } from '../e2e/support/reviews.js';
import { deployment } from '../support/workloads.js';

const policy = buildPolicy();
const stuck = { catalog: wholeCatalog, judge: () => new Promise(() => {}) };

/** Resolves to why a Deployment was answered unjudged, and when. */
async function send(dispatcher, namespace, { waitedMs = 0, failClosed = false }) {
  const bytes = Buffer.from(JSON.stringify(reviewOf(deployment(`${namespace}/app`))));
  const body = { bytes: bytes.length, start: async () => bytes, whole: async () => bytes };
  const [arrivedAt, ending] = [performance.now(), new AbortController()];
  const times = { arrivedAt, calledAt: arrivedAt - waitedMs, timeoutMs: 2000 };
  const { outcome } = await dispatcher.review({ webhook: 'validate', failClosed, body, ending, ...times });
  return { cause: outcome.errors[0].cause, afterMs: performance.now() - arrivedAt };
}

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

// With a timeout of 2 s, an excess is refused after 1,400 ms and any other review is late after 1,700.
test.each([
  ["a flood's first on its connection", 'tenant', 600, { cause: 'too-many-reviews', afterMs: 800 }],
  ['one that may have waited past its time', 'tenant', 1600, { cause: 'too-many-reviews', afterMs: 25 }],
  ['one on a connection that was open', 'tenant', 0, { cause: 'too-many-reviews', afterMs: 1400 }],
  ["another namespace's first", 'shop', 600, { cause: 'late', afterMs: 1700 }],
])('the wait to be accepted counts only against an excess: %s', async (_, namespace, waitedMs, expected) => {
  const queue = new FairQueue();
  const dispatcher = new Dispatcher([stuck], queue, () => policy, undefined);
  queue.debts.charge('reviews of tenant', 3000);

  const answer = send(dispatcher, namespace, { waitedMs });
  await vi.advanceTimersByTimeAsync(2000);
  expect(await answer).toEqual(expected);
});

test.each([
  [32, false, { cause: 'late', afterMs: 1700 }],
  [33, false, { cause: 'too-many-reviews', afterMs: 800 }],
  [33, true, { cause: 'too-many-reviews', afterMs: 1400 }],
])(
  'the first of %i reviews at once is answered as early as the last (fails closed: %s)',
  async (count, failClosed, expected) => {
    const dispatcher = new Dispatcher([stuck], new FairQueue(), () => policy, undefined);
    const answers = Array.from({ length: count }, () => send(dispatcher, 'tenant', { failClosed }));
    await vi.advanceTimersByTimeAsync(2000);
    expect(await Promise.all(answers)).toEqual(Array(count).fill(expected));
  },
);
