import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { pods } from '../../../src/resources/core/pod.js';
import { services } from '../../../src/resources/core/service.js';
import { dnsDeployments } from '../../../src/resources/dns-workload.js';
import {
  configMap,
  corefile,
  deployment,
  dnsWorld,
  finalVerdict,
  judgeCorefile,
  STOCK_IMAGE,
} from '../../support/coredns.js';
import { outcomes, verdictOf, world } from '../../support/engine.js';

const fixture = (name) => readFileSync(new URL(`../../fixtures/corefiles/${name}`, import.meta.url), 'utf8');
const HOSTS = 'hosts {\n192.0.2.7 db.corp.example\n}';
const KEEP_TTL = 'cache {\nkeepttl\n}';
const PROBED = { readinessProbe: { httpGet: { path: '/ready', port: 8181 } } };
const CUSTOM_IMAGE = { image: 'registry.example/our-dns:v1.8.4' };

/** The webhook's verdict, and that of `check` if no other write follows. */
const verdicts = (findings) => [verdictOf(findings), finalVerdict(findings)];

describe('what the real program did', () => {
  const [[, ...versions], ...rows] = fixture('observed.tsv')
    .trim()
    .split('\n')
    .map((row) => row.split('\t'));
  const deliberate = ['other-cluster-domain', 'namespaces-leave-out'];
  // They answered what they were asked, and each has a line that does something else than it seems to.
  const misleading = (
    'autopath cache-with-unit file-missing-zone health-same-port-as-ready hosts-columns-swapped namespaces-listed ' +
    'plugin-after-last-block rewrite-inline-flag stub-twice stub-wildcard'
  ).split(' ');

  test.each(rows.flatMap(([name, ...observed]) => versions.map((version, i) => [name, version, observed[i]])))(
    '%s on %s: %s',
    (name, version, observed) => {
      const isDown = observed === 'exits' || (observed.includes('service') && !deliberate.includes(name));
      const expected = isDown ? 'deny' : observed !== 'works' || misleading.includes(name) ? 'warn' : 'allow';
      const findings = judgeCorefile(fixture(`${name}.corefile`), version);
      expect(finalVerdict(findings), findings.map(({ message }) => message).join('\n')).toBe(expected);
    },
  );
});

describe('an upgrade in two writes', () => {
  test.each([
    ['a newer image', KEEP_TTL, deployment('1.8.4'), deployment('1.10.1')],
    ['another probe', '', deployment('1.11.3', PROBED), deployment()],
    [
      'a variable',
      'forward corp.example {$CORP}',
      deployment(),
      deployment('1.11.3', { env: [{ name: 'CORP', value: '192.0.2.1' }] }),
    ],
  ])('%s can mend it, so either order only warns', (_, lines, before, after) => {
    const written = configMap(corefile(lines));
    const cluster = dnsWorld([configMap(corefile('ready')), before]);
    expect(verdicts(cluster.apply(written))).toEqual(['warn', 'deny']);
    expect(
      cluster
        .audit()
        .filter(({ rule }) => rule.startsWith('corefile'))
        .map(({ kind, severity }) => `${kind} ${severity}`),
    ).toContain('ConfigMap error');
    expect(cluster.apply(after)).toEqual([]);
    expect(verdicts(cluster.apply(before))).toEqual(['warn', 'deny']);
  });

  test('an image that drops an option is only warned of, and names the line', () => {
    const old = configMap(corefile().replace('fallthrough', 'upstream\nfallthrough'));
    const findings = dnsWorld([old, deployment('1.6.7')]).apply(deployment('1.7.0'));
    expect(verdicts(findings)).toEqual(['warn', 'deny']);
    expect(findings[0].description).toMatch(
      /^Line 3 of Corefile in ConfigMap kube-system\/coredns: CoreDNS 1.7.0 would not start/,
    );
  });

  test('a port can be mended by the Service, which is warned in turn', () => {
    const service = (targetPort) => ({
      apiVersion: 'v1',
      kind: 'Service',
      metadata: { namespace: 'kube-system', name: 'kube-dns' },
      spec: {
        clusterIP: '10.96.0.10',
        selector: { 'k8s-app': 'kube-dns' },
        ports: ['UDP', 'TCP'].map((protocol) => ({ port: 53, protocol, targetPort })),
      },
    });
    const cluster = dnsWorld();
    expect(verdicts(cluster.apply(configMap(corefile().replace(':53', ':1053'))))).toEqual(['warn', 'deny']);
    expect(cluster.apply(service(1053))).toEqual([]);
    expect(outcomes(cluster.apply(service(53)))).toEqual(['warn corefile-loses-names']);
  });

  test('a variable that is not set is named', () => {
    expect(judgeCorefile(corefile('forward corp.example {$CORP}'))[0].description).toContain('`{$CORP}`');
  });

  test('what no newer release takes is denied, and the message is about that', () => {
    const [finding] = judgeCorefile(corefile(`${KEEP_TTL}\nreload 30`), '1.8.4');
    expect(finding).toMatchObject({
      action: 'deny',
      field: 'data[Corefile]',
      fieldLine: 9,
      fix: 'Write `reload 30s`.',
    });
  });
});

