import { expect, test, vi } from 'vitest';
import { Admission } from '../../src/webhook/admission.js';
import { endpoints } from '../support/objects.js';
import { webhook } from './support.js';

test("admission is told what is left of the API server's timeout, if it sent one", async () => {
  const validate = vi.spyOn(Admission.prototype, 'validate');
  const { review } = await webhook();
  for (const query of ['?timeout=3000s', '', '?timeout=soon'])
    await review(`/validate${query}`, endpoints('tenant/x', []));
  const [given, ...others] = validate.mock.calls.map(([, call]) => call.timeoutMs);
  expect(given).toBeGreaterThan(2_900_000);
  expect(given).toBeLessThanOrEqual(3_000_000);
  expect(others).toEqual([undefined, undefined]);
});
