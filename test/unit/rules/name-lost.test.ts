import { describe, expect, test } from 'vitest';
import { caseCluster, outcomes, world } from '../../support/engine.js';
import { networkPolicy, service } from '../../support/objects.js';
import { coreDns, corefile, deployment, externalName, headless, statefulSet } from '../../support/workloads.js';

const namespace = (name) => ({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } });
const ledger = service('pay/ledger', { selector: { app: 'ledger' } });
const calling = (path, url) => deployment(path, { env: { UPSTREAM: url } });
const OPEN = { hideOtherTenants: false };
const cluster = (objects, policy = OPEN) =>
  world([...caseCluster(), namespace('pay'), namespace('front'), ...objects], policy);
const lost = (findings) => findings.filter(({ rule }) => rule === 'name-lost').map(({ message }) => message);

describe('a Service that goes', () => {
  test.each([
    ['any scheme', deployment('front/a', { args: ['telnet://ledger.pay:27017'] })],
    ['a flag', deployment('front/a', { args: ['-serverendpoint=ledger.pay:80'] })],
    ['a user', deployment('pay/a', { env: { NODE: 'rabbit@ledger' } })],
    ['any setting', deployment('front/a', { env: { WHATEVER: 'ledger.pay:80' } })],
    ['an ExternalName', externalName('front/a', 'ledger.pay.svc.cluster.local')],
  ])('is reported for a use by %s', (_, caller) => {
    expect(lost(cluster([ledger, caller]).delete(ledger))).toEqual([
      expect.stringContaining(`${caller.kind} ${caller.metadata.namespace}/a`),
    ]);
  });

  test.each([
    ['a bare word', deployment('pay/a', { env: { MODE: 'ledger' } })],
    ["another namespace's short name", calling('front/a', 'http://ledger')],
    ['a workload without pods', deployment('front/a', { env: { URL: 'http://ledger.pay' }, replicas: 0 })],
  ])('is not reported for %s', (_, caller) => {
    expect(cluster([ledger, caller]).delete(ledger)).toEqual([]);
  });

  test('is reported for the callers of an ExternalName that leads to it', () => {
    const objects = [
      ledger,
      externalName('front/books', 'ledger.pay.svc.cluster.local'),
      calling('front/a', 'http://books'),
    ];
    expect(lost(cluster(objects).delete(ledger))).toEqual([expect.stringMatching(/Service front\/books.*front\/a/)]);
  });

  test.each(['enforce', 'strict'])('is never refused, in mode %s', (mode) => {
    const findings = cluster([ledger, calling('front/a', 'http://ledger.pay')], { mode }).delete(ledger);
    expect(outcomes(findings)).toEqual(['warn name-lost']);
  });

  test("does not tell its owner of another tenant's objects", () => {
    const objects = [ledger, calling('front/merger', 'http://ledger.pay')];
    const findings = cluster(objects, { hideOtherTenants: true }).delete(ledger);
    expect(lost(findings)).toEqual([expect.stringContaining('1 caller in other namespaces')]);
    expect(JSON.stringify(findings.map(({ message }) => message))).not.toMatch(/front|merger/);
  });

  test("is not hidden by another tenant's many uses", () => {
    const crowd = Array.from({ length: 1500 }, (_, index) => calling(`tenant/w${index}`, 'http://ledger.pay'));
    const findings = cluster([ledger, ...crowd, calling('front/a', 'http://ledger.pay')]).delete(ledger);
    expect(lost(findings)).toEqual([expect.stringMatching(/ and 23 more\./)]);
  });
});