describe('images', () => {
  const judge = (lines, container, policy?) =>
    verdicts(dnsWorld([deployment('1.8.4', container)], policy).apply(configMap(corefile(lines))));

  test('a stock image has no other plugin, unless the policy says so', () => {
    const [finding] = judgeCorefile(corefile('k8s_gateway a.example'));
    expect(finding).toMatchObject({ action: 'deny', fix: expect.stringContaining('clusterDns.extraPlugins') });
    expect(judge('k8s_gateway a.example', {}, { clusterDns: { extraPlugins: ['k8s_gateway'] } })).toEqual([
      'allow',
      'allow',
    ]);
  });

  test.each([
    ['k8s_gateway a.example', 'allow'],
    [KEEP_TTL, 'warn'],
    ['forward corp.example {$SET_BY_THE_IMAGE}', 'allow'],
    ['import /in/the/image.conf', 'allow'],
    ['Errors', 'deny'],
    ['errors;', 'deny'],
    ['reload 30', 'deny'],
    [HOSTS, 'deny'],
  ])('on a custom image, %j gets %s', (lines, verdict) =>
    expect(judge(lines, CUSTOM_IMAGE)).toEqual([verdict, verdict]),
  );

  test('the policy can give the release of a custom image', () => {
    expect(judge(KEEP_TTL, CUSTOM_IMAGE, { clusterDns: { version: '1.8.4' } })).toEqual(['warn', 'deny']);
  });

  test('a release newer than the model may have new words, but not new grammar', () => {
    const future = { image: `${STOCK_IMAGE}:v1.99.0` };
    expect(['novelty', 'cache {\nnovelty\n}', 'cache {\nlog {'].map((lines) => judge(lines, future)[1])).toEqual([
      'allow',
      'warn',
      'deny',
    ]);
  });
});

describe('repairs', () => {
  test.each([
    ['another mistake', 'reload 30', 'cache 0'],
    ['half of the repair', `reload 30\n${HOSTS}`, HOSTS],
  ])('a broken Corefile may be replaced with %s', (_, stored, written) => {
    const [finding] = dnsWorld([deployment(), configMap(corefile(stored))]).apply(configMap(corefile(written)));
    expect(finding).toMatchObject({ action: 'warn', description: expect.stringContaining('no worse') });
  });

  test('a warning in the stored Corefile excuses no error', () => {
    expect(
      verdictOf(dnsWorld([deployment(), configMap(corefile('cache 30s'))]).apply(configMap(corefile(HOSTS)))),
    ).toBe('deny');
  });

  test('ruleset 1 only warns', () => {
    expect(verdictOf(dnsWorld([deployment()], { ruleset: 1 }).apply(configMap(corefile(HOSTS))))).toBe('warn');
  });
});

