import { expect, test } from 'vitest';
import { formatField, valueAt } from '../../src/meta/field-path.js';

const object = { subsets: [{ ip: 'a' }], data: { Corefile: 'b', 'x.y[0]': 'c' } };

test.each([
  [[], '', object],
  [['subsets', 0, 'ip'], 'subsets[0].ip', 'a'],
  [['data', { key: 'Corefile' }], 'data[Corefile]', 'b'],
  [['data', { key: 'x.y[0]' }], 'data[x.y[0]]', 'c'],
  [['data', { key: 'constructor' }], 'data[constructor]', undefined],
  [['absent', 1, 'ip'], 'absent[1].ip', undefined],
])('the path %j is written "%s", and leads to its value', (path, text, value) => {
  expect(formatField(path)).toBe(text);
  expect(valueAt(object, path)).toBe(value);
});