describe('the API server', () => {
  const webhook = (clientConfig) => ({
    apiVersion: 'admissionregistration.k8s.io/v1',
    kind: 'ValidatingWebhookConfiguration',
    metadata: { name: 'audit' },
    webhooks: [{ name: 'audit.example.com', clientConfig }],
  });
  const reference = { namespace: 'pay', name: 'ledger' };

  test.each([
    webhook({ service: reference }),
    {
      apiVersion: 'apiregistration.k8s.io/v1',
      kind: 'APIService',
      metadata: { name: 'v1.pay' },
      spec: { service: reference },
    },
    {
      apiVersion: 'apiextensions.k8s.io/v1',
      kind: 'CustomResourceDefinition',
      metadata: { name: 'books.pay' },
      spec: { conversion: { webhook: { clientConfig: { service: reference } } } },
    },
  ])("loses a $kind's Service when that goes, and not with the Corefile", (caller) => {
    const [dns, config] = coreDns(corefile());
    const live = cluster([ledger, caller, dns, config], { ...OPEN, mode: 'warn' });
    expect(lost(live.apply(coreDns('.:53 {\nforward . /etc/resolv.conf\n}')[1]))).toEqual([]);
    expect(lost(live.delete(ledger))).toEqual([expect.stringContaining(caller.kind)]);
  });

  test('never had a .svc URL to lose', () => {
    expect(cluster([ledger, webhook({ url: 'https://ledger.pay.svc/check' })]).delete(ledger)).toEqual([]);
  });
});

test("a namespace takes its names from other namespaces' callers alone", () => {
  const own = [ledger, calling('pay/own', 'http://ledger')];
  expect(cluster(own).delete(namespace('pay'))).toEqual([]);
  const [message, ...more] = lost(
    cluster([...own, calling('front/a', 'http://ledger.pay.svc')]).delete(namespace('pay')),
  );
  expect([message, more]).toEqual([expect.stringContaining('front/a'), []]);
  expect(message).not.toContain('pay/own');
});

test('a StatefulSet loses a member that is called, and may shed the others', () => {
  const live = cluster([
    headless('pay/ring'),
    statefulSet('pay/ring'),
    calling('front/a', 'http://ring-1.ring.pay.svc'),
  ]);
  expect(lost(live.apply(statefulSet('pay/ring', { replicas: 2 })))).toEqual([]);
  expect(lost(live.apply(statefulSet('pay/ring', { replicas: 1 })))).toEqual([
    expect.stringContaining('no member ring-1'),
  ]);
});

test('a policy that stops the queries of two callers is one finding', () => {
  const live = cluster([ledger, calling('front/a', 'http://ledger.pay'), calling('front/b', 'http://ledger.pay')]);
  const findings = live.apply(networkPolicy('front/deny', { podSelector: {}, policyTypes: ['Egress'] }));
  expect(lost(findings)).toEqual([expect.stringMatching(/front\/a.*front\/b/)]);
});

test.each([
  ['spec.replicas', statefulSet('pay/ring', { replicas: 1 })],
  ['spec.ordinals', statefulSet('pay/ring', { ordinals: { start: 2 } })],
  ['spec.selector', headless('pay/ring', { selector: { app: 'other' } })],
  ['spec.externalName', externalName('front/alias', 'gone.pay.svc.cluster.local')],
])('the finding points at %s', (field, changed) => {
  const objects = [
    headless('pay/ring'),
    statefulSet('pay/ring'),
    externalName('front/alias', 'ring-1.ring.pay.svc.cluster.local'),
    calling('front/a', 'http://alias'),
  ];
  const findings = cluster(objects).apply(changed);
  expect(findings.filter(({ rule }) => rule === 'name-lost')).toMatchObject([{ field }]);
});

test.each([
  ['statefulset.kubernetes.io/pod-name', 'ring-2'],
  ['apps.kubernetes.io/pod-index', '2'],
])('a Service that selects one pod by %s loses its name with that pod alone', (label, value) => {
  const one = headless('pay/third', { selector: { app: 'ring', [label]: value } });
  const live = cluster([one, statefulSet('pay/ring', { replicas: 4 }), calling('front/a', 'http://third.pay')]);
  expect(lost(live.apply(statefulSet('pay/ring', { replicas: 3 })))).toEqual([]);
  expect(lost(live.apply(statefulSet('pay/ring', { replicas: 2 })))).toEqual([expect.stringContaining('third.pay')]);
});
