import { join } from 'node:path';
import { stringify } from 'yaml';
import { describe, expect, test } from 'vitest';
import { CLUSTER, dnsguard, fileWith, folderWith } from '../support/cli.js';
import { configMap, corefile, deployment } from '../support/coredns.js';

const KEEP_TTL = corefile('cache {\nkeepttl\n}');
const check = (...args) => dnsguard(['check', ...args, '-o', 'json']);

describe('a bare Corefile', () => {
  test('is denied at its own line, without a word on the ruleset', async () => {
    const file = fileWith(`\ufeff${corefile('reload 30').replaceAll('\n', '\r\n')}`, 'Corefile');
    const { code, json } = await check(file);
    expect([code, json.findings]).toMatchObject([1, [{ rule: 'corefile-invalid', file, line: 6 }]]);
  });

  test('is judged for the release that is named, or else for any', async () => {
    const file = fileWith(KEEP_TTL, 'Corefile');
    const runs = await Promise.all(
      [[], ['--coredns-version', 'v1.10'], ['--coredns-version', '1.10.1']].map((flags) => check(file, ...flags)),
    );
    expect(runs.map(({ code, json }) => [code, json.findings.length])).toEqual([
      [0, 0],
      [1, 1],
      [0, 0],
    ]);
  });

  test('is no update of the one before it', async () => {
    const folder = folderWith({
      'a.corefile': corefile('cache 30s'),
      'b.corefile': corefile('cache 0'),
      'c.corefile': corefile('cache 0'),
    });
    const { json } = await check(...['a', 'b', 'c'].map((name) => join(folder, `${name}.corefile`)));
    expect(json.findings.map(({ action }) => action)).toEqual(['warn', 'deny', 'deny']);
  });

  test('with a version that is none is a clear error', async () => {
    const { code, stderr } = await check(fileWith(KEEP_TTL, 'Corefile'), '--coredns-version', 'latest');
    expect([code, stderr]).toEqual([2, expect.stringContaining('must be a release')]);
  });
});

describe('a Corefile in a ConfigMap', () => {
  const yamlOf = (...objects) => objects.map((object) => stringify(object)).join('---\n');
  const latest = ['--ruleset', 'latest', '--state', CLUSTER];

  test('is reported at its line of the YAML file, in SARIF too', async () => {
    const text = yamlOf(deployment(), configMap(corefile('reload 30')));
    const { json } = await dnsguard(['check', fileWith(text), ...latest, '-o', 'sarif']);
    const [{ physicalLocation }] = json.runs[0].results[0].locations;
    expect(text.split('\n')[physicalLocation.region.startLine - 1].trim()).toBe('reload 30');
  });

  test('is denied only if the last state cannot run it', async () => {
    const state = fileWith(yamlOf(configMap(corefile()), deployment('1.8.4')));
    const upgrade = (...objects) =>
      check(fileWith(yamlOf(configMap(KEEP_TTL), ...objects)), ...latest, '--state', state);
    const [half, whole] = await Promise.all([upgrade(), upgrade(deployment('1.10.1'))]);
    expect([half.code, whole.code, whole.json.findings]).toEqual([1, 0, []]);
  });
});
