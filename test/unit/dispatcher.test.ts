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
async function send(dispatcher, namespace, arrival) {
  const bytes = Buffer.from(JSON.stringify(reviewOf(deployment(`${namespace}/app`))));
  const body = { bytes: bytes.length, start: async () => bytes, whole: async () => bytes };
  const [arrivedAt, ending] = [performance.now(), new AbortController()];
  const usual = { webhook: 'validate', failClosed: false, isFirst: false, timeoutMs: 2000 };
  const { outcome } = await dispatcher.review({ ...usual, body, arrivedAt, ending, ...arrival });
  return { cause: outcome.errors[0].cause, afterMs: performance.now() - arrivedAt };
}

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
  const dispatcher = new Dispatcher([stuck], queue, () => policy, undefined);
  queue.noteConnection();
  for (let ms = 0; ms < runMs; ms += 40) {
    vi.advanceTimersByTime(40);
    queue.noteConnection();
  }
  queue.debts.charge('reviews of tenant', 3000);

  const answer = send(dispatcher, namespace, { isFirst });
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
