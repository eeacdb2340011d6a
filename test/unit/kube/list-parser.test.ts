import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ListParser } from '../../../src/kube/list-parser.js';

function partsOf(text, size) {
  const parser = new ListParser();
  const parts = [];
  const bytes = Buffer.from(text);
  for (let at = 0; at < bytes.length; at += size) parts.push(...parser.write(bytes.subarray(at, at + size)));
  return [...parts, parser.end()];
}

const metadata = { resourceVersion: '7', continue: 'next' };
const pod = (name, more = {}) => ({ metadata: { name }, ...more });

test("hands on the metadata first, and items before the page's end", () => {
  const parts = partsOf(JSON.stringify({ metadata, items: Array.from({ length: 100 }, () => pod('a')) }), 200);
  expect(parts[0]).toEqual({ metadata, items: [] });
  expect(Math.max(...parts.map(({ items }) => items.length))).toBeLessThan(30);
});

test('gives every item once, whatever they hold, however the list is laid out and wherever the chunks end', () => {
  const lookalike = fc.constantFrom('},{"metadata":{', '\\', '\\"],', '"items":[', 'é€😀', [pod('x'), pod('y')], {
    items: [pod('x'), pod('y')],
  });
  const items = fc.array(fc.oneof(lookalike, fc.jsonValue()).map((spec) => pod('a', { spec })));
  fc.assert(
    fc.property(
      items,
      fc.boolean(),
      fc.constantFrom(0, 2),
      fc.integer({ min: 1, max: 200 }),
      (list, sorted, indent, size) => {
        const text = JSON.stringify(sorted ? { items: list, metadata } : { metadata, items: list }, null, indent);
        const parts = partsOf(text, size);
        expect(parts.flatMap((part) => part.items)).toEqual(JSON.parse(text).items);
        expect(parts.at(-1).metadata).toEqual(metadata);
      },
    ),
    { numRuns: 1000, seed: 500 },
  );
});

test('takes a page that was cut short for an error', () => {
  const text = JSON.stringify({ metadata, items: [pod('a'), pod('b'), pod('c')] });
  for (let length = 0; length < text.length; length++)
    expect(() => partsOf(text.slice(0, length), 70)).toThrow(SyntaxError);
});

test.each([
  ['the metadata first', (items) => ({ metadata, items })],
  ['its keys sorted, as for a custom resource', (items) => ({ items, kind: 'List', metadata })],
])('holds back no more than one item of a list with %s', (_, listOf) => {
  const items = Array.from({ length: 20 }, () => ({ apiVersion: 'v1', data: 'x'.repeat(1000) }));
  const sizes = partsOf(JSON.stringify(listOf(items)), 100).map((part) => part.items.length);
  expect(sizes.filter(Boolean)).toEqual(Array(20).fill(1));
});

test('takes null for no items', () => {
  expect(partsOf(JSON.stringify({ metadata, items: null }), 5)).toEqual([{ metadata, items: [] }]);
});
