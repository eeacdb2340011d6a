// An audit keeps its work in the cache, and must still follow every change.
import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { auditRecord } from '../../../src/engine/audit.js';
import { resourcesOf } from '../../../src/engine/catalog.js';
import { PolicyIndex } from '../../../src/model/traffic/policy-index.js';
import { networkPolicies } from '../../../src/resources/networking/network-policy.js';
import { networkPolicyRules } from '../../../src/rules/network-policies/index.js';
import { caseCluster, world } from '../../support/engine.js';
import { pod, service } from '../../support/objects.js';
import { admin, antrea, calico, cilium, core, named, tier } from '../../support/traffic.js';

const LATEST = { ruleset: 'latest' };
const BOTH = ['UDP', 'TCP'].map((protocol) => ({ port: 53, protocol }));
const app = (name) => ({ matchLabels: { app: name } });
const egress = (name, podSelector, rules = []) =>
  core(`tenant/${name}`, { podSelector, policyTypes: ['Egress'], egress: rules });
const namespace = (name, labels) => ({ apiVersion: 'v1', kind: 'Namespace', metadata: { name, labels } });
const FLAGGED = { matchLabels: { flag: 'on' } };

const WRITES = [
  egress('deny', {}),
  egress('deny', app('new')),
  egress('allow', app('new'), [{ ports: BOTH }]),
  egress('allow', {}, [{ to: [{ namespaceSelector: FLAGGED }] }]),
  core('kube-system/dns', { ingress: [{ from: [{ namespaceSelector: FLAGGED }, { podSelector: app('new') }] }] }),
  cilium('tenant/udp', { endpointSelector: {}, egress: [{ toPorts: [{ ports: [{ port: '53', protocol: 'UDP' }] }] }] }),
  antrea('tenant/open', { appliedTo: [{ podSelector: {} }], egress: [{ action: 'Allow' }] }),
  admin('deny', {
    priority: 1,
    subject: { namespaces: FLAGGED },
    egress: [{ action: 'Deny', to: [{ namespaces: {} }] }],
  }),
  admin('deny', {
    priority: 1,
    subject: { namespaces: named('shop') },
    egress: [{ action: 'Deny', to: [{ namespaces: {} }] }],
  }),
  calico('first.deny', { tier: 'first', types: ['Egress'] }),
  tier('first', { order: 1 }),
  tier('first', { order: 1, defaultAction: 'Pass' }),
  ...['tenant', 'shop'].flatMap((name) => [
    pod(`${name}/extra`, '10.244.9.1', { labels: { app: 'new' } }),
    pod(`${name}/extra`, '10.244.9.1', { labels: { app: 'new' }, spec: { dnsPolicy: 'Default' } }),
    { apiVersion: 'apps/v1', kind: 'Deployment', metadata: { namespace: name, name: 'web' }, spec: { template: {} } },
  ]),
  pod('kube-system/cache', '192.168.10.1', { labels: { 'k8s-app': 'node-local-dns' }, spec: { hostNetwork: true } }),
  service('kube-system/kube-dns', {
    clusterIP: '10.96.0.10',
    selector: { 'k8s-app': 'kube-dns' },
    ports: BOTH.map((port) => ({ ...port, targetPort: 5353 })),
  }),
  ...['tenant', 'kube-system'].flatMap((name) => [namespace(name, FLAGGED.matchLabels), namespace(name, {})]),
];

const messagesOf = (state) =>
  state
    .audit()
    .filter(({ rule }) => networkPolicyRules.some(({ id }) => id === rule))
    .map(({ kind, name, message }) => `${kind} ${name} ${message}`);

test('after any changes, it finds what a first audit would', () => {
  const seen = new Set();
  const step = fc.tuple(fc.noBias(fc.constantFrom(...WRITES)), fc.constantFrom(false, false, false, true));
  const take = (state, [object, isRemoval]) => {
    if (!isRemoval) return state.put(object);
    for (const resource of resourcesOf(object, state.context.policy))
      state.cache.remove(resource, object.metadata.namespace ?? '', object.metadata.name);
    return state;
  };
  fc.assert(
    fc.property(fc.array(step, { minLength: 8, maxLength: 12 }), (steps) => {
      const state = world(caseCluster(), LATEST);
      steps.forEach((one, index) => {
        const expected = messagesOf(steps.slice(0, index + 1).reduce(take, world(caseCluster(), LATEST)));
        expect(messagesOf(take(state, one))).toEqual(expected);
        for (const message of expected) seen.add(/\[(.*?)\]/.exec(message)[1]);
      });
    }),
    { numRuns: 40, seed: 53 },
  );
  expect([...seen]).toEqual(expect.arrayContaining(['dns-egress-blocked', 'dns-tcp-blocked', 'dns-unreachable']));
});

test("a namespace's pods are matched once for all its policies, and not again for a pod's status", () => {
  const extra = (address) => pod('tenant/extra', address, { labels: { app: 'new' } });
  const state = world([...caseCluster(), extra('10.244.9.1'), ...[...'abc'].map((name) => egress(name, {}))], LATEST);
  const select = vi.spyOn(PolicyIndex.prototype, 'select');
  const matchesPods = (name) => {
    select.mockClear();
    auditRecord(networkPolicies, state.cache.get(networkPolicies, 'tenant', name), { ...state.context });
    return select.mock.calls.length > 0;
  };
  expect([...'abc'].map(matchesPods)).toEqual([true, false, false]);
  state.put(extra('10.244.9.2'), pod('kube-system/other', '10.244.9.3'), core('shop/other', {}));
  expect(matchesPods('a')).toBe(false);
  select.mockRestore();
});