describe('volumes', () => {
  const importing = configMap(corefile('import custom/*.override', 'import custom/*.server'));
  const custom = (data) => configMap(data, 'coredns-custom');
  const withVolumes = (...volumes) => deployment('1.11.3', {}, { volumes });
  const config = (source = {}) => ({ name: 'config', configMap: { name: 'coredns', ...source } });

  test('an imported key is denied at its own line', () => {
    const [finding] = dnsWorld([deployment(), importing]).apply(
      custom({ 'a.override': `log\n${HOSTS}`, notes: 'anything {' }),
    );
    expect(finding).toMatchObject({
      action: 'deny',
      rule: 'corefile-loses-names',
      field: 'data[a.override]',
      fieldLine: 2,
    });
  });

  test('a Corefile that begins to import a broken key is denied', () => {
    const [finding] = dnsWorld([deployment(), custom({ 'a.server': '.:53 {\n}' })]).apply(importing);
    expect(finding).toMatchObject({
      action: 'deny',
      description: expect.stringContaining('a.server in ConfigMap kube-system/coredns-custom'),
    });
  });

  test("a bare * matches the kubelet's own directory", () => {
    expect(judgeCorefile(corefile('', 'import custom/*'))[0].description).toContain('..data');
  });

  test('projected volumes and subPath are followed', () => {
    const sources = [
      { configMap: { name: 'coredns' } },
      { configMap: { name: 'coredns-custom', items: [{ key: 'k', path: 'custom/a.override' }] } },
    ];
    const mounts = [
      { name: 'all', mountPath: '/etc/coredns/Corefile', subPath: 'Corefile' },
      { name: 'all', mountPath: '/etc/coredns/custom', subPath: 'custom' },
    ];
    const workload = deployment(
      '1.11.3',
      { volumeMounts: mounts },
      { volumes: [{ name: 'all', projected: { sources } }] },
    );
    expect(verdictOf(dnsWorld([workload, importing, custom({ k: '' })]).apply(custom({ k: 'cache 0' })))).toBe('deny');
  });

  test('a ConfigMap that is not watched is reported, and may hold what is missing', () => {
    const workload = withVolumes(config(), { name: 'custom', configMap: { name: 'ours' } });
    const findings = dnsWorld([workload]).apply(configMap('.:53 {\nimport custom/*\n}'));
    expect(findings).toMatchObject([
      { rule: 'corefile-unread', action: 'warn', fix: expect.stringContaining('Add ours') },
    ]);
    expect(outcomes(dnsWorld().apply(withVolumes(config({ name: 'ours' }))))).toEqual(['warn corefile-unread']);
  });

  test('without its Corefile, coredns-custom is read as AKS and k3s import it, and only warned of', () => {
    expect(outcomes(world([], { ruleset: 'latest' }).apply(custom({ 'a.override': HOSTS })))).toEqual([
      'warn corefile-loses-names',
    ]);
  });

  test('a ConfigMap that cluster DNS does not mount is only warned of', () => {
    expect(verdicts(dnsWorld().apply(configMap('}{ {', 'rke2-coredns-rke2-coredns')))).toEqual(['warn', 'warn']);
  });

  describe('a mounted key', () => {
    const workload = withVolumes(config({ items: ['Corefile', 'NodeHosts'].map((key) => ({ key, path: key })) }));
    const Corefile = corefile('hosts /etc/coredns/NodeHosts {\nfallthrough\n}');
    const stored = configMap({ Corefile, NodeHosts: '' });

    test('may not be removed while the Corefile uses it', () => {
      expect(outcomes(dnsWorld([workload, stored]).apply(configMap(Corefile)))).toEqual(['deny corefile-key-missing']);
      expect(outcomes(dnsWorld().apply(configMap({ corefile: corefile() })))).toEqual(['deny corefile-key-missing']);
    });

    test('may go ahead of the volume once the Corefile is done with it', () => {
      expect(verdicts(dnsWorld([workload, stored]).apply(configMap(corefile())))).toEqual(['warn', 'deny']);
    });

    test('is only a warning if it was never there, or goes with its ConfigMap', () => {
      expect(verdicts(dnsWorld([workload]).apply(configMap(Corefile)))).toEqual(['warn', 'warn']);
      expect(outcomes(dnsWorld().apply(workload))).toEqual(['warn corefile-key-missing']);
      expect(outcomes(dnsWorld().delete(configMap(corefile())))).toEqual(['warn corefile-key-missing']);
    });
  });
});

