import { expect, test } from 'vitest';
import { run } from '../e2e/support/index.js';
import { createLogger } from '../../src/telemetry/logger.js';

test('a log line is printable, and parses back to what was logged', () => {
  const lines = [];
  const name = 'a\x1b[2J\x9b\u202e\u2028\u{e0041}\né';
  createLogger('info', { write: (line) => lines.push(line) }).warn({ [name]: name }, name);
  expect(lines).toEqual([expect.stringMatching(/^[ -~é]+\n$/)]);
  expect(JSON.parse(lines[0])).toMatchObject({ level: 'warn', msg: name, [name]: name });
});

test.each([
  ['an exit', 'process.exit(0)'],
  ['a crash', 'throw new Error()'],
])('%s writes the lines that are still buffered', async (_, ending) => {
  const built = new URL('../../dist/telemetry/logger.js', import.meta.url);
  const script = `(await import('${built}')).createLogger('info').info('last'); ${ending}`;
  const { stdout } = await run(process.execPath, ['--input-type=module', '--eval', script], { check: false });
  expect(JSON.parse(stdout)).toMatchObject({ msg: 'last' });
});
