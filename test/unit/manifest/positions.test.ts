import { describe, expect, it } from 'vitest';
import { podJson, podYaml, read } from './support.js';

async function locate(text, index, field, inString) {
  const { line, column } = (await read(text)).manifests[index].source.locate(field, inString);
  return `${line}:${column}`;
}

const documents = `# first
${podYaml('a')}---
# second
apiVersion: v1
kind: Service
metadata:
  annotations:
    external-dns.kubernetes.io/target: x
base: &base {type: ExternalName}
spec:
  <<: *base
  externalIPs: [10.0.0.1, 10.0.0.2]
  twice: 1
  twice: 2
subsets:
- addresses:
  - ip: 10.0.0.1
  - ip: 10.0.0.2
`;

describe('source positions', () => {
  it.each([
    [[], '8:1'],
    [['metadata', 'annotations', { key: 'external-dns.kubernetes.io/target' }], '12:5'],
    [['spec', 'externalIPs', 1], '16:27'],
    [['subsets', 0, 'addresses', 1], '22:5'],
    [['spec', 'type'], '13:14'],
    [['spec', 'twice'], '18:3'],
    [['spec', 'absent', 3, 'field'], '14:1'],
  ])('finds %j at %s', async (field, position) => {
    expect(await locate(documents, 1, field)).toBe(position);
    expect(await locate(documents.replaceAll('\n', '\r\n'), 1, field)).toBe(position);
  });

  it('finds fields in the items of a YAML List', async () => {
    const text = `kind: List\nitems:\n  - ${podJson('a')}\n\n  - apiVersion: v1\n    kind: Pod\n    spec: {x: 1}\n`;
    expect(await locate(text, 1, [])).toBe('5:5');
    expect(await locate(text, 1, ['spec', 'x'])).toBe('7:12');
    expect(await locate(`items: [\n${podJson('a')},\n  ${podJson('b')}]`, 1, ['kind'])).toBe('3:22');
  });

  it.each([
    ['a literal block', '| # note\n    .:53 {\n\n      errors\n    }\n', '9:7'],
    ['a block with an anchor', '&c |-\n    .:53 {\n    # note\n    \terrors\n', '9:6'],
    ['a quoted string', String.raw`".:53 {\\n\n\n  errors\n}"`, '6:29'],
    ['a quoted string that kubectl wrapped', '".:53 {\\n\\n\\\n    \\ a\\n}"', '6:24'],
    ['a folded block, at its key', '>\n    a\n\n    b\n\n    c\n', '6:3'],
    ['a string that is too short, at its key', '|-\n    a\n  other: |\n    b\n    c\n', '6:3'],
  ])('finds the third line of %s', async (_name, value, position) => {
    expect(await locate(`${podYaml('a')}data:\n  Corefile: ${value}`, 0, ['data', 'Corefile'], 3)).toBe(position);
  });

  it('finds fields in JSON, on one line or indented by tabs', async () => {
    const line = `{"items":[${podJson('a'.repeat(100_000))},${podJson('b')}]}`;
    expect(await locate(line, 1, ['metadata', 'name'])).toBe(`1:${line.lastIndexOf('"name"') + 1}`);
    expect(await locate(JSON.stringify(JSON.parse(line), null, '\t'), 1, ['metadata', 'name'])).toBe('14:5');
  });
});
