import { expect, test } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { loadPolicy } from '../../src/engine/policy.js';
import { renderChart } from '../e2e/support/dnsguard.js';
import { describeWithTools } from '../e2e/support/suite.js';
import { CLUSTER, dnsguard, fileWith } from '../support/cli.js';

describeWithTools("--policy with the chart's forms", ['helm'], () => {
  test.each([
    ['no policy', 'image: {repository: registry.example.com/dnsguard}'],
    ['a preset and a ruleset', 'preset: strict\nruleset: latest'],
    ['keys over a preset', 'preset: audit\npolicy: {mutations: {external-dns-ttl: true, service-annotations: no}}'],
    ['a bare off', 'policy: {rules: {ptr-ambiguous: off}, overrides: [{namespaces: [lab], mode: off}]}'],
    [
      'a date and an address',
      'policy: {grants: [{cidrs: ["2001:db8::/64"], namespaces: [a], reason: R., expires: 2030-01-01}]}',
    ],
  ])('values with %s mean the policy that Helm renders', async (_, values) => {
    const { stdout } = await renderChart(values);
    const configMap = parseAllDocuments(stdout).find((one) => one.getIn(['metadata', 'name']) === 'dnsguard-policy');
    const rendered = await loadPolicy(fileWith(configMap.getIn(['data', 'policy.yaml'])));
    expect(await loadPolicy(fileWith(values))).toEqual(rendered);
    expect(await loadPolicy(fileWith(String(configMap)))).toEqual(rendered);
    expect(await loadPolicy(fileWith(JSON.stringify(configMap.toJS())))).toEqual(rendered);
    expect(await loadPolicy(fileWith(stdout))).toEqual(rendered);
  });
});

test.each([
  ['preset: audit\npolicy:\n  mode: loud', /input\.yaml:3:3: policy\.mode: must be/],
  ['preset: lax', /input\.yaml:1:1: preset: must be one of default, audit, strict/],
  [
    'kind: ConfigMap\ndata:\n  policy.yaml: |\n    version: 1\n    mode: loud',
    /\(its policy\.yaml\):2:1: mode: must be/,
  ],
])('a fault in %j is found where it is', async (text, message) => {
  await expect(loadPolicy(fileWith(text))).rejects.toThrow(message);
});

test('--installed-policy and --policy exclude each other', async () => {
  const result = await dnsguard(['audit', '--installed-policy', '--policy', 'x']);
  expect(result).toMatchObject({ code: 2, stderr: expect.stringContaining('cannot be used with') });
});

test('audit -n reports on one namespace of a snapshot', async () => {
  const audit = (namespace) => dnsguard(['audit', '--state', CLUSTER, '-n', namespace, '-o', 'json']);
  const [tenant, shop] = [await audit('tenant'), await audit('shop')];
  expect(new Set(tenant.json.findings.map(({ namespace }) => namespace))).toEqual(new Set(['tenant']));
  expect([tenant.code, shop.code]).toEqual([1, 0]);
});
