import { serialize } from 'node:v8';
import { expect, test } from 'vitest';
import { CLEAN } from '../../src/webhook/outcome.js';
import { abridged, renderResponse } from '../../src/webhook/response.js';

test.each([10, 200, 2000])(
  'thousands of messages of %i characters make a small verdict, and the same answer',
  (length) => {
    const findings = Array.from({ length: 3000 }, (_, index) => ({
      rule: index < 2000 ? 'record-pinned' : 'record-invalid',
      action: index % 3 === 0 ? 'deny' : 'warn',
      message: String(index).padEnd(length, '.'),
    }));
    const short = abridged({ ...CLEAN, findings });
    expect(renderResponse('uid', short)).toBe(renderResponse('uid', { ...CLEAN, findings }));
    expect(short.findings.map(({ rule, action }) => rule + action)).toEqual(
      findings.map(({ rule, action }) => rule + action),
    );
    expect(serialize(short).length).toBeLessThan(length < 100 ? 120_000 : 50_000);
  },
);
