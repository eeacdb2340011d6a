// What a Corefile is held to where the image may be a release, or a build, that the model does not know.
import { describe, expect, test } from 'vitest';
import { misspeltPlugin } from '../../../src/model/corefile/unknown-plugin.js';
import { configMap, corefile, deployment, dnsWorld, finalVerdict, STOCK_IMAGE } from '../../support/coredns.js';
import { outcomes } from '../../support/engine.js';

const DIGEST = `@sha256:${'0'.repeat(64)}`;
const MIRROR = 'harbor.example/k8s/coredns';
const NEW_OPTION = 'cache {; novelty; }';

const stock = (release) => [
  `${STOCK_IMAGE}:v${release}`,
  `${STOCK_IMAGE}:v${release}${DIGEST}`,
  `mirror.example:5000/coredns/coredns:${release}`,
  `602401143452.dkr.ecr.us-west-2.amazonaws.com/eks/coredns:v${release}-eksbuild.2`,
  `mcr.microsoft.com/oss/v2/kubernetes/coredns:v${release}-7`,
  `rancher/hardened-coredns:v${release}-build20300101`,
  `rancher/mirrored-coredns-coredns:${release}`,
];
const mirrored = (release) => [
  `${MIRROR}:v${release}`,
  `${MIRROR}:v${release}-eksbuild.2${DIGEST}`,
  `harbor.example/mirrored-coredns-coredns:${release}`,
];
const UNKNOWN = [
  ...stock('1.99.0'),
  ...mirrored('1.99.0'),
  ...[':latest', DIGEST, `:latest${DIGEST}`, '', ':v2.0.0', ':1.14.7-12-gabcdef0'].flatMap((end) => [
    STOCK_IMAGE + end,
    MIRROR + end,
  ]),
  `quay.io/openshift-release-dev/ocp-v4.0-art-dev${DIGEST}`,
  'registry.example/our-dns:v1.8.4',
  // No workload is in hand.
  undefined,
];

/** A semicolon and a space stand for a line break. */
const judge = (image, lines, policy = {}, blocks = '') =>
  dnsWorld(image === undefined ? [] : [deployment('', { image })], policy).apply(
    configMap(corefile(lines, blocks).replaceAll('; ', '\n')),
  );
const verdicts = (image, ...edits) => edits.map((lines) => finalVerdict(judge(image, lines)));

describe('an unknown option, and a misspelt plugin', () => {
  test.each(UNKNOWN)('are warnings on %s', (image) => {
    expect(verdicts(image, NEW_OPTION, 'reloda', 'novelty')).toEqual(['warn', 'warn', 'allow']);
  });

  test.each(stock('1.11.3'))('are denied on %s', (image) => {
    expect(verdicts(image, NEW_OPTION, 'reloda', 'novelty')).toEqual(['deny', 'deny', 'deny']);
  });

  test.each(mirrored('1.11.3'))('differ on %s, which may have more plugins', (image) => {
    expect(verdicts(image, NEW_OPTION, 'reloda', 'novelty')).toEqual(['deny', 'warn', 'allow']);
  });

  test('are denied once the policy names the release', () => {
    const policy = { clusterDns: { version: '1.11.3' } };
    for (const lines of [NEW_OPTION, 'reloda'])
      expect(finalVerdict(judge(`${STOCK_IMAGE}:latest`, lines, policy))).toBe('deny');
  });
});

