import { readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { applyBaseline } from '../../../src/repository/baseline.js';
import { CLUSTER, dnsguard, folderWith } from '../../support/cli.js';
import { endpoints, service } from '../../support/objects.js';
import { checkFolder, invalid, takeover, WITH_STATE, yaml } from './support.js';

describe('a baseline', () => {
  const USE = ['.', ...WITH_STATE, '--baseline', 'known.json'];
  const WRITE = ['.', ...WITH_STATE, '--write-baseline', 'known.json'];

  test('survives moves, lets new findings through, and reports entries that no longer match', async () => {
    const folder = folderWith({ 'a.yaml': yaml(takeover(), invalid()) });
    expect(await checkFolder(folder, WRITE)).toMatchObject({ code: 0, json: { summary: { suppressed: 2 } } });

    renameSync(join(folder, 'a.yaml'), join(folder, 'b.yaml'));
    const write = (...objects) => writeFileSync(join(folder, 'b.yaml'), `# moved\n\n${yaml(...objects)}`);
    write(invalid(), endpoints('tenant/x', ['203.0.113.7', '10.244.1.10=evil']));
    expect(await checkFolder(folder, USE)).toMatchObject({ code: 0, verdicts: [], json: { unmatched: [] } });

    write(endpoints('tenant/x', ['10.244.1.10=evil', '10.244.1.2=worse']));
    expect((await checkFolder(folder, USE)).json).toMatchObject({
      findings: [{ address: '10.244.1.2' }],
      unmatched: [{ by: 'baseline', rule: 'record-invalid', file: 'known.json' }],
    });

    write(takeover());
    expect(await checkFolder(folder, USE)).toMatchObject({ code: 0 });
    expect(await checkFolder(folder, [...USE, '--fail-on', 'unmatched'])).toMatchObject({ code: 2 });
  });

  test('works for an audit', async () => {
    const cwd = folderWith({ 'more.yaml': yaml(takeover()) });
    const audit = (...args) => dnsguard(['audit', '--state', CLUSTER, '--state', 'more.yaml', ...args], { cwd });
    expect(await audit()).toMatchObject({ code: 1 });
    expect(await audit('--write-baseline', 'known.json')).toMatchObject({ code: 0 });
    expect(await audit('--baseline', 'known.json')).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('suppressed'),
    });
  });

  test('is kept when the run that would replace it has an error, and must be a baseline', async () => {
    const folder = folderWith({ 'a.yaml': `${yaml(invalid())}---\na: b: c`, 'known.json': '{"version": 2}' });
    expect(await checkFolder(folder, WRITE)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('was not written'),
    });
    expect(readFileSync(join(folder, 'known.json'), 'utf8')).toBe('{"version": 2}');
    expect(await checkFolder(folder, USE)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('known.json: not a baseline: version is missing or wrong'),
    });
  });

  test('hides neither a warning that became an error, nor a second copy', () => {
    const entry = (severity) => ({ rule: 'r', kind: 'Service', namespace: 'a', name: 'b', key: 'k', severity });
    const left = (known, ...found) =>
      applyBaseline({ findings: found.map(entry) }, { file: 'f', entries: [entry(known)] }).findings.length;
    expect([left('warning', 'error'), left('error', 'warning'), left('error', 'error', 'error')]).toEqual([1, 0, 1]);
  });
});

describe('an ignore comment', () => {
  const comment = '# dnsguard:ignore record-invalid Our provider takes it.\n';
  const check = (text, ...args) => checkFolder({ 'a.yaml': text }, ['a.yaml', ...args]);

  test('covers its own object and rule', async () => {
    const trailing = yaml(invalid('shop/b')).replace('\n', ` ${comment}`);
    const result = await check(
      [comment + yaml(invalid('shop/a')), trailing, yaml(invalid('shop/c')), comment + yaml(takeover())].join('---\n'),
      ...WITH_STATE,
    );
    expect(result.verdicts).toEqual(['deny record-invalid shop/c', 'deny ptr-takeover tenant/x']);
    expect(result.json).toMatchObject({
      suppressed: ['a', 'b'].map((name) => ({ name, by: 'comment', reason: 'Our provider takes it.' })),
      unmatched: [{ by: 'comment', rule: 'record-invalid', file: 'a.yaml' }],
    });
  });

  test('covers the List item below it', async () => {
    const [a, b] = ['shop/a', 'shop/b'].map((path) => `- ${JSON.stringify(invalid(path))}\n`);
    expect((await check(`kind: List\nitems:\n${a}${comment}${b}`)).verdicts).toEqual(['deny record-invalid shop/a']);
    expect((await check(`kind: List\nitems:\n${comment}${a}${b}`)).verdicts).toEqual(['deny record-invalid shop/b']);
  });

  test('needs a rule and a reason', async () => {
    const { code, stderr, verdicts } = await check(
      `# dnsguard:ignore record-invalid\n# dnsguard:ignore record-invalid,typo Because.\n${yaml(invalid())}`,
    );
    expect([code, verdicts]).toEqual([2, ['deny record-invalid shop/bad']]);
    expect(stderr).toBe(
      'a.yaml:1:1: a rule and a reason are needed: # dnsguard:ignore RULE REASON\n' +
        'a.yaml:2:1: dnsguard:ignore names "typo", which is not a rule\n',
    );
  });

  test('is not reported as unmatched when its rule lacked state', async () => {
    const text = `# dnsguard:ignore ptr-takeover Agreed with shop.\n${yaml(takeover(), service('shop/a'))}`;
    expect((await check(text)).json.unmatched).toEqual([]);
  });
});
