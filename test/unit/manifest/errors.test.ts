import { describe, expect, it } from 'vitest';
import { readBytes } from '../../../src/manifest/read.js';
import { collect, podJson, podYaml, read } from './support.js';

const NOT_TEXT = ': not YAML or JSON text: it holds a NUL byte. If it is UTF-16, save it with a byte-order mark';

describe('broken input', () => {
  it.each([
    ['a:\n\tb: 1', '7:1: tab characters must not be used in indentation'],
    ['a: b: c', '6:5: bad indentation of a mapping entry'],
    ['a: "open', '6:9: unexpected end of the stream within a double quoted scalar'],
    ['a: {{ .Values.a }}', '6:1: a mapping used as a key; is this an unrendered template?'],
    ['a:\n  b: .inf', '7:3: JSON has no infinity or NaN; quote the value'],
    ['a:\n  <<: 1', '7:3: a merge key needs a mapping or a list of mappings'],
    ['a: 1\n...\nb: 2', '7:1: kubectl ignores what follows; start the next document with ---'],
    ['- a', '6:1: expected a Kubernetes object, found a list'],
    ['# note\nhello', '7:1: expected a Kubernetes object, found a single value'],
    ['replicas: 1', '6:1: not a Kubernetes object: it has no apiVersion or kind'],
    ['kind: List\nitems: {}', '7:1: items must be a list'],
    ['kind: List\nitems:\n- 1', '8:3: expected a Kubernetes object, found a single value'],
    ['kind: List\nitems:\n- a: b: c', '8:7: bad indentation of a mapping entry'],
  ])('places the fault in %j and reads on', async (broken, message) => {
    const { names, errors } = await read(`${podYaml('a')}---\n${broken}\n---\n${podYaml('b')}`);
    expect(errors).toEqual([`in.yaml:${message}`]);
    expect(names).toEqual(['a', 'b']);
  });

  it.each([
    ['--- a: 1', ':1:4: only a comment may follow --- on its line'],
    ['{"a": 1\n "b": 2}', ':2:5: missed comma between flow collection entries'],
    [`{"items": [\n${podJson('a')},\n{"kind"`, ':3:8: the input ends inside the object that starts on line 3'],
    [`{"items": [\n${podJson('a')}\n{}]}`, ":3:1: expected a comma or ] in the List's items"],
    ['{"items": [\n],\n"kind" "List"}', ':3:8: missed comma between flow collection entries'],
    [Buffer.from([0x1f, 0x8b, 8, 0]), NOT_TEXT],
    [Buffer.from(podYaml('a'), 'utf16le'), NOT_TEXT],
  ])('places the fault in %j', async (input, message) => {
    expect((await read(input)).errors).toEqual([`in.yaml${message}`]);
  });

  it.each([
    '*hunter2',
    '!!int hunter2',
    '!hunter2!x y',
    '!hunter2{ y',
    '"hunter2\\q"',
    'hunter2: x',
    '[hunter2',
    '@hunter2',
  ])('does not quote the secret %s', async (value) => {
    for (const text of [`kind: Secret\npassword: ${value}\n`, `{"kind": "Secret", "password": ${value}}`]) {
      const { errors } = await read(text);
      expect(errors).toHaveLength(1);
      expect(errors[0]).not.toContain('hunter2');
    }
  });
});

describe('limits', () => {
  it('refuses a billion laughs, and a long string repeated', async () => {
    const levels = Array.from({ length: 9 }, (_, n) => `l${n + 1}: &l${n + 1} [${`*l${n},`.repeat(10)}]`);
    for (const text of [['l0: &l0 x', ...levels].join('\n'), `a: &a ${'x'.repeat(1e5)}\nb: [${'*a,'.repeat(1000)}]`]) {
      expect((await read(text)).errors).toEqual([expect.stringContaining('aliases expand past the limit')]);
    }
  });

  it.each(
    Object.entries({
      'a long chain of merge keys': Array.from(
        { length: 5000 },
        (_, n) => `m${n + 1}: &m${n + 1} {<<: *m${n}, k${n}: 1}`,
      ),
      'one mapping merged again and again': [
        `a: &a {${Array.from({ length: 2000 }, (_, n) => `k${n}: 1`)}}`,
        `b: {<<: [${'*a,'.repeat(2000)}]}`,
      ],
      'one list used as a key again and again': [`a: &a [${'1,'.repeat(2000)}]`, '*a : 1\n'.repeat(2000)],
    }),
  )('refuses %s', async (_name, lines) => {
    expect((await read(`m0: &m0 {}\n${lines.join('\n')}`)).errors).toEqual([
      expect.stringContaining('aliases expand past the limit'),
    ]);
  });

  it.each([`a: ${'['.repeat(1e5)}`, `{"a": ${'['.repeat(1e5)}`, 'a: &a [*a]', 'a: &a {<<: *a}'])(
    'refuses endless nesting (%#)',
    async (text) => {
      expect((await read(text)).errors).toEqual([expect.stringContaining('deeper than the limit of 500 levels')]);
    },
  );

  it.each(['a: ', '{"a": "'])('stops reading an object that never ends (%s)', async (head) => {
    function* endless() {
      yield Buffer.from(head);
      for (;;) yield Buffer.alloc(1 << 20, 'x');
    }
    const { errors } = await collect(readBytes('in', endless()));
    expect(errors).toEqual(['in:1:1: larger than the limit of 64 MiB for one object']);
  });
});

it.each([
  ['```yaml\napiVersion: v1\nkind: Pod\n```\n', 'Markdown code fence'],
  ['apiVersion:\u00a0v1\nkind: Pod\n', 'no-break spaces'],
])('names what pasting left in %j', async (text, cause) => {
  expect((await read(text)).errors).toEqual([expect.stringContaining(cause)]);
});