describe('on a newer release', () => {
  const NEWER = `${MIRROR}:v1.99.0`;

  test.each([
    'forward a.example 192.0.2.1 {; policy fastest; }',
    'forward a.example 192.0.2.1 {; max_concurrent auto; }',
    'forward a.example 192.0.2.1 {; health_check 5s novelty; }',
    'forward a.example 192.0.2.1 {; force_tcp always; }',
    'forward a.example quic://192.0.2.1',
    'log {; class slow; }',
    'loadbalance nearest',
    'cache {; servfail 5s 10s; }',
    'template IN DELEG a.example',
    'template IN A a.example {; answer "{{ lower .Name }} A 192.0.2.1"; }',
    'rewrite name glob a b',
    'rewrite name suffix a b answer novelty',
    'rewrite edns0 cookie set',
    'acl {; throttle; }',
    'reload 30s 15s watch',
    'loop {; novelty; }',
    'file /etc/db a.example {; novelty; }',
  ])('%s is one warning, which a known release would refuse', (lines) => {
    expect(judge(NEWER, lines)).toMatchObject([
      { rule: 'corefile-invalid', action: 'warn', fix: expect.stringContaining('Keep the line if') },
    ]);
    expect(verdicts(`${STOCK_IMAGE}:v1.14.7`, lines)).toEqual(['deny']);
  });

  test.each([
    'reload 30',
    'cache {; log; }',
    'health 8080',
    'log {; class Denial; }',
    'template IN A a.example {; answer "{{ Name }} A 192.0.2.1"; }',
    'hosts {; 192.0.2.7 db.example; }',
  ])('%s is still denied, also after an unknown option', (lines) => {
    expect(verdicts(NEWER, lines, `ready {; novelty; }; ${lines}`)).toEqual(['deny', 'deny']);
  });

  test('a plugin with an unknown option may change where queries go', () => {
    const inView = judge(NEWER, '', {}, 'cluster.local {; view v {; novelty; }; whoami; }');
    const bound = judge(NEWER, '', {}, 'a.example {; bind eth0 {; novelty; }; loop; forward . 127.0.0.1; }');
    expect([inView, bound].map(finalVerdict)).toEqual(['warn', 'warn']);
  });

  test('too many unknown options are past the limits', () => {
    const blocks = Array.from({ length: 101 }, (_, i) => `z${i}.example {; ${NEW_OPTION}; }; `).join('');
    expect(outcomes(judge(NEWER, '', {}, blocks))).toEqual(['warn corefile-unread']);
  });
});

describe("a near miss of a plugin's name", () => {
  test.each([
    ['foward', 'forward'],
    ['forwarder', 'forward'],
    ['lgo', 'log'],
    ['error', 'errors'],
    ['kuberentes', 'kubernetes'],
    ['load_balancer', 'loadbalance'],
  ])('%s is taken for %s', (name, meant) => {
    expect(judge(MIRROR, name)).toMatchObject([{ fix: expect.stringContaining(`Write \`${meant}\``), fieldLine: 6 }]);
  });

  test('is no external plugin', () => {
    const external =
      'alias alternate amazondns blocker demo docker dso dump dynapi ebpf ens example fallback fanout finalize flatten ' +
      'gathersrv git gravwell gslb idetcd ipecho ipin json k8s_cache k8s_dns_chaos k8s_event k8s_gateway kubeforward ' +
      'kubenodes kubernetai lighthouse mdns meship meshname multicluster mysql netbox ocp_dnsnameresolver pdsql proxy ' +
      'rebind records recursor redis redisc responsefilter rlc rrl shutdown startup umbrella unbound warnlist wgsd';
    expect(external.split(' ').filter(misspeltPlugin)).toEqual([]);
  });

  test('is nothing if the policy lists it', () => {
    expect(judge(MIRROR, 'caches', { clusterDns: { extraPlugins: ['caches'] } })).toEqual([]);
  });

  test('is denied under strict only from ruleset 3 on', () => {
    const actions = [2, 3].map(
      (ruleset) => judge(MIRROR, 'reloda', { ruleset, rules: { 'corefile-invalid': 'strict' } })[0].action,
    );
    expect(actions).toEqual(['warn', 'deny']);
  });
});

test('a fault beside an option that a newer release may have is denied only from ruleset 3 on', () => {
  const under = (ruleset) =>
    outcomes(judge(`${STOCK_IMAGE}:v1.99.0`, `${NEW_OPTION}; hosts {; 10.0.0.1 a.test; }`, { ruleset }));
  expect(under(2)).toContain('warn corefile-loses-names');
  expect(under(3)).toContain('deny corefile-loses-names');
});
