import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { parseCalicoSelector } from '../../../src/model/traffic/dialects/calico-selector.js';
import { matchesDnsPattern } from '../../../src/model/traffic/dns-pattern.js';
import { addressNumbers } from '../../../src/model/traffic/peer.js';
import { inBlock } from '../../../src/model/traffic/selector.js';

describe("Calico's selectors", () => {
  const parse = (text) => parseCalicoSelector(text, (key) => ({ of: 'pod', key }));
  const labels = { role: 'database', 'example.com/zone': 'a', in: 'x', has: '' };

  test.each([
    ['', 'yes'],
    ['all( )', 'yes'],
    ['!all()', 'no'],
    [`role=="database"`, 'yes'],
    ["role != 'database'", 'no'],
    ["absent != 'x'", 'yes'],
    ['has( example.com/zone )', 'yes'],
    ['!!has(absent)', 'no'],
    ['role in {\'web\', "database",}', 'yes'],
    ['role in {}', 'no'],
    ["absent not in {'x'}", 'yes'],
    ["role notin {'database'}", 'no'],
    ["role contains 'tab'", 'yes'],
    ["role starts with 'base'", 'no'],
    ["role ends with 'base'", 'yes'],
    ["absent contains ''", 'no'],
    ["in in {'x'} && has == ''", 'yes'],
    ['has(role) || has(absent) && has(absent)', 'yes'],
    ['(has(role) || has(absent)) && has(absent)', 'no'],
    ["! role == 'web'", 'yes'],
    ["role == 'a) || (\"b'", 'no'],
  ])('%j is %s', (text, expected) => {
    expect(parse(text).matches({ role: 'pod', labels })).toBe(expected);
  });

  test.each([
    'role',
    "role = 'a'",
    'role == web',
    "role == 'a",
    "role in 'a'",
    "role in {'a' 'b'}",
    'has(a) &&',
    '(all()',
    'all())',
    'has()',
    "role inn {'a'}",
  ])('%j is refused', (text) => {
    expect(parse(text)).toBeUndefined();
  });

  test('deep nesting is refused, and does not overflow the stack', () => {
    const nested = (depth) => `${'('.repeat(depth)}all()${')'.repeat(depth)}`;
    expect(parse(nested(32))).toBeDefined();
    expect(parse(nested(100_000))).toBeUndefined();
  });
});

describe("Cilium's DNS patterns", () => {
  test.each([
    ['*', 'a.b.c', true],
    ['*.example.com', 'a.example.com', true],
    ['*.example.com', 'a.b.example.com', false],
    ['*.example.com', 'example.com', false],
    ['**.example.com', 'a.b.example.com', true],
    ['**.example.com', 'example.com', false],
    ['a.**.com', 'a.b.c.com', false],
    ['ab*ba.com', 'aba.com', false],
    ['ab*ba.com', 'abba.com', true],
  ])('%s on %s is %s', (pattern, name, expected) => {
    expect(matchesDnsPattern(pattern, name)).toBe(expected);
  });

  test('they match as a regular expression would', () => {
    const name = (...units) =>
      fc
        .array(fc.string({ unit: fc.constantFrom(...units), minLength: 1, maxLength: 4 }), {
          minLength: 2,
          maxLength: 3,
        })
        .map((labels) => labels.join('.'));
    const seen = new Set();
    fc.assert(
      fc.property(name('a', 'b', '*', '*'), name('a', 'b'), (pattern, query) => {
        const source = pattern.replace(/^\*{2,}\.|\*+|\./g, (part) =>
          part === '.' ? '\\.' : part.endsWith('.') ? '(\\w+\\.)+' : '\\w*',
        );
        const expected = new RegExp(`^${source}$`).test(query);
        expect(matchesDnsPattern(pattern, query)).toBe(expected);
        seen.add(expected);
      }),
      { numRuns: 2000, seed: 53 },
    );
    expect(seen.size).toBe(2);
  });
});

describe('address ranges', () => {
  test.each([
    ['10.0.0.0/24', [], ['10.0.0.0', '10.0.0.255'], 'yes'],
    ['10.0.0.7/24', [], ['10.0.0.1'], 'yes'],
    ['10.0.0.0/24', [], ['9.255.255.255', '10.0.1.0'], 'no'],
    ['10.0.0.0/24', [], ['10.0.1.1', '10.0.0.1'], 'unknown'],
    ['10.0.0.0/8', ['10.0.0.0/24'], ['10.0.0.1'], 'no'],
    ['::/0', [], ['10.0.0.1'], 'no'],
    ['fd00::/64', [], ['fd00::1'], 'yes'],
    ['fd00::/64', [], ['fd00:0:0:1::'], 'no'],
    ['0.0.0.0/0', [], [], 'yes'],
    ['0.0.0.0/0', ['10.0.0.0/8'], [], 'unknown'],
    ['10.300.0.0/16', [], ['10.0.0.1'], 'unknown'],
  ])('%s except %j on %j is %s', (cidr, except, texts, expected) => {
    const family = texts[0]?.includes(':') ? 'IPv6' : 'IPv4';
    expect(inBlock(cidr, except).matches({ family, addresses: addressNumbers(texts, family) })).toBe(expected);
  });
});
