import { expect, test } from 'vitest';
import { endpoints, networkPolicy, service } from '../../support/objects.js';
import { checkFolder, WITH_STATE, yaml } from './support.js';

const denyAll = networkPolicy('team/deny', { policyTypes: ['Egress'] });
const allowDns = networkPolicy('team/dns', { policyTypes: ['Egress'], egress: [{}] });

const prune = (state, files, ...args) =>
  checkFolder({ 'state.yaml': yaml(...state), ...files }, [
    'git',
    ...WITH_STATE,
    '--state',
    'state.yaml',
    '--prune',
    ...args,
  ]);
const pruned = ({ json }) => json.pruned.map(({ kind, namespace, name }) => `${kind} ${namespace}/${name}`);

test('removing the policy that allows DNS is caught', async () => {
  const result = await prune([denyAll, allowDns], { 'git/a.yaml': yaml(denyAll) });
  expect(result.verdicts).toEqual(['warn dns-egress-blocked team/dns']);
  expect(pruned(result)).toEqual(['NetworkPolicy team/dns']);
});

test('removing both policies, or renaming one, is clean', async () => {
  const renamed = { ...allowDns, metadata: { namespace: 'team', name: 'renamed' } };
  expect((await prune([allowDns, denyAll], { 'git/a.yaml': yaml(service('team/a')) })).verdicts).toEqual([]);
  expect((await prune([allowDns, denyAll], { 'git/a.yaml': yaml(denyAll, renamed) })).verdicts).toEqual([]);
});

test("other namespaces, what controllers made, and the cluster's own objects stay", async () => {
  const state = [
    denyAll,
    service('apps/gone', { selector: { app: 'a' } }),
    endpoints('apps/gone', ['203.0.113.1']),
    service('apps/owned', {}, { ownerReferences: [{ kind: 'Kafka', name: 'a' }] }),
    service('kube-system/flux', {}, { labels: { 'kustomize.toolkit.fluxcd.io/name': 'system' } }),
  ];
  const result = await prune(state, {
    'git/a.yaml': yaml(service('apps/a'), service('kube-system/a'), service('default/a')),
  });
  expect(pruned(result)).toEqual(['Service apps/gone', 'Service kube-system/flux']);
});

test.each([
  ['some input failed', { 'git/b.yaml': `${yaml(allowDns)}a: b: c` }],
  ['1 template not checked', { 'git/b.yaml': `{{ if .on }}\n${yaml(allowDns)}{{ end }}` }],
  ['1 root not rendered', { 'git/b/kustomization.yaml': 'resources: []' }],
  ['1 value unknown', { 'git/b.yaml': yaml(networkPolicy('team/${NAME}', {})) }],
])('nothing is taken for deleted when %s', async (cause, files) => {
  const result = await prune([denyAll, allowDns], { 'git/a.yaml': yaml(denyAll), ...files });
  expect([result.code, pruned(result), result.verdicts]).toEqual([2, [], []]);
  expect(result.stderr).toContain(`--prune can't tell what the input lacks: ${cause}`);
});
