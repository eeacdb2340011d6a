// Where a network plugin may let through what the modelled policies drop.
import { describe, expect, test } from 'vitest';
import { traceQuery } from '../../../src/model/traffic/query.js';
import { ciliumConfigs } from '../../../src/resources/cilium/config.js';
import { unmodelledPolicies } from '../../../src/resources/unmodelled-policies.js';
import { configMap } from '../../support/coredns.js';
import { caseCluster, outcomes, verdictOf, world } from '../../support/engine.js';
import { antrea, cilium, core, eks, gke, kubeOvn, named } from '../../support/traffic.js';

const strict = (...more) => world([...caseCluster(), ...more], { ruleset: 'latest', mode: 'strict' });
const DNS_PODS = { matchLabels: { 'k8s-app': 'kube-dns' } };
const OTHER_PODS = { matchLabels: { app: 'other' } };
const closesDns = core('kube-system/deny', { policyTypes: ['Ingress'] });
const closesTenant = core('tenant/deny', { policyTypes: ['Egress'] });
const ALLOW = [{ action: 'Allow' }];
const antreaOpens = antrea('open', { appliedTo: [{ podSelector: DNS_PODS }], ingress: ALLOW });

describe('a kind that is not modelled', () => {
  test.each([
    ["Antrea's, cluster-wide", antreaOpens],
    ["Antrea's, of the namespace", antrea('kube-system/open', { appliedTo: [{ podSelector: {} }], ingress: ALLOW })],
    [
      "Antrea's, by a rule's own subject",
      antrea('open', { ingress: [{ action: 'Allow', appliedTo: [{ group: 'g' }] }] }),
    ],
    [
      "EKS's, cluster-wide",
      eks('open', { tier: 'Admin', subject: { namespaces: {} }, ingress: [{ action: 'Accept' }] }),
    ],
    ["EKS's, of the namespace", eks('kube-system/open', { podSelector: DNS_PODS, ingress: [{}] })],
    ["Kube-OVN's", kubeOvn('open', { ingressRules: [{ policy: 'allow' }] })],
  ])('may let queries in: %s', (_, policy) => {
    const state = strict(policy);
    const doubt = { action: 'warn', description: expect.stringContaining('open may allow it') };
    expect(state.apply(closesDns)).toMatchObject([doubt]);
    expect(state.audit().filter(({ rule }) => rule === 'dns-unreachable')).toMatchObject([{ ...doubt, name: 'deny' }]);
  });

  test.each([
    ["a tenant's", antrea('tenant/open', { appliedTo: [{ namespaceSelector: {} }], ingress: ALLOW })],
    ["a tenant's that is too large", eks('tenant/open', { ingress: Array(50_001).fill({}) })],
    ['one for other pods', antrea('open', { appliedTo: [{ podSelector: OTHER_PODS }], ingress: ALLOW })],
    [
      'one for another namespace',
      eks('open', { subject: { namespaces: named('shop') }, ingress: [{ action: 'Accept' }] }),
    ],
    ['one for egress', antrea('open', { appliedTo: [{ podSelector: {} }], egress: ALLOW })],
    ['one that only drops', antrea('open', { appliedTo: [{ podSelector: {} }], ingress: [{ action: 'Drop' }] })],
    ['one in the baseline tier', { ...antreaOpens, spec: { ...antreaOpens.spec, tier: 'baseline' } }],
  ])('leaves the denial: %s', (_, policy) => {
    expect(outcomes(strict(policy).apply(closesDns))).toEqual(['deny dns-unreachable']);
  });

  test('may let queries out, but only those of its own namespace, and not by a domain name', () => {
    const opens = (namespace, rule) => eks(`${namespace}/open`, { podSelector: {}, egress: [rule] });
    const verdictWith = (policy) => verdictOf(strict(policy).apply(closesTenant));
    expect(verdictWith(opens('tenant', {}))).toBe('allow');
    expect(verdictWith(opens('shop', {}))).toBe('deny');
    expect(verdictWith(opens('tenant', { to: [{ domainNames: ['a.example'] }] }))).toBe('deny');
  });

  test('may lead the DNS pods out of the cluster by a domain name', () => {
    const closed = core('kube-system/deny', { podSelector: DNS_PODS, policyTypes: ['Egress'] });
    const opens = gke('kube-system/open', { podSelector: DNS_PODS, egress: [{ matches: [{ name: 'a.example' }] }] });
    expect([strict(), strict(opens)].map((state) => verdictOf(state.apply(closed)))).toEqual(['deny', 'allow']);
  });

  test('is never denied for its size under an earlier ruleset', () => {
    const huge = eks('tenant/open', { ingress: Array(50_001).fill({}) });
    expect(outcomes(world([], { ruleset: 2 }).apply(huge))).toEqual(['warn size-limit']);
  });
});

describe("Cilium's settings", () => {
  const config = (data, namespace = 'kube-system') => configMap(data, 'cilium-config', namespace);
  const AUDITING = { 'policy-audit-mode': 'true' };

  test.each([AUDITING, { 'enable-policy': 'never' }, { 'enable-k8s-networkpolicy': 'false' }])(
    '%j only warns',
    (data) => {
      for (const policy of [closesDns, closesTenant, cilium('deny', { endpointSelector: {}, ingress: [{}] })]) {
        expect(strict(config(data)).apply(policy)).toMatchObject([
          { action: 'warn', description: expect.stringContaining(Object.keys(data)[0]) },
        ]);
      }
    },
  );

  test('count neither when they enforce, nor outside kube-system', () => {
    for (const one of [
      config({ 'policy-audit-mode': 'false', 'enable-policy': 'default' }),
      config(AUDITING, 'tenant'),
    ])
      expect(verdictOf(strict(one).apply(closesDns))).toBe('deny');
  });

  test("leave a query's fate unknown", () => {
    const { context } = strict(config(AUDITING), closesTenant);
    expect(traceQuery({ namespace: 'tenant', labels: {} }, 'a.example', context).outcome).toBe('unknown');
  });
});

test.each(['forbidden', 'omitted', 'stale'])('the rules stay on while all these kinds are %s', (why) => {
  const state = strict();
  for (const resource of [...unmodelledPolicies, ciliumConfigs]) state.cache.unknown.set(resource, why);
  const findings = state.apply(closesDns);
  expect(outcomes(findings)).toEqual(['deny dns-unreachable']);
  expect(findings[0].restsOn.filter(({ resource }) => !state.cache.knows(resource))).toEqual([]);
});
