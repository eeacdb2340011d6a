import { mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { describeWithTools } from '../../e2e/support/suite.js';
import { fileWith, folderWith } from '../../support/cli.js';
import { networkPolicy, service } from '../../support/objects.js';
import { configMap, corefile, deployment } from '../../support/workloads.js';
import { CHART, flux, helmRelease } from './gitops.js';
import { checkFolder, committed, git, invalid, lineOf, yaml } from './support.js';

/** Commits `before`, makes the changes in the working tree, and checks them. Null deletes a file. */
function checkChange(before, changes, args = ['.']) {
  const folder = committed(before);
  for (const [name, text] of Object.entries(changes)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    if (text === null) rmSync(join(folder, name));
    else writeFileSync(join(folder, name), text);
  }
  return checkFolder(folder, [...args, '--base', 'HEAD']);
}

const web = (host, path = 'shop/web') => yaml(deployment(path, { env: { MODE: 'fast', DB_HOST: host } }));
const shop = { 'web.yaml': web('database'), 'db.yaml': yaml(service('shop/database')) };
const [DENIED, WARNED] = ['deny', 'warn'].map((action) => [`${action} name-lost shop/web`]);

describe('a Service that goes', () => {
  test('is an error on the field that names it, said once', async () => {
    const { code, verdicts, places, json } = await checkChange(shop, { 'db.yaml': yaml(service('shop/database2')) });
    expect([code, verdicts, places]).toEqual([1, DENIED, [`web.yaml:${lineOf(shop['web.yaml'], 'database')}`]]);
    expect(json.findings[0].message).toContain('There would be no Service database in shop.');
  });

  test.each([
    ['with its callers', { 'db.yaml': yaml(service('shop/pg')), 'web.yaml': web('pg') }, []],
    ['to another file', { 'db.yaml': null, 'data/db.yaml': shop['db.yaml'] }, []],
    [
      'to another root',
      { 'db.yaml': null, 'data/db.yaml': shop['db.yaml'], 'data/kustomization.yaml': 'resources: [db.yaml]' },
      [],
    ],
    ['to another namespace', { 'db.yaml': yaml(service('data/database')) }, DENIED],
    [
      'while its caller is renamed',
      { 'db.yaml': null, 'web.yaml': web('database', 'shop/api') },
      ['deny name-lost shop/api'],
    ],
    ['for a release that may make it', { 'db.yaml': yaml(helmRelease('shop/database')) }, WARNED],
    ['for a chart that is not rendered', { 'db.yaml': null, 'db/Chart.yaml': CHART }, WARNED],
    ['for one whose name is a variable', { 'db.yaml': yaml(service('shop/${NAME}')) }, WARNED],
  ])('%s', async (_, changes, verdicts) => expect((await checkChange(shop, changes)).verdicts).toEqual(verdicts));

  test.each([
    [
      "the kubelets' configuration",
      DENIED,
      configMap('kube-system/kubelet-config', { kubelet: 'clusterDomain: corp.test' }),
    ],
    [
      'only the Corefile',
      WARNED,
      configMap('kube-system/coredns', { Corefile: corefile().replace('cluster.local', 'corp.test') }),
    ],
  ])('under a domain that %s gives', async (_, expected, giving) => {
    const before = { ...shop, 'web.yaml': web('database.shop.svc.corp.test') };
    const { verdicts } = await checkChange(before, { 'db.yaml': null }, ['.', '--state', fileWith([giving])]);
    expect(verdicts).toEqual(expected);
  });

  test('from another root is a warning, and one that an alternative still has is no less lost', async () => {
    const root = (name, files) => ({
      [`${name}/kustomization.yaml`]: `resources: [${Object.keys(files)}]`,
      ...Object.fromEntries(Object.entries(files).map(([file, text]) => [`${name}/${file}`, text])),
    });
    const apart = { ...root('web', { 'a.yaml': shop['web.yaml'] }), ...root('db', { 'a.yaml': shop['db.yaml'] }) };
    expect((await checkChange(apart, { 'db/a.yaml': yaml(service('shop/pg')) })).verdicts).toEqual(WARNED);
    const alternatives = { ...root('production', shop), ...root('staging', { 'db.yaml': shop['db.yaml'] }) };
    expect((await checkChange(alternatives, { 'production/db.yaml': yaml(service('shop/pg')) })).verdicts).toEqual(
      DENIED,
    );
  });

  test('with the release or the namespace that Flux gave it', async () => {
    const apps = (targetNamespace) => yaml(flux('web', 'web'), flux('db', 'db', { targetNamespace }));
    const files = {
      'flux/a.yaml': apps('shop'),
      'web/a.yaml': web('database-rw'),
      'db/a.yaml': yaml(helmRelease('any/database')),
    };
    expect((await checkChange(files, { 'flux/a.yaml': apps('data') })).verdicts).toEqual(WARNED);
  });
});

describe('a setting that named a Service', () => {
  test.each([
    ['databse', DENIED],
    ['zebra', WARNED],
    ['db.example.com', []],
    ['other', []],
    ['pg-rw', []],
  ])('and now holds %s', async (host, verdicts) => {
    const files = { ...shop, 'more.yaml': yaml(service('shop/other'), helmRelease('shop/pg')) };
    expect((await checkChange(files, { 'web.yaml': web(host) })).verdicts).toEqual(verdicts);
  });

  test('or whose pods moved away from it', async () => {
    expect((await checkChange(shop, { 'web.yaml': web('database', 'front/web') })).verdicts).toEqual([
      'deny name-lost front/web',
    ]);
  });

  test("of a release, where only a slip shows, in another release's values", async () => {
    const files = (host) => ({
      'a.yaml': yaml(helmRelease('shop/loki'), helmRelease('shop/web', { url: `http://${host}.shop.svc` })),
    });
    expect((await checkChange(files('loki-gateway'), files('loki-gatewy'))).verdicts).toEqual(WARNED);
    expect((await checkChange(files('loki-1'), files('loki-2'))).verdicts).toEqual([]);
  });

  test('in a Secret that no known pod takes in, whose new value is not shown', async () => {
    const secret = (host) =>
      yaml({ ...configMap('shop/web'), kind: 'Secret', stringData: { URL: `postgres://${host}:5432` } });
    const { verdicts, stdout } = await checkChange(
      { ...shop, 's.yaml': secret('database') },
      { 's.yaml': secret('hunter2') },
    );
    expect([verdicts, stdout.includes('hunter2')]).toEqual([WARNED, false]);
  });
});

test('dropping the rule that allows DNS is an error, and a new policy may be allowed it elsewhere', async () => {
  const policy = (egress) => ({
    'policy.yaml': yaml(networkPolicy('shop/egress', { policyTypes: ['Egress'], egress })),
  });
  const blocked = 'warn dns-egress-blocked shop/egress';
  expect((await checkChange({ ...shop, ...policy([{}]) }, policy([]))).verdicts).toEqual([blocked, ...DENIED]);
  expect((await checkChange(shop, policy([]))).verdicts).toEqual([blocked]);
});

test('older findings and errors are only counted, even where their file has moved', async () => {
  const before = { 'a/old.yaml': yaml(invalid('shop/old')), 'broken.yaml': `${yaml(invalid())}a: b: c` };
  const changes = { 'a/old.yaml': null, 'b/old.yaml': yaml(invalid('shop/old'), invalid('shop/new')) };
  expect(await checkChange(before, changes)).toMatchObject({
    code: 1,
    verdicts: ['deny record-invalid shop/new'],
    json: { errors: [], summary: { older: 2 } },
  });
  expect((await checkChange(before, { 'more.yaml': before['broken.yaml'] })).code).toBe(2);
});

test('it reads a part of the repository from any folder, and leaves the index and the files alone', async () => {
  const folder = committed({
    'k8s/web.yaml': shop['web.yaml'],
    'k8s/db.yaml': shop['db.yaml'],
    'k8s/skip/a.yaml': shop['db.yaml'],
  });
  rmSync(join(folder, 'k8s/db.yaml'));
  const index = join(folder, '.git/index');
  const stateOf = () => [
    readFileSync(index),
    statSync(index).mtimeMs,
    git(folder, 'ls-files', '--others', '--modified'),
  ];
  const before = stateOf();
  expect((await checkFolder(join(folder, 'k8s'), ['.', '--exclude', 'skip', '--base', 'HEAD'])).verdicts).toEqual(
    DENIED,
  );
  expect(stateOf()).toEqual(before);
});

test('what keeps it from the commit is named', async () => {
  const origin = committed(shop);
  git(origin, 'commit', '--allow-empty', '-m', 'Second');
  const clone = folderWith({});
  git(clone, 'clone', '--depth=1', `file://${origin}`, '.');
  const failure = async (folder, revision) => (await checkFolder(folder, ['.', `--base=${revision}`])).stderr;
  expect(await failure(clone, 'HEAD~1')).toContain('This clone is shallow');
  expect(await failure(origin, '--output=x')).toContain('there is no commit --output=x here');
  expect(await failure(folderWith(shop), 'HEAD')).toContain('is in no Git repository');
});

describeWithTools('with --render', ['kubectl'], () => {
  test("it finds a slip in a generator's file, though the ConfigMap's name changes with it", async () => {
    const volumes = [{ name: 'a', configMap: { name: 'settings' } }];
    const settings = (host) => `mode: fast\nurl: http://${host}:80\n`;
    const files = {
      'kustomization.yaml':
        'namespace: shop\nresources: [a.yaml]\nconfigMapGenerator: [{name: settings, files: [app.conf]}]',
      'a.yaml': yaml(deployment('shop/web', { pod: { volumes } }), service('shop/database')),
      'app.conf': settings('database'),
    };
    expect(await checkChange(files, { 'app.conf': settings('databse') }, ['.', '--render'])).toMatchObject({
      code: 1,
      places: ['app.conf:2'],
    });
  });
});
