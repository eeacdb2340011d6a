// One unknown silences only the findings that could depend on it.
import { describe, expect, test } from 'vitest';
import { configMap, corefile } from '../../support/coredns.js';
import { loadBalancer, networkPolicy, service } from '../../support/objects.js';
import { deployment } from '../../support/workloads.js';
import { checkFolder, WITH_STATE, yaml } from './support.js';

const fatal = corefile('hosts {\n192.0.2.1 a.example\n}');
const LOSES_NAMES = ['deny corefile-loses-names kube-system/coredns'];

describe("a variable in a Namespace's label", () => {
  const labelled = (name) => ({
    apiVersion: 'v1',
    kind: 'Namespace',
    metadata: { name, labels: { stage: '${STAGE}' } },
  });
  const toProduction = { namespaceSelector: { matchLabels: { stage: 'production' } } };
  const policy = networkPolicy('shop/out', { policyTypes: ['Egress'], egress: [{ to: [toProduction] }] });
  const check = async (...objects) =>
    (await checkFolder({ 'a.yaml': yaml(...objects) }, ['.', ...WITH_STATE])).verdicts;

  test('says nothing about other namespaces', async () => {
    expect(await check(labelled('unrelated'), policy)).toContain('warn dns-egress-blocked shop/out');
  });

  test("may open the way to cluster DNS, if it is that namespace's", async () => {
    expect(await check(labelled('kube-system'), policy)).toEqual([]);
  });

  test('may be what lets its pods in to cluster DNS', async () => {
    const guard = networkPolicy('kube-system/in', { ingress: [{ from: [toProduction] }] });
    expect(await check(guard)).not.toEqual([]);
    expect(await check(labelled('shop'), guard)).toEqual([]);
  });
});

test("a variable in a Corefile's comment can't mend it, and one in a directive may", async () => {
  const check = async (text) => (await checkFolder({ 'a.yaml': yaml(configMap({ Corefile: text })) })).verdicts;
  expect(await check(`# managed by \${TEAM}\n${fatal}`)).toEqual(LOSES_NAMES);
  expect(await check(fatal.replace('a.example', 'a.example\n${MORE}'))).toEqual([]);
});

describe('a patch that is not rendered', () => {
  const check = async (object, patch) => {
    const target = { kind: object.kind, name: object.metadata.name };
    const kustomization = { resources: ['a.yaml'], patches: [{ target, patch: JSON.stringify(patch) }] };
    return (await checkFolder({ 'kustomization.yaml': JSON.stringify(kustomization), 'a.yaml': yaml(object) }))
      .verdicts;
  };
  const merging = (metadata, more = {}) => ({
    apiVersion: 'v1',
    kind: 'Any',
    metadata: { name: 'a', ...metadata },
    ...more,
  });
  const note = { annotations: { 'example.com/owner': 'dns' } };

  test.each([
    [merging(note), LOSES_NAMES],
    [[{ op: 'add', path: '/metadata/annotations/example.com~1owner', value: 'dns' }], LOSES_NAMES],
    [merging(note, { data: { Corefile: corefile() } }), []],
    [[{ op: 'replace', path: '/data/Corefile', value: corefile() }], []],
  ])('%j leaves %j', async (patch, expected) => {
    expect(await check(configMap({ Corefile: fatal }), patch)).toEqual(expected);
  });

  test('silences an object if a rule reads the annotation', async () => {
    const broken = loadBalancer('shop/web', { hostname: 'a..example.com' });
    const mended = { annotations: { 'external-dns.alpha.kubernetes.io/hostname': 'a.example.com' } };
    expect(await check(broken, merging(note))).toEqual([expect.stringContaining('record-invalid')]);
    expect(await check(broken, merging(mended))).toEqual([]);
  });
});

test.each([
  ['Widget', '%NAME%', 0],
  ['Widget', '[', 2],
  ['Service', '%NAME%', 2],
])('a %s that %s keeps from parsing exits %i', async (kind, text, code) => {
  const files = {
    'a.yaml': `apiVersion: example.com/v1\nkind: ${kind}\nmetadata: {name: a}\nspec:\n  hosts:\n  - ${text}.example.com\n`,
  };
  expect(await checkFolder(files)).toMatchObject({ code, json: { summary: { complete: false } } });
});

test.each([
  [['shop'], ['warn host-unresolvable jobs/worker']],
  [['shop', 'jobs'], []],
  [['shop', 'other'], []],
  [[], []],
])('without state, a short name whose Services are in %j gives %j', async (namespaces, expected) => {
  const worker = deployment('jobs/worker', { env: { URL: 'http://queue:80' } });
  const queues = namespaces.map((one) => service(`${one}/queue`, { selector: { app: 'queue' } }));
  expect((await checkFolder({ 'a.yaml': yaml(worker, ...queues) })).verdicts).toEqual(expected);
});
