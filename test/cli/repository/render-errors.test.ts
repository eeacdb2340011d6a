import { expect, test } from 'vitest';
import { toolPath } from '../../../scripts/tools/find.js';
import { describeWithTools } from '../../e2e/support/suite.js';
import { dnsguard, folderWith } from '../../support/cli.js';

const secret = (more) => `apiVersion: v1\nkind: Secret\nmetadata: {name: a}\n${more}`;
const kustomization = (text, more = {}) => ({ 'kustomization.yaml': text, 's.yaml': secret(''), ...more });
const generator = (fields) => kustomization(`secretGenerator: [{name: a, ${fields}}]`);
const chart = (template, more = {}) => ({
  'Chart.yaml': 'apiVersion: v2\nname: app\nversion: 1.0.0',
  'values.yaml': 'password: hunter2',
  'templates/a.yaml': template,
  ...more,
});

/** Each root fails, and with most of them the program prints the password. */
const ROOTS = {
  literal: [generator('literals: [a=hunter2, hunter2]'), "a generator's literals is not KEY=VALUE"],
  file: [generator('files: [password=hunter2]'), "a generator's files names no file"],
  env: [generator('envs: [password=hunter2]'), "a generator's envs names no file"],
  remote: [generator('files: [password=me@hunter2]'), "it needs a generator's file from the network"],
  url: [kustomization('resources: ["https://me:a/hunter2@git.invalid/a"]'), 'https://***@git.invalid/a'],
  field: [generator('literal: [a=hunter2]'), 'there is no field literal'],
  merge: [generator('behavior: merge, literals: [a=hunter2]'), 'the generator a has nothing to merge with'],
  patch: [kustomization('resources: [s.yaml]\npatches: [{patch: "data: {a: hunter2}"}]'), 'a patch is neither'],
  alias: [kustomization('resources: [s.yaml]', { 's.yaml': secret('a: *hunter2') }), 's.yaml: an alias without'],
  gone: [kustomization('resources: [gone.yaml]'), 'there is no file gone.yaml'],
  twice: [kustomization('resources: [s.yaml, t.yaml]', { 't.yaml': secret('') }), 't.yaml: the object Secret'],
  fail: [chart('{{ fail (print "bad " .Values.password) }}'), 'templates/a.yaml:1: the chart refuses'],
  required: [chart('a: {{ required "Set db.host" .Values.host }}'), 'templates/a.yaml:1: Set db.host'],
  nil: [chart('a: {{ .Values.db.host }}'), '.Values.db.host lies under a value that is not set'],
  range: [chart('{{ range .Values.password }}{{ end }}'), 'templates/a.yaml:1: a value has the wrong type'],
  tpl: [chart('{{ tpl (print .Values.password "{{") . }}'), 'given to tpl'],
  output: [chart('a: *{{ .Values.password }}'), 'templates/a.yaml: an alias without'],
  values: [chart('', { 'values.yaml': 'a: *hunter2' }), 'values.yaml: an alias without'],
  function: [chart('{{ semver (print .Values.password) }}'), 'the function semver failed'],
  schema: [
    chart('', { 'values.schema.json': '{"properties": {"password": {"pattern": "^x$"}}}' }),
    'password does not fit values.schema.json',
  ],
};

describeWithTools('a root that fails to render', ['kubectl', 'helm'], () => {
  const files = Object.entries(ROOTS).flatMap(([root, [own]]) =>
    Object.entries(own).map(([name, text]) => [`${root}/${name}`, text]),
  );
  const check = (...args) =>
    dnsguard(['check', '--render', ...args], { cwd: folderWith(Object.fromEntries(files)), env: { PATH: toolPath } });

  test('gets its cause, and no password', async () => {
    const { code, json, stdout, stderr } = await check('.', '-o', 'json');
    expect(code).toBe(2);
    expect(Object.fromEntries(json.roots.map(({ path, reason }) => [path, reason]))).toEqual(
      Object.fromEntries(Object.entries(ROOTS).map(([root, [, cause]]) => [root, expect.stringContaining(cause)])),
    );
    expect(stdout + stderr).not.toContain('hunter2');
  });

  test.each(['text', 'sarif', 'openreports', 'yaml'])('gets the same as %s', async (format) => {
    const { stdout, stderr } = await check('literal', 'fail', '-o', format);
    expect(stderr).toContain('KEY=VALUE');
    expect(stdout + stderr).not.toContain('hunter2');
  });
});
