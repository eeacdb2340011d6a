import { expect, test } from 'vitest';
import { Debts } from '../../src/fairness/debts.js';
import { Backlog } from '../../src/webhook/backlog.js';

const MIB = 1024 * 1024;

function backlog() {
  const [all, started] = [new Backlog(new Debts()), new Set()];
  const add = (name, bytes, isUrgent = false) => {
    const entry = { flow: { name, isUrgent }, bytes };
    void Promise.resolve(all.add(entry)).then(() => started.add(entry));
    return entry;
  };
  const areStarted = async (...entries) => (await new Promise(setImmediate), entries.map((one) => started.has(one)));
  return { all, add, areStarted };
}

test("a namespace's reviews past its share wait unread, in order, and hold up no other's", async () => {
  const { all, add, areStarted } = backlog();
  const [first, large, small, other] = [add('a', 3 * MIB), add('a', 3 * MIB), add('a', 100), add('b', 3 * MIB)];
  expect(await areStarted(first, large, small, other)).toEqual([true, false, false, true]);
  expect([large, other].map((entry) => all.isOverShare(entry))).toEqual([true, false]);
  all.remove(first);
  expect(await areStarted(large, small)).toEqual([true, true]);
});

test('once a review has been late, the newest of its namespace goes next, until none is left', async () => {
  const { all, add, areStarted } = backlog();
  const [late, older, newer] = [add('a', 3 * MIB), add('a', 3 * MIB), add('a', 3 * MIB)];
  const [first, second, third] = [add('b', 3 * MIB), add('b', 3 * MIB), add('b', 3 * MIB)];
  all.remove(Object.assign(late, { isLate: true }));
  all.remove(first);
  expect(await areStarted(older, newer, second, third)).toEqual([false, true, true, false]);

  for (const entry of [newer, older]) all.remove(entry);
  const again = [add('a', 3 * MIB), add('a', 3 * MIB), add('a', 3 * MIB)];
  all.remove(again[0]);
  expect(await areStarted(...again)).toEqual([true, true, false]);
});

test('twenty at a time are within the share, and so is one of any size', () => {
  const { all, add } = backlog();
  const entries = [...Array.from({ length: 20 }, () => add('a', 200_000)), add('b', 7 * MIB)];
  expect(entries.filter((entry) => all.isOverShare(entry))).toEqual([]);
});

test('large bodies share a budget, which goes first to whoever is within their share', async () => {
  const { all, add, areStarted } = backlog();
  const [first] = ['a', 'b', 'c', 'd'].map((name) => add(name, 7 * MIB));
  const [more, quiet, small, dns] = [add('a', 7 * MIB), add('e', 7 * MIB), add('f', 100), add('dns', MIB, true)];
  add('a', 7 * MIB);
  expect(await areStarted(more, quiet, small, dns)).toEqual([false, false, true, true]);
  all.remove(first);
  expect(await areStarted(more, quiet)).toEqual([false, true]);
});