describe('other layouts', () => {
  test.each([
    [
      'a block for the domain beside hosts that takes the rest',
      `cluster.local in-addr.arpa {\nkubernetes cluster.local in-addr.arpa\n}\n. {\n${HOSTS}\n}`,
      'warn',
    ],
    [
      'a second tier on loopback',
      `.:53 {\nforward . 127.0.0.1:5300\n}\n${corefile('bind 127.0.0.1').replace(':53', ':5300')}`,
      'allow',
    ],
    [
      "one namespace's names from another cluster",
      corefile('', 'far.svc.cluster.local {\nforward . 192.0.2.1\n}'),
      'allow',
    ],
    [
      'a view that takes the domain for some clients',
      corefile('', "cluster.local {\nview v {\nexpr type() == 'AAAA'\n}\nwhoami\n}"),
      'allow',
    ],
    ['an acl that leaves out the pods and the nodes', corefile('acl {\nallow net 172.16.0.0/12\nblock\n}'), 'deny'],
    ['an acl that lets the nodes in', corefile('acl {\nallow net 192.168.10.0/24\nblock\n}'), 'warn'],
    ['a template that does not fall through', corefile('template IN A {\nmatch corp\nrcode NXDOMAIN\n}'), 'deny'],
    ['k8s_external without a zone', corefile('k8s_external'), 'deny'],
    ['a loop without the plugin that finds it', corefile('', 'corp.example {\nforward . 10.96.0.10\n}'), 'warn'],
    [
      'a loop through one upstream of two',
      corefile('', 'corp.example {\nloop\nforward . 10.96.0.10 192.0.2.1\n}'),
      'warn',
    ],
    ['a loop on loopback', corefile('loop').replace('/etc/resolv.conf', '127.0.0.1'), 'deny'],
    ["a block for the pods' reverse zone", corefile('', '10.0.0.0/8 {\nforward . 192.0.2.1\n}'), 'warn'],
    [
      'another domain, to which the usual one is rewritten',
      corefile('rewrite name suffix .cluster.local .corp.internal answer auto').replace(
        'cluster.local',
        'corp.internal',
      ),
      'allow',
    ],
    ['a domain below the usual one', corefile().replace('cluster.local', 'prod.cluster.local'), 'warn'],
    ['svc.cluster.local for the domain', corefile().replace('cluster.local', 'svc.cluster.local'), 'deny'],
    ['no kubernetes plugin', '.:53 {\nforward . /etc/resolv.conf\n}', 'deny'],
    ['everything handed to another Service', '.:53 {\nforward . 10.96.0.20\n}', 'warn'],
    ['a bind on one block of two', corefile('bind 0.0.0.0', 'corp.example {\nforward . 192.0.2.1\n}'), 'warn'],
    ['a forward that an earlier one hides', corefile('forward corp.example 192.0.2.1'), 'warn'],
  ])('%s', (_, text, verdict) => expect(verdictOf(judgeCorefile(text))).toBe(verdict));

  test("the DNS pods' own dnsPolicy may make a loop", () => {
    expect(outcomes(dnsWorld().apply(deployment('1.11.3', {}, { dnsPolicy: 'ClusterFirst' })))).toEqual([
      'warn corefile-invalid',
    ]);
  });

  test('-dns.port is the port of zones that name none', () => {
    const workload = deployment('1.11.3', { args: ['--conf=/etc/coredns/Corefile', '-dns.port', '1053'] });
    expect(finalVerdict(dnsWorld([workload]).apply(configMap(corefile().replace(':53', ''))))).toBe('deny');
  });

  test("OpenShift's DaemonSet, on its own port and image", () => {
    const namespace = 'openshift-dns';
    const container = {
      image: 'quay.example/art-dev@sha256:00',
      ports: [{ name: 'dns', containerPort: 5353, protocol: 'UDP' }],
    };
    const { spec } = deployment('', container, { volumes: [{ name: 'config', configMap: { name: 'dns-default' } }] });
    const cluster = world(
      [{ apiVersion: 'apps/v1', kind: 'DaemonSet', metadata: { namespace, name: 'dns-default' }, spec }],
      { ruleset: 'latest' },
    );
    const write = (lines) =>
      cluster.apply(configMap(corefile(lines).replace(':53', ':5353'), 'dns-default', namespace));
    expect(write('ocp_dnsnameresolver')).toEqual([]);
    expect(outcomes(write(HOSTS))).toEqual(['deny corefile-loses-names']);
  });

  test("the node-local cache's placeholders are filled in", () => {
    const block = (zone, to) =>
      `${zone}:53 {\nloop\nbind __PILLAR__LOCAL__DNS__ __PILLAR__DNS__SERVER__\nforward . ${to}\n}\n`;
    const cache = (to) =>
      configMap(block('__PILLAR__DNS__DOMAIN__', to) + block('.', '__PILLAR__UPSTREAM__SERVERS__'), 'node-local-dns');
    const cluster = dnsWorld();
    expect(cluster.apply(cache('__PILLAR__CLUSTER__DNS__'))).toEqual([]);
    expect(outcomes(cluster.apply(cache('__PILLAR__LOCAL__DNS__')))).toEqual(['deny corefile-invalid']);
    const rewrite = (from) =>
      cluster.apply(configMap(corefile(`rewrite name regex (.*)\\.${from} {1}.shop.svc.cluster.local answer auto`)));
    expect(rewrite('old\\.svc\\.cluster\\.local')).toEqual([]);
    expect(rewrite('corp\\.example')).toMatchObject([{ description: expect.stringContaining('straight upstream') }]);
  });

  test('a Corefile past the limits is reported, and not denied', () => {
    expect(outcomes(judgeCorefile(corefile(`log ${'x '.repeat(300_000)}`)))).toEqual(['warn corefile-unread']);
  });
});

