import { setTimeout as sleep } from 'node:timers/promises';
import { endpointsObject } from '../../e2e/support/objects.js';
import { api, createNamespace } from './cluster.js';

// Any faster, and the reviews alone would fill an emulated processor.
const PAUSE_MS = 1500;

/**
 * Runs `change` while writing addresses one after another. Such a write fails closed, so it succeeds only if a
 * replica judged it. Gives how many were made, and the messages of those that failed.
 */
export async function writesDuring(change) {
  await createNamespace('writer');
  const result = { count: 0, failures: [] };
  const endpoints = (count) => endpointsObject('writer', 'outside', [{ ip: `203.0.113.${1 + (count % 2)}` }]);
  let changing = true;

  async function keepWriting() {
    while (changing) {
      const { ok, message } = await api.apply(endpoints(result.count++), { check: false });
      if (!ok) result.failures.push(message);
      await sleep(PAUSE_MS);
    }
  }
  await Promise.all([keepWriting(), change().finally(() => (changing = false))]);
  return result;
}
