import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, it, onTestFinished } from 'vitest';
import { stringify } from 'yaml';
import { readBytes, readManifests } from '../../../src/manifest/read.js';
import { toYamlDocument } from '../../../src/manifest/write.js';
import { collect, pod, podJson, podYaml, read } from './support.js';

const list = { apiVersion: 'v1', items: [pod('a'), pod('b')], kind: 'List' };
const untyped = [{ metadata: { name: 'a' } }, { metadata: { name: 'b' } }];

describe('reading', () => {
  it('reads every scalar, merge and duplicate key as kubectl does', async () => {
    const { objects, errors } = await collect(readManifests(['test/fixtures/manifests/dialect.yaml']));
    expect(errors).toEqual([]);
    expect(objects).toEqual([JSON.parse(readFileSync('test/fixtures/manifests/dialect.json', 'utf8'))]);
  });

  it.each(
    Object.entries({
      documents: `${podYaml('a')}---\n${podYaml('b')}`,
      'empty documents': `---\n# nothing\n--- # more\n\n---\nnull\n---\n${podYaml('a')}...\n---\n${podYaml('b')}---`,
      'no last newline': `${podYaml('a')}---\n${podYaml('b').trimEnd()}`,
      'concatenated JSON': `${podJson('a')}${podJson('b')}`,
      'JSON and YAML': `${podJson('a')}\n---\n${podYaml('b')}`,
      'JSON with a trailing comma': `${podJson('a').replace(/}$/, ',}')}\n${podJson('b')}`,
      'flow YAML': `{apiVersion: v1, kind: List, items: [${podJson('a')}, ${podJson('b')}]}`,
      'a JSON List': JSON.stringify(list, null, 4),
      'a List, indented': stringify(list),
      'a List, as kubectl prints it': stringify(list, { indentSeq: false }).replaceAll('\n-', '\n# note\n\n-'),
      'nested Lists': stringify({ ...list, items: [list] }),
      'empty Lists': `kind: List\nitems:\n---\nkind: List\nitems: []\n---\n${stringify(list)}`,
      'a typed List': JSON.stringify({ kind: 'PodList', apiVersion: 'v1', items: untyped }),
      'a typed List with its kind last': JSON.stringify({ apiVersion: 'v1', items: untyped, kind: 'PodList' }),
      'a typed YAML List with its kind last': stringify({ apiVersion: 'v1', items: untyped, kind: 'PodList' }),
      'anchors across items': `v: &v v1\nitems:\n- &a {apiVersion: *v, kind: Pod, metadata: {name: a}}\n- <<: *a\n  metadata: {name: b}\nkind: List`,
    }),
  )('reads %s', async (_name, text) => {
    expect(await read(text)).toMatchObject({ objects: [pod('a'), pod('b')], errors: [] });
  });

  const text = `# é\n${podYaml('a')}note: |\n  ✓\n  😀\n---\n${podYaml('b')}`;
  it.each(
    Object.entries({
      CRLF: text.replaceAll('\n', '\r\n'),
      CR: text.replaceAll('\n', '\r'),
      'a byte-order mark': `\ufeff${text}`,
      'joined files with byte-order marks': `\ufeff${text.replace('---\n', '---\n\ufeff')}`,
      'UTF-16 from PowerShell': Buffer.from(`\ufeff${text.replaceAll('\n', '\r\n')}`, 'utf16le'),
      'big-endian UTF-16': Buffer.from(`\ufeff${text}`, 'utf16le').swap16(),
      'a Latin-1 comment': Buffer.concat([Buffer.from('# café\n', 'latin1'), Buffer.from(text)]),
    }),
  )('reads %s, even a byte at a time', async (_name, input) => {
    const expected = { objects: [{ ...pod('a'), note: '✓\n😀\n' }, pod('b')], errors: [] };
    expect(await read(input)).toMatchObject(expected);
    expect(await read(input, 1)).toMatchObject(expected);
  });

  it('reads a chain of 600 merge keys', async () => {
    const chain = Array.from({ length: 600 }, (_, n) => `m${n + 1}: &m${n + 1} {<<: *m${n}, k${n + 1}: ${n + 1}}`);
    const { objects, errors } = await read(`${podYaml('a')}m0: &m0 {k0: 0}\n${chain.join('\n')}`);
    expect(errors).toEqual([]);
    expect(Object.values(objects[0].m600)).toEqual(Array.from({ length: 601 }, (_, n) => n));
  });

  it('keeps variables as text, even between brackets', async () => {
    const { objects } = await read(`${podYaml('a')}spec: {ips: [\${A}, x.\${B:=b}], \${KEY}: "\${C}"}`);
    expect(objects[0].spec).toEqual({ ips: ['${A}', 'x.${B:=b}'], '${KEY}': '${C}' });
  });

  it('reads back any List, wherever the chunks end', async () => {
    const values = fc.array(fc.oneof(fc.jsonValue(), fc.string({ unit: fc.constantFrom(...'"\\{}[]-: \n#\'') })));
    await fc.assert(
      fc.asyncProperty(values, fc.integer({ min: 1, max: 99 }), async (specs, chunkSize) => {
        const items = JSON.parse(JSON.stringify(specs.map((spec) => ({ ...pod('a'), spec, data: { items: [spec] } }))));
        const whole = { apiVersion: 'v1', padding: 'x'.repeat(5000), items, kind: 'List' };
        for (const input of [JSON.stringify(whole), JSON.stringify(whole, null, 2), toYamlDocument(whole)]) {
          const { objects, errors } = await read(input, chunkSize);
          expect(errors).toEqual([]);
          expect(JSON.parse(JSON.stringify(objects))).toEqual(items);
        }
      }),
      { seed: 1, numRuns: 60 },
    );
  });

  it.each([
    ['JSON', '{"apiVersion": "v1", "items": [', `${podJson('a')},\n`],
    ['YAML', 'apiVersion: v1\nitems:\n', `- ${podJson('a')}\n`],
  ])('yields the items of a %s List before it ends', async (_syntax, head, item) => {
    function* endless() {
      yield Buffer.from(head);
      for (;;) yield Buffer.from(item);
    }
    let count = 0;
    for await (const result of readBytes('in', endless())) {
      expect(result.object).toEqual(pod('a'));
      if (++count === 1000) break;
    }
    expect(count).toBe(1000);
  });

  it('reads folders in order, without hidden entries, other files, FIFOs or link loops', async () => {
    const folder = mkdtempSync(join(tmpdir(), 'dnsguard-'));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    for (const name of ['b', '.github', 'empty']) mkdirSync(join(folder, name));
    const files = {
      'a.yml': podYaml('a'),
      'b/b.json': podJson('b'),
      'c.YAML': podYaml('c'),
      'x.md': '{',
      '.github/x.yaml': '{',
    };
    for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), content);
    symlinkSync(folder, join(folder, 'loop'));
    execFileSync('mkfifo', [join(folder, 'fifo.yaml')]);
    symlinkSync('fifo.yaml', join(folder, 'link.yaml'));

    const { names, errors } = await collect(readManifests([join(folder, 'gone'), join(folder, 'empty'), folder]));
    expect(names).toEqual(['a', 'b', 'c']);
    expect(errors).toEqual([
      `${folder}/gone: no such file or folder`,
      `${folder}/empty: the folder has no .yaml, .yml or .json file`,
    ]);
  });
});

describe('writing', () => {
  it('quotes what kubectl would take for another type', () => {
    const values = ['y', 'off', '010', '0o7', '0X1f', '1_0', '1e3', '~', '', '<<', '.inf'];
    expect(toYamlDocument({ values })).toBe(`---\nvalues:\n${values.map((value) => `- '${value}'\n`).join('')}`);
  });

  it.each([`${podYaml('a')}big: 9223372036854775807`, podJson('a').replace(/}$/, ',"big":9223372036854775807}')])(
    'keeps every digit of an int64',
    async (input) => {
      expect(toYamlDocument((await read(input)).objects[0])).toContain('\nbig: 9223372036854775807\n');
    },
  );
});
