import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { CorefileError, LimitError } from '../../../src/model/corefile/diagnostic.js';
import { parseCorefile } from '../../../src/model/corefile/parse.js';
import { formatLine, tokenize } from '../../../src/model/corefile/tokens.js';
import { judgeCorefile } from '../../support/coredns.js';
import { editedCorefiles } from '../../support/corefile-edits.js';
import { containerWith, lines, PATH, read, readerOf } from './support.js';

const words = (text) => [...tokenize(text, PATH)].map((token) => token.text);

/** Each block as `keys: directive | directive`. */
function outline(text, container = containerWith()) {
  const join = (tokens) => tokens.map((token) => token.text).join(' ');
  const { blocks } = parseCorefile(lines(text), PATH, container);
  return blocks.map(({ keys, directives }) => `${join(keys)}: ${[...directives.values()].map(join).join(' | ')}`);
}

describe('words', () => {
  test.each([
    ['a\u00a0b\tc', ['a', 'b', 'c']],
    ['\ufeffa\r\nb\r\n', ['a', 'b']],
    ['a#b c\nd', ['a', 'd']],
    ['"a # b" c"d"', ['a # b', 'c"d"']],
    ['"a\\"b\\.c" ""', ['a"b\\.c', '']],
    ['"never closed\n}', ['never closed\n}']],
    ['.:53{ }', ['.:53{', '}']],
  ])('%j', (text, expected) => expect(words(text)).toEqual(expected));

  test('a quoted line break counts for the lines after it', () => {
    expect([...tokenize('"a\nb" c\nd', PATH)].map(({ line }) => line)).toEqual([1, 2, 3]);
  });
});

describe('blocks', () => {
  test.each([
    ['a, ; b {; log; }', ['a b: log']],
    ['a; {; log; }', ['a: log']],
    ['{; log; }', [': log']],
    ['a; log; errors', ['a: log | errors']],
    ['a {; log; }; }', ['a: log', '}: ']],
    ['a {; log x; errors; log y; }', ['a: log x log y | errors']],
    ['a {; cache {; }', ['a: cache { }']],
    ['(s) {; log; }; a {; import s; }; b {; import s; }', ['a: log', 'b: log']],
    ['(s) {; force_tcp; }; a {; forward . x {; import s; }; }', ['a: forward . x { force_tcp }']],
  ])('%s', (text, expected) => expect(outline(text)).toEqual(expected));

  test('variables are put in without splitting words', () => {
    const container = containerWith({}, { PORT: '54', TO: 'x y' });
    const [{ keys, directives }] = parseCorefile('a:{$PORT} {\nforward . {%TO%}\n}', PATH, container).blocks;
    expect([keys[0].text, directives.get('forward')[2].text]).toEqual(['a:54', 'x y']);
  });

  test("a message quotes a variable's name in the mended line", () => {
    expect(read('. {; forward {$TO}; }', '1.11.3', containerWith({}, { TO: '192.0.2.1' })).fix).toBe(
      'Write `forward . {$TO}`.',
    );
  });
});

