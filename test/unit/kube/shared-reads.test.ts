import { expect, it } from 'vitest';
import { SharedReads } from '../../../src/kube/shared-reads.js';

function controlled(limits) {
  const started = [];
  const load = (key) => new Promise((resolve, reject) => started.push({ key, resolve, reject }));
  return { started, reads: new SharedReads(load, { concurrent: 2, waiting: 10, spacingMs: 0, ...limits }) };
}

it('shares a read among those who asked before it began, and with nobody later', async () => {
  const { started, reads } = controlled();
  const early = [reads.read('a'), reads.read('a')];
  await expect.poll(() => started.length).toBe(1);
  const late = Array.from({ length: 100 }, () => reads.read('a'));
  started[0].resolve('first');
  await expect.poll(() => started.length).toBe(2);
  started[1].resolve('second');
  expect(await Promise.all(early)).toEqual(['first', 'first']);
  expect(new Set(await Promise.all(late))).toEqual(new Set(['second']));
  expect(started).toHaveLength(2);
});

it('bounds the reads under way and those waiting, and carries on after a failure', async () => {
  const { started, reads } = controlled({ waiting: 3 });
  const [a] = ['a', 'b', 'c'].map((key) => reads.read(key));
  await expect(reads.read('d')).rejects.toThrow('too many reads');
  await expect.poll(() => started.map(({ key }) => key)).toEqual(['a', 'b']);
  started[0].reject(new Error('refused'));
  await expect(a).rejects.toThrow('refused');
  await expect.poll(() => started.map(({ key }) => key)).toEqual(['a', 'b', 'c']);
});
