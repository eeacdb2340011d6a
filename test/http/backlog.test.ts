// Reviews that a part has no time for. A real flood's timing is in bench/flood.js.
import { describe, expect, test, vi } from 'vitest';
import { reviewOf } from '../e2e/support/reviews.js';
import { endpoints, networkPolicy, service } from '../support/objects.js';
import { deployment } from '../support/workloads.js';
import { webhook } from './support.js';

const FAIL_OPEN = '/validate/fail-open?timeout=1s';
const TOO_MANY = {
  allowed: false,
  status: { code: 429, reason: 'TooManyRequests', details: { retryAfterSeconds: 1 } },
};
const LATE = { allowed: true, warnings: [expect.stringContaining('[late]')] };

/** A server in which one part never answers, and the namespaces have used much CPU. */
async function stuck(part, { debtors = ['tenant', 'kube-system by developer'], ...options } = {}) {
  const server = await webhook(options);
  const judge = vi.spyOn(server.parts[part === 'main' ? 0 : 1], 'judge').mockReturnValue(new Promise(() => {}));
  for (const debtor of debtors) server.queue.debts.charge(`reviews of ${debtor}`, 3000);
  return { ...server, judge };
}

/** No review gets late until `condition` holds, however slowly the machine gets there. */
async function stopClockUntil(condition) {
  const stopped = vi.spyOn(performance, 'now').mockReturnValue(performance.now());
  await vi.waitUntil(condition, { timeout: 30_000 });
  const stoppedAt = performance.now();
  const read = Object.getPrototypeOf(performance).now.bind(performance);
  const lostMs = read() - stoppedAt;
  stopped.mockImplementation(() => read() - lostMs);
}

describe('a review that would be late', () => {
  const app = deployment('tenant/app');
  const asController = { userInfo: { username: 'system:serviceaccount:kube-system:cronjob-controller' } };
  const policy = networkPolicy('tenant/x', {});

  test.each([
    ['its namespace has used up its share', TOO_MANY, app],
    ["it is another namespace's", LATE, deployment('shop/app')],
    ['it is in kube-system', LATE, deployment('kube-system/app')],
    ["it is a controller's", LATE, app, asController],
    ['it is a deletion', LATE, policy, { operation: 'DELETE', object: null, oldObject: policy }],
    ['no rule enforces there', LATE, app, {}, { overrides: [{ namespaces: ['tenant'], mode: 'warn' }] }],
    ['its writer is exempt', LATE, app, {}, { exemptions: [{ groups: ['developers'], reason: 'A restore.' }] }],
    ['the pinned ruleset denies no such kind', LATE, app, {}, { ruleset: 1 }],
  ])('where %s', async (_, expected, object, request = {}, settings = {}) => {
    const { review } = await stuck('worker', { policy: settings });
    expect(await review(FAIL_OPEN, object, request)).toMatchObject(expected);
  });
});

test('a mutation that fails open is never refused', async () => {
  const { review } = await stuck('worker');
  expect(await review('/mutate/fail-open?timeout=1s', service('tenant/x'))).toMatchObject(LATE);
});

test('a flood of cheap reviews is refused and counted, and twenty at a time are not', async () => {
  const { review, metrics, judge } = await stuck('worker', { debtors: [] });
  const send = (namespace, count) =>
    Promise.all(
      Array.from({ length: count }, () => review('/validate/fail-open?timeout=3s', deployment(`${namespace}/app`))),
    );
  const allArrived = stopClockUntil(() => judge.mock.calls.length === 120);
  const [flood, burst] = await Promise.all([send('tenant', 100), send('shop', 20), allArrived]);
  expect(flood.filter(({ status }) => status?.code === 429)).toHaveLength(100);
  expect(burst).toMatchObject(Array(20).fill(LATE));
  expect(await metrics()).toContain('dnsguard_excess_reviews_total 100');
});

test('addresses never wait for the worker, and a Service keeps the verdict of the address rules', async () => {
  const { review, judge, parts } = await stuck('worker', { debtors: [] });
  expect(await review('/validate', endpoints('tenant/x', ['10.244.1.40']))).toEqual({
    uid: expect.any(String),
    allowed: true,
  });
  expect(judge).not.toHaveBeenCalled();
  const main = vi.spyOn(parts[0], 'judge');
  async function withAddress(ip) {
    main.mockClear();
    const judged = stopClockUntil(() => main.mock.settledResults[0]?.type === 'fulfilled');
    return (await Promise.all([review('/validate?timeout=1s', service('tenant/x', { externalIPs: [ip] })), judged]))[0];
  }
  expect((await withAddress('10.244.1.10')).status.message).toContain('[ptr-takeover]');
  expect(await withAddress('203.0.113.7')).toMatchObject(LATE);
});

test('addresses that the main process has no time for fail closed', async () => {
  const { review } = await stuck('main', { debtors: [] });
  const send = (namespace) => review('/validate?timeout=1s', endpoints(`${namespace}/x`, ['10.244.1.40']));
  expect(await Promise.all(['tenant', 'kube-system'].map(send))).toMatchObject([
    { allowed: false, status: { code: 503 } },
    LATE,
  ]);
});

test("quarantine's own patch waits for no namespace's backlog", async () => {
  const { review } = await stuck('main');
  const object = endpoints('tenant/x', ['10.244.1.10']);
  const userInfo = { username: 'system:serviceaccount:dnsguard-system:dnsguard' };
  expect(await review('/validate', object, { oldObject: object, userInfo })).toEqual({
    uid: expect.any(String),
    allowed: true,
  });
});

test('a denial that a flood kept from being confirmed is not let through', async () => {
  const { review, queue } = await webhook({
    state: { reader: { read: () => Promise.reject(new Error('too many reads')) } },
  });
  queue.debts.charge('reviews of tenant', 3000);
  expect(await review('/validate/fail-open', endpoints('tenant/x', ['10.244.1.10']))).toMatchObject(TOO_MANY);
});

test('a review whose caller has gone is called off', async () => {
  const { http, judge } = await stuck('worker');
  const call = http.post('/validate/fail-open').send(reviewOf(deployment('tenant/app')));
  call.end(() => {});
  await expect.poll(() => judge.mock.calls).toHaveLength(1);
  call.abort();
  await expect.poll(() => judge.mock.calls[0][1].aborted).toBe(true);
});

test.each([
  ['never comes', () => new Promise(() => {})],
  ['fails', () => Promise.reject(new Error('on purpose'))],
])("an answer on the writer's rights that %s hides the name, and changes no verdict", async (_, ask) => {
  const { review } = await webhook({ access: { recall: () => undefined, ask } });
  const { status, warnings } = await review('/validate', endpoints('tenant/x', ['10.244.1.10']));
  expect(status).toMatchObject({ code: 403, message: expect.stringContaining("another namespace's Pod") });
  expect(warnings).toBeUndefined();
});