describe('imports', () => {
  const files = {
    '/etc/coredns/custom/b.server': 'b {\nimport ../log\n}',
    '/etc/coredns/custom/a.server': 'a {\n}',
    '/etc/coredns/log': 'log',
    '/etc/coredns/ping': 'import pong',
    '/etc/coredns/pong': 'import ping',
  };

  test('come in order, each relative to the file that has it', () => {
    expect(outline('import custom/*.server; import none/*', containerWith(files))).toEqual(['a: ', 'b: log']);
  });

  test.each([
    ['import ping', 'importing itself'],
    ['(s) {; import s; }; a {; import s; }', 'importing itself'],
    ['a {; import s; }; (s) {; log; }', 'no snippet `s` stands above'],
    ['import */*.server', 'more than the one'],
    ['import a b', 'exactly one'],
  ])('%s is refused', (text, message) => expect(() => outline(text, containerWith(files))).toThrow(message));

  test('that cannot be read are noted, and may have defined a snippet', () => {
    const unknown = { env: () => undefined, read: () => 'unknown', list: () => undefined };
    const { unread } = parseCorefile('import /x/*\na {\nimport s\n}', PATH, unknown);
    expect(unread.map(({ path }) => path)).toEqual(['/x/*', 's']);
  });

  test.each([
    [
      'imports',
      Array.from({ length: 30 }, (_, i) => `(s${i + 1}) {; import s${i}; import s${i}; }`).join('; ') +
        '; a {; import s30; }',
    ],
    ['words', `a {; log ${'x '.repeat(300_000)}; }`],
    [
      'regular expressions',
      `a {; template IN A {; match ${Array.from({ length: 99 }, (_, i) => `${i}a{1000}`).join(' ')}; }; }`,
    ],
    ['zones', `${'10.0.0.0/9 '.repeat(200)}{; }`],
  ])('too many %s are past a limit, which is no refusal', (what, text) => {
    expect(() => read(`(s0) {; log; }; ${text}`)).toThrow(
      expect.objectContaining({ constructor: LimitError, message: expect.stringContaining(what) }),
    );
  });
});

describe('fuzzing', () => {
  const numRuns = Number(process.env.COREFILE_FUZZ_RUNS ?? 500);
  const pieces = [
    '{',
    '}',
    '"',
    '\\',
    '#',
    '\n',
    '\n',
    ' ',
    ' ',
    '\r',
    ',',
    '.',
    ':',
    '53',
    '{$A}',
    '{$',
    '(s)',
    'import ',
    's',
    '*',
    '/',
  ];
  const names = [
    'forward',
    'kubernetes',
    'rewrite',
    'name',
    'regex',
    'hosts',
    'template',
    'acl',
    'cache',
    'bind',
    'constructor',
    '__proto__',
  ];
  const noise = fc
    .array(
      fc.oneof(
        fc.constantFrom(...pieces, ...names.map((name) => `${name} `)),
        fc.string({ unit: 'binary', maxLength: 3 }),
      ),
      { size: 'medium' },
    )
    .map((all) => all.join(''));
  const damaged = fc
    .tuple(editedCorefiles, fc.nat(500), noise)
    .map(([text, at, junk]) => text.slice(0, at) + junk.slice(0, 12) + text.slice(at));
  const texts = fc.oneof(noise, damaged, editedCorefiles);

  test('any text loads or is refused at one of its lines, on any release', () => {
    const property = fc.property(texts, fc.constantFrom('1.6.0', '1.8.4', '1.11.3', '1.14.7'), (text, version) => {
      const result = readerOf(text).readAs(version);
      if (!(result instanceof CorefileError)) return void expect(result.version).toBe(version);
      expect(result.place.line).toBeLessThanOrEqual(text.split('\n').length);
      expect(result.fix).toMatch(/\.$/);
    });
    fc.assert(property, { numRuns, seed: 1 });
  });

  test('skipping releases finds one that starts exactly when trying each does', () => {
    const releases = Array.from({ length: 90 }, (_, i) => `1.${6 + Math.floor(i / 10)}.${i % 10}`);
    const property = fc.property(editedCorefiles, (text) => {
      const reader = readerOf(text);
      expect(reader.readFrom('1.6.0').version).toBe(releases.find((release) => reader.readAs(release).version));
    });
    fc.assert(property, { numRuns: numRuns / 10, seed: 2 });
  });

  test('no text makes a rule throw, or gives a message without bounds', () => {
    const property = fc.property(texts, (text) => judgeCorefile(text).every(({ message }) => message.length < 1000));
    fc.assert(property, { numRuns: numRuns / 2, seed: 3 });
  });

  test('words survive being written as a line', () => {
    const word = fc
      .string({ unit: fc.constantFrom('a', ' ', '#', '"', '{', '\n') })
      .filter((text) => !text.startsWith('"'));
    fc.assert(
      fc.property(fc.array(word), (all) => void expect(words(formatLine(all.map((text) => ({ text }))))).toEqual(all)),
      { numRuns, seed: 4 },
    );
  });
});
