// Time and CPU are made up here, so that nothing depends on the machine.
import { beforeEach, expect, test, vi } from 'vitest';
import { FairQueue } from '../../src/fairness/fair-queue.js';
import { waitFor } from '../../src/fairness/steps.js';

let [now, order, queue] = [0, [], undefined];

beforeEach(() => {
  [now, order, queue] = [0, [], new FairQueue()];
  vi.spyOn(performance, 'now').mockImplementation(() => now);
  vi.spyOn(process, 'cpuUsage').mockImplementation(() => ({ user: now * 1000, system: 0 }));
});

const job = (name, ms, { isUrgent = false, isBackground = false, ...options } = {}) =>
  queue.run({ name, isUrgent, isBackground }, () => void (order.push(name), (now += ms)), options);
const jobs = (count, ...args) => Promise.all(Array.from({ length: count }, () => job(...args)));
const turns = async (count) => {
  for (let turn = 0; turn < count; turn++) await new Promise(setImmediate);
};

test('flows share the CPU, and not the number of jobs', async () => {
  await Promise.all([jobs(3, 'dear', 10), jobs(20, 'cheap', 1)]);
  expect(order.join(' ').replace(/( ?cheap)+/g, (run) => ` ${run.match(/cheap/g).length}`)).toBe(
    'dear 10 dear 10 dear',
  );
});

test("a newcomer waits for one job of another's backlog, and cluster DNS for none", async () => {
  const backlog = Promise.all([jobs(50, 'a', 10), jobs(50, 'b', 10)]);
  await turns(5);
  const before = order.length;
  await Promise.all([job('newcomer', 1), job('dns', 1, { isUrgent: true })]);
  expect(order.slice(before, before + 2)).toEqual(['dns', 'newcomer']);
  await backlog;
});

test('a flood of short urgent jobs lets others in, and still goes before their backlog', async () => {
  await Promise.all([jobs(100, 'dns', 10, { isUrgent: true }), job('other', 1), jobs(100, 'tenant', 10)]);
  expect(order.indexOf('other')).toBeLessThan(10);
  expect(order.lastIndexOf('dns')).toBeLessThan(order.lastIndexOf('tenant'));
});

test('work whose caller has gone is dropped', async () => {
  const gone = new AbortController();
  const dropped = job('gone', 1, { signal: gone.signal });
  gone.abort();
  await expect(dropped).rejects.toThrow('aborted');
  expect(order).toEqual([]);
});

test("the audits of many namespaces together take no more than one namespace's reviews", async () => {
  const audits = Array.from({ length: 20 }, (_, index) => job(`audit ${index}`, 10, { isBackground: true }));
  await Promise.all([...audits, jobs(20, 'review', 1)]);
  expect(order.lastIndexOf('review')).toBeLessThanOrEqual(22);
});

test('what a flow has begun goes before what it has not', async () => {
  function* twoSteps() {
    yield* waitFor(Promise.resolve((now += 10)));
    order.push('begun');
  }
  await Promise.all([queue.runSteps({ name: 'a' }, twoSteps()), job('a', 1)]);
  expect(order).toEqual(['begun', 'a']);
});

test('after a long job its flow rests as long again, and others do not', async () => {
  const flood = jobs(2, 'flood', 400);
  await turns(3);
  await job('other', 1);
  expect(order).toEqual(['flood', 'other']);
  now += 400;
  await flood;
});

test('after a long job its flow waits while callers connect, even within its share, for half a second at most', async () => {
  const flood = jobs(2, 'flood', 240);
  await turns(3);
  for (; now < 730; now += 10) {
    queue.noteConnection();
    await job('other', 0);
  }
  expect(order.filter((name) => name === 'flood')).toHaveLength(1);
  now = 740;
  queue.noteConnection();
  await flood;
});

test('a backlog of shorter jobs takes a fifth of the time while callers connect, and all of it afterwards', async () => {
  const flood = jobs(50, 'flood', 10);
  while (now < 1000) {
    queue.noteConnection();
    await job('other', 1);
  }
  expect(order.filter((name) => name === 'flood').length).toBeOneOf([19, 20, 21]);
  now += 25;
  await flood;
});

test("a backlog of quick jobs doesn't pause with a slow one", async () => {
  const flood = jobs(2, 'flood', 40);
  await turns(1);
  queue.noteConnection();
  await jobs(5, 'other', 1);
  expect(order.filter((name) => name === 'flood')).toHaveLength(1);
  now += 200;
  await flood;
});

test('callers count as connecting however long the sockets took to read', async () => {
  const flood = jobs(2, 'flood', 40);
  await turns(1);
  queue.noteConnection();
  now += 100;
  await turns(3);
  expect(order).toEqual(['flood']);
  now += 100;
  await flood;
});

test('no audit follows straight on a long job, since a review may be on its way', async () => {
  await job('resync', 400, { isBackground: true });
  const audit = job('audit', 1, { isBackground: true });
  await turns(3);
  await job('review', 1);
  expect(order).toEqual(['resync', 'review']);
  now += 400;
  await audit;
});

test('no debtor starts while an urgent review waits for the API server', async () => {
  await job('flood', 1000);
  now += 1000;
  let answer;
  const held = queue.runSteps({ name: 'dns', isUrgent: true }, waitFor(new Promise((resolve) => (answer = resolve))));
  const next = job('flood', 1);
  await turns(3);
  expect(order).toEqual(['flood']);
  answer();
  await Promise.all([held, next]);
  expect(order).toEqual(['flood', 'flood']);
});

test('nor does a flood of short jobs, though a few go on', async () => {
  let answer;
  const held = queue.runSteps({ name: 'dns', isUrgent: true }, waitFor(new Promise((resolve) => (answer = resolve))));
  const flood = jobs(100, 'flood', 1);
  await jobs(3, 'other', 1);
  expect(order).toEqual(['other', 'other', 'other']);
  answer();
  await Promise.all([held, flood]);
});

test('ordinary work runs up no debt, however much of it there is', async () => {
  await jobs(2000, 'burst', 5);
  expect(queue.debts.isInDebt('burst')).toBe(false);
});

test('namespaces that take turns to keep the process busy all stay in debt, until they stop', () => {
  const names = Array.from({ length: 30 }, (_, index) => `n${index}`);
  for (const name of [...names, ...names]) queue.debts.charge(name, ((now += 700), 700));
  expect(names.filter((name) => !queue.debts.isInDebt(name))).toEqual([]);
  now += 600_000;
  expect(names.filter((name) => queue.debts.isInDebt(name))).toEqual([]);
});
