import { setFlagsFromString } from 'node:v8';
import { expect, onTestFinished, test, vi } from 'vitest';
import { keepHeapSmall } from '../../src/server/heap.js';

vi.mock('node:v8', () => ({
  setFlagsFromString: vi.fn(),
  getHeapStatistics: () => ({ used_heap_size: 100 * 1024 * 1024 }),
}));

test('the heap has more room from the first sign of a flood until 10 s after the last', () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const percent = () => setFlagsFromString.mock.lastCall[0].replace('--heap-growing-percent=', '');
  const makeRoom = keepHeapSmall();
  expect(percent()).toBe('12');
  makeRoom();
  expect(percent()).toBe('32');
  vi.advanceTimersByTime(9000);
  makeRoom();
  vi.advanceTimersByTime(9000);
  expect(percent()).toBe('32');
  vi.advanceTimersByTime(1250);
  expect(percent()).toBe('12');
});
