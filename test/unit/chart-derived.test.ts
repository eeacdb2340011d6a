import fc from 'fast-check';
import { expect, test } from 'vitest';
import { activeRules, watchedResources } from '../../src/engine/catalog.js';
import { knownIds } from '../../src/engine/policy.js';
import { listingsOf } from '../../src/kube/paths.js';
import { parsePolicy } from '../../src/policy/parse.js';
import { chartFolder, parseObjects, run } from '../e2e/support/index.js';
import { describeWithTools } from '../e2e/support/suite.js';

const RUNS = Number(process.env.CHART_POLICY_RUNS ?? 12);
const SEED = Number(process.env.CHART_POLICY_SEED ?? 1);
const ON_OPENSHIFT = ['--api-versions', 'operator.openshift.io/v1'];

const mode = fc.constantFrom('off', 'off', 'audit', 'enforce');
const modes = fc.dictionary(fc.constantFrom(...knownIds.rules), mode, { maxKeys: 4 });
const override = fc.record({ namespaces: fc.constant(['a']), mode, rules: modes }, { requiredKeys: ['namespaces'] });
const configMaps = fc.record({
  namespace: fc.constantFrom('kube-system', 'dns'),
  names: fc.subarray(['coredns', 'extra'], { minLength: 1 }),
});
const policies = fc.record(
  {
    mode,
    rules: modes,
    overrides: fc.array(override, { maxLength: 2 }),
    mutations: fc.dictionary(fc.constantFrom(...knownIds.mutations), fc.constant(false)),
    clusterDns: fc.record({ configMaps: fc.array(configMaps, { maxLength: 3 }) }),
  },
  { requiredKeys: ['mode', 'rules'] },
);

async function render(policy, args = ON_OPENSHIFT) {
  const input = JSON.stringify({ policy });
  const objects = parseObjects((await run('helm', ['template', chartFolder, '-f', '-', ...args], { input })).stdout);
  const find = (kind) => objects.find((object) => object.kind === kind);
  return {
    roles: objects.filter(({ kind }) => kind.endsWith('Role')),
    webhooks: find('ValidatingWebhookConfiguration').webhooks,
    policy: parsePolicy(find('ConfigMap').data['policy.yaml'], 'policy.yaml', knownIds),
  };
}

const watchesGranted = (roles) =>
  roles.flatMap(({ metadata: { namespace = '' }, rules }) =>
    rules
      .filter(({ resources, verbs }) => verbs.includes('watch') && !resources[0].startsWith('tier.'))
      .flatMap(({ apiGroups, resources, resourceNames = [''] }) =>
        resourceNames.map((name) => `${apiGroups}/${resources} ${namespace}/${name}`),
      ),
  );

const watchesMade = (policy) =>
  watchedResources(policy).flatMap((resource) =>
    listingsOf(resource, policy).map(
      ({ namespace, name = '' }) => `${resource.group}/${resource.plural} ${namespace}/${name}`,
    ),
  );

const writesRegistered = (webhooks) =>
  webhooks
    .flatMap(({ rules = [] }) => rules)
    .flatMap(({ apiGroups, resources: [resource, subresource], operations }) => [
      ...operations.map((one) => `${one} ${apiGroups}/${resource}`),
      ...(subresource && operations.includes('UPDATE') ? [`UPDATE ${apiGroups}/${subresource}`] : []),
    ]);

const writesJudged = (policy) =>
  activeRules(policy).flatMap(({ subjects, operations }) =>
    subjects
      .filter((one) => !one.checkOnly && one.matchCondition !== false && listingsOf(one, policy).length > 0)
      .flatMap(({ group, plural, scale }) =>
        operations.flatMap((one) => {
          if (one === 'SCALE') return scale ? `UPDATE ${group}/${plural}/scale` : [];
          return one === 'AUDIT' ? [] : `${one} ${group}/${plural}`;
        }),
      ),
  );

describeWithTools('the chart', ['helm'], () => {
  test('grants and registers just what the server needs under the policy', { timeout: RUNS * 5000 }, () => {
    const agrees = async (values) => {
      const { roles, webhooks, policy } = await render(values);
      expect(new Set(watchesGranted(roles))).toEqual(new Set(watchesMade(policy)));
      expect(new Set(writesRegistered(webhooks))).toEqual(new Set(writesJudged(policy)));
    };
    return fc.assert(fc.asyncProperty(policies, agrees), { numRuns: RUNS, seed: SEED, examples: [[{}]] });
  });

  test('with every rule off sends nothing, but keeps the webhook that would need a caBundle', async () => {
    const { webhooks } = await render({ mode: 'off' });
    expect(webhooks.map(({ name, rules }) => [name, rules])).toEqual([['addresses.dnsguard.io', undefined]]);
  });

  test.each([
    ['other clusters', ['kube-system'], []],
    ['OpenShift', ['kube-system', 'openshift-dns'], ON_OPENSHIFT],
  ])("on %s, makes Roles for cluster DNS's objects in %j", async (_, namespaces, args) => {
    const roles = (await render({}, args)).roles.filter(({ metadata }) => metadata.name === 'dnsguard-cluster-dns');
    expect(roles.map(({ metadata }) => metadata.namespace)).toEqual(namespaces);
  });

  test("grants what Calico's API server asks of those who list its policies", async () => {
    expect((await render({})).roles.flatMap(({ rules }) => rules)).toEqual(
      expect.arrayContaining([
        { apiGroups: ['projectcalico.org'], resources: ['tiers'], verbs: ['get'] },
        { apiGroups: ['projectcalico.org'], resources: ['tier.networkpolicies'], verbs: ['list', 'watch'] },
        { apiGroups: ['projectcalico.org'], resources: ['tier.globalnetworkpolicies'], verbs: ['list', 'watch'] },
      ]),
    );
  });
});
