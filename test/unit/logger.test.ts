import { expect, test } from 'vitest';
import { createLogger } from '../../src/telemetry/logger.js';

test('a log line is printable, and parses back to what was logged', () => {
  const lines = [];
  const name = 'a\x1b[2J\x9b\u202e\u2028\u{e0041}\né';
  createLogger('info', { write: (line) => lines.push(line) }).warn({ [name]: name }, name);
  expect(lines).toEqual([expect.stringMatching(/^[ -~é]+\n$/)]);
  expect(JSON.parse(lines[0])).toMatchObject({ level: 'warn', msg: name, [name]: name });
});