describe('while a kind is stale', () => {
  const INVALID = corefile('reload 30');
  const WITHOUT_NAMES = '.:53 {\nforward . 192.0.2.53\n}';

  function judge(stale, text, policy = {}) {
    const state = dnsWorld([deployment()], policy);
    if (stale) state.cache.unknown.set(stale, 'stale');
    return outcomes(state.apply(configMap(text)).filter(({ rule }) => rule.startsWith('corefile-')));
  }

  test.each([
    ['corefile-invalid', INVALID],
    ['corefile-loses-names', WITHOUT_NAMES],
  ])('%s still denies what does not rest on the pods, but not under an older ruleset', (rule, text) => {
    expect(judge(pods, text)).toEqual([`deny ${rule}`]);
    expect(judge(pods, text, { ruleset: 2 })).toEqual([`warn ${rule}`]);
    expect(judge(undefined, text, { ruleset: 2 })).toEqual([`deny ${rule}`]);
  });

  test.each([
    ['Deployments', dnsDeployments, INVALID, 'corefile-invalid'],
    ['Services', services, INVALID, 'corefile-invalid'],
    ['pods', pods, WITHOUT_NAMES.replace('forward', 'acl {\nallow\n}\nforward'), 'corefile-loses-names'],
  ])('an error that was found by reading the %s is a warning', (_, stale, text, rule) => {
    expect(judge(undefined, text)).toEqual([`deny ${rule}`]);
    expect(judge(stale, text)).toEqual([`warn ${rule}`]);
  });
});
