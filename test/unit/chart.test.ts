import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { knownIds } from '../../src/engine/policy.js';
import { parsePolicy } from '../../src/policy/parse.js';
import { chartFolder, parseObjects, projectRoot, renderChart, run } from '../e2e/support/index.js';
import { describeWithTools } from '../e2e/support/suite.js';

describeWithTools('the chart', ['helm'], () => {
  const render = async (values) =>
    parseObjects((await renderChart(typeof values === 'string' ? values : stringify(values))).stdout);
  const find = (objects, kind) => objects.find((object) => object.kind === kind);
  const rights = (objects) =>
    objects
      .flatMap(({ kind, rules }) => (kind.endsWith('Role') ? rules : []))
      .flatMap(({ resources, verbs }) => resources.flatMap((one) => verbs.map((verb) => `${verb} ${one}`)));
  const closed = (objects) =>
    objects
      .flatMap(({ webhooks = [] }) => webhooks)
      .filter(({ failurePolicy }) => failurePolicy === 'Fail')
      .map(({ name }) => name.split('.').at(-3));

  test('passes helm lint', async () => {
    expect((await run('helm', ['lint', '--strict', chartFolder])).stdout).toContain('0 chart(s) failed');
  });

  test('runs two spread replicas that need no cluster DNS, under a disruption budget', async () => {
    const objects = await render({});
    expect(find(objects, 'Deployment').spec).toMatchObject({
      replicas: 2,
      template: {
        spec: {
          dnsPolicy: 'Default',
          topologySpreadConstraints: [{ topologyKey: 'kubernetes.io/hostname' }],
          containers: [{ securityContext: { readOnlyRootFilesystem: true, runAsGroup: 65532 } }],
        },
      },
    });
    expect(find(objects, 'PodDisruptionBudget').spec.maxUnavailable).toBe(1);
  });

  test.each([
    [{}, true],
    [{ preset: 'audit' }, false],
    [{ preset: 'audit', policy: { overrides: [{ namespaces: ['a'], mode: 'enforce' }] } }, true],
    [{ policy: { rules: { 'ptr-takeover': 'warn' } } }, false],
    [{ policy: { quarantine: { enabled: false } } }, false],
    [{ preset: 'strict' }, true],
    [{ policy: { quarantine: { enabled: true } } }, true],
    [{ preset: 'strict', policy: { quarantine: { enabled: false } } }, false],
  ])('with %j, the right to patch endpoints is %s', async (values, granted) => {
    const objects = await render(values);
    expect(rights(objects).includes('patch endpoints')).toBe(granted);
    expect(objects.filter(({ kind }) => kind === 'ValidatingAdmissionPolicy')).toHaveLength(granted ? 2 : 0);
  });

  test('with cert-manager has no right to Secrets, and may only read webhook configurations', async () => {
    const objects = await render({ certManager: { enabled: true } });
    expect(rights(objects).filter((right) => /secrets|webhook/.test(right))).toEqual([
      'list validatingwebhookconfigurations',
      'watch validatingwebhookconfigurations',
      'list mutatingwebhookconfigurations',
      'watch mutatingwebhookconfigurations',
      'get validatingwebhookconfigurations',
      'get mutatingwebhookconfigurations',
    ]);
    expect(find(objects, 'Deployment').spec.template.spec.containers[0].args).toContain(
      '--tls-cert=/etc/dnsguard/tls/tls.crt',
    );
    expect(find(objects, 'MutatingWebhookConfiguration').metadata.annotations).toEqual({
      'admissions.enforcer/disabled': 'true',
      'cert-manager.io/inject-ca-from': 'dnsguard-system/dnsguard',
    });
  });

  test("keeps AKS from changing either configuration, and adds the user's annotations", async () => {
    const objects = await render({ webhook: { annotations: { 'example.com/owner': 'platform' } } });
    const expected = { 'admissions.enforcer/disabled': 'true', 'example.com/owner': 'platform' };
    const configurations = objects.filter(({ webhooks }) => webhooks);
    expect(configurations.map(({ metadata }) => metadata.annotations)).toEqual([expected, expected]);
  });

  test('adds monitoring and a NetworkPolicy on request', async () => {
    const objects = await render({ monitoring: { enabled: true }, networkPolicy: { enabled: true } });
    expect(objects.map(({ kind }) => kind)).toEqual(expect.arrayContaining(['ServiceMonitor', 'NetworkPolicy']));
    expect(find(objects, 'PrometheusRule').spec).toEqual(
      parseObjects(readFileSync(join(chartFolder, 'alerts.yaml'), 'utf8'))[0],
    );
  });

  test.each([
    ['{}', true],
    ['preset: audit', false],
    ['policy: {mode: off}', false],
    ['policy: {mode: warn, rules: {dns-unreachable: enforce}}', false],
    ['policy: {mode: warn, rules: {ptr-takeover: enforce}}', true],
    ['{preset: audit, policy: {overrides: [{namespaces: [a], mode: enforce}]}}', true],
  ])('with %s, failing closed on addresses is %s, and the policy is valid', async (values, expected) => {
    const objects = await render(values);
    expect(closed(objects).includes('addresses')).toBe(expected);
    expect(parsePolicy(find(objects, 'ConfigMap').data['policy.yaml'], 'policy.yaml', knownIds).version).toBe(1);
  });

  test.each([
    ['{}', undefined],
    ['ruleset: 2', 2],
    ['ruleset: "2"', 2],
    ['{ruleset: latest, preset: audit}', 'latest'],
    ['policy: {ruleset: 2}', 2],
    ['{ruleset: 2, policy: null}', 2],
  ])('with %s, the policy pins the ruleset %s', async (values, ruleset) => {
    expect(parse(find(await render(values), 'ConfigMap').data['policy.yaml']).ruleset).toBe(ruleset);
  });

  test('refuses two different rulesets', async () => {
    await expect(render('{ruleset: 1, policy: {ruleset: 2}}')).rejects.toThrow('set only one');
  });

  test.each([
    [{}, [1, 2, 10]],
    [{ timeoutSeconds: 1 }, [1]],
  ])('with the webhook values %j, has the timeouts %j', async (webhook, expected) => {
    const webhooks = (await render({ webhook })).flatMap((object) => object.webhooks ?? []);
    expect(new Set(webhooks.map(({ timeoutSeconds }) => timeoutSeconds))).toEqual(new Set(expected));
  });

  test('never sends the webhook a Pod or a Secret, nor any ConfigMap without a selector', async () => {
    const webhooks = (await render({})).flatMap((object) => object.webhooks ?? []);
    const isSelective = ({ objectSelector, namespaceSelector }) =>
      objectSelector ?? namespaceSelector?.matchExpressions[0].operator === 'In';
    const resources = (list) => list.flatMap(({ rules }) => rules.flatMap((rule) => rule.resources));
    expect(resources(webhooks).filter((one) => /^(pods|secrets|etcdclusters|\*)$/.test(one))).toEqual([]);
    expect(resources(webhooks.filter((webhook) => !isSelective(webhook)))).not.toContain('configmaps');
  });

  test.each(['replica: 3', 'policy: {rules: {ptr-takeovr: warn}}', 'webhook: {url: "http://127.0.0.1"}'])(
    'refuses %s',
    async (values) => {
      await expect(render(values)).rejects.toThrow(/schema/);
    },
  );
});

describeWithTools('the alerts', ['promtool'], () => {
  test('are valid, and fire when they should', async () => {
    expect((await run('promtool', ['check', 'rules', join(chartFolder, 'alerts.yaml')])).stdout).toContain('SUCCESS');
    expect((await run('promtool', ['test', 'rules', join(projectRoot, 'test/fixtures/alerts.yaml')])).stdout).toContain(
      'SUCCESS',
    );
  });
});

describeWithTools('the workflow', ['actionlint'], () => {
  test('passes actionlint', async () => {
    expect(await run('actionlint', [join(projectRoot, '.github/workflows/test.yaml')], { check: false })).toMatchObject(
      { code: 0, stdout: '' },
    );
  });
});
