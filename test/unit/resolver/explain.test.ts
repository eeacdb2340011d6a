import { describe, expect, test } from 'vitest';
import { findOrigin, parseFrom } from '../../../src/cli/origin.js';
import { explainAddress } from '../../../src/report/address.js';
import { renderName } from '../../../src/report/name-text.js';
import { explainName } from '../../../src/report/name.js';
import { pods } from '../../../src/resources/core/pod.js';
import { caseCluster, world } from '../../support/engine.js';
import { endpoints, networkPolicy, pod, service } from '../../support/objects.js';
import {
  coreDns,
  corefile,
  deployment,
  externalName,
  headless,
  statefulSet,
  workload,
} from '../../support/workloads.js';

const contextWith = (objects) => world([...caseCluster(), ...objects], { hideOtherTenants: false }).context;
const explainIn = (context, name, from) => explainName(name, findOrigin(parseFrom(from), context.cache), context);
const explain = (name, objects = [], from = 'tenant') => explainIn(contextWith(objects), name, from);
const outcomes = ({ steps }) => steps.map(({ outcome }) => outcome);

describe('the first cause', () => {
  const unready = pod('tenant/q-0', '10.244.1.70', { labels: { app: 'q' }, spec: { hostname: 'q-0', subdomain: 'q' } });

  test.each([
    ['db', [], 'no-service', 'Did you mean db.shop?'],
    ['q', [headless('tenant/q'), unready], 'no-endpoints', 'none is ready (q-0)'],
    ['q', [headless('tenant/q')], 'no-endpoints', 'its selector (app=q) matches no pod'],
    ['q', [headless('tenant/q'), statefulSet('tenant/q')], 'no-endpoints', 'StatefulSet tenant/q has no pod'],
    ['q', [headless('tenant/q', { selector: undefined })], 'no-endpoints', 'It has no selector'],
    ['q-0.q', [headless('tenant/q'), unready], 'member-unready', 'q-0 is not ready'],
    ['q-1.q', [headless('tenant/q'), statefulSet('tenant/q')], 'member-pending', 'that pod is not running'],
    [
      'q-1.q',
      [headless('tenant/q', { selector: { a: 'b' } }), statefulSet('tenant/q')],
      'member-unselected',
      'selector',
    ],
    ['to', [externalName('tenant/to', 'web.shop')], 'alias-incomplete', 'web.shop.svc.cluster.local'],
    ['to', [externalName('tenant/to', 'gone.shop.svc.cluster.local')], 'alias-dangles', 'no Service gone in shop'],
    ['to', [externalName('tenant/to', 'to.tenant.svc.cluster.local')], 'alias-loops', 'leads back to itself'],
    ['to', [externalName('tenant/to', '192.0.2.1')], 'alias-is-address', 'holds an address'],
    ['web.shop', coreDns(corefile({ options: 'namespaces tenant' })), 'corefile', 'leaves out shop'],
    ['web.shop', [networkPolicy('tenant/deny', { policyTypes: ['Egress'] })], 'blocked', 'NetworkPolicy tenant/deny'],
  ])('%s: case %#', (name, objects, id, text) => {
    const explanation = explain(name, objects);
    expect(explanation).toMatchObject({ resolves: false, answers: [], cause: { id } });
    expect(renderName(explanation)).toContain(text);
  });

  test("a pod on the host's network asks the Node", () => {
    const agent = deployment('tenant/agent', { pod: { hostNetwork: true } });
    expect(explain('web.shop', [agent], 'deploy/tenant/agent')).toMatchObject({
      resolves: false,
      steps: [{ query: 'web.shop', outcome: 'forwarded', detail: "to the Node's resolver" }],
      cause: { fix: 'Set dnsPolicy: ClusterFirstWithHostNet.' },
    });
  });
});

test("a pod finds its own name in /etc/hosts, and others don't", () => {
  expect(explain('db-0', [], 'shop/db-0')).toMatchObject({
    answers: ['10.244.1.10', 'fd00:244:1::a'],
    steps: [{ outcome: 'hosts' }],
  });
  expect(explain('db-0', [], 'shop/web-a').resolves).toBe(false);
});

test('musl is shown only where it ends differently', () => {
  const api = deployment('tenant/api', { pod: { dnsConfig: { options: [{ name: 'ndots', value: '1' }] } } });
  expect(explain('web.shop', [api], 'Deployment/tenant/api')).toMatchObject({
    resolves: true,
    musl: { resolves: false, cause: { id: 'not-searched' } },
  });
  expect(explain('web.shop').musl).toBeUndefined();
});

test('files without pods resolve a name that a workload will give', () => {
  const context = world([headless('tenant/q'), statefulSet('tenant/q')]).context;
  context.cache.unknown.set(pods, 'omitted');
  expect(explainIn(context, 'q-2.q', 'tenant')).toMatchObject({ resolves: true, steps: [{ outcome: 'answer' }] });
  expect(explainIn(context, 'q-3.q', 'tenant').resolves).toBe(false);
});

describe('an outside name', () => {
  test('shows the wasted queries, and where the last goes', () => {
    const explanation = explain('api.example.com');
    expect(explanation.resolves).toBeNull();
    expect(outcomes(explanation)).toEqual(['NXDOMAIN', 'NXDOMAIN', 'NXDOMAIN', 'forwarded']);
    expect(explanation.notes[0]).toContain('3 wasted look-ups');
    expect(outcomes(explain('api.example.com.'))).toEqual(['forwarded']);
  });

  test('follows a stub domain, also behind an ExternalName', () => {
    const objects = [
      ...coreDns(corefile({ blocks: 'corp.example:53 {\nforward . 192.0.2.53\n}' })),
      externalName('tenant/sql', 'sql.corp.example'),
    ];
    expect(explain('sql', objects)).toMatchObject({
      resolves: null,
      steps: [{ via: [{ name: 'sql.corp.example', by: 'Service tenant/sql' }], detail: 'to 192.0.2.53' }],
    });
  });

  test('says who in the cluster publishes it', () => {
    expect(renderName(explain('storefront.example.com'))).toContain('Service shop/storefront');
  });

  test('is answered by a Service that shadows it', () => {
    const explanation = explain('example.com', [service('com/example', { clusterIP: '10.96.0.99' })]);
    expect(explanation).toMatchObject({
      answers: ['10.96.0.99'],
      notes: expect.arrayContaining([expect.stringContaining('looks like a public name')]),
    });
  });
});

describe('the Corefile', () => {
  const under = (name, options, version = undefined) => explain(name, coreDns(corefile(options), version));

  test('a rewrite that leaves the answer under the new name fails in glibc alone', () => {
    const rewrite = 'rewrite name regex (.*)\\.old\\.example {1}.shop.svc.cluster.local';
    expect(under('web.old.example', { plugins: rewrite })).toMatchObject({ resolves: false, musl: { resolves: true } });
    expect(under('web.old.example', { plugins: `${rewrite} answer auto` }).answers).toEqual(['10.96.0.20']);
  });

  test('a template that blanks out AAAA leaves the A records', () => {
    expect(under('db.shop', { plugins: 'template ANY AAAA {\nrcode NOERROR\n}' }).answers).toEqual(['10.244.1.10']);
  });

  test("a plugin's own data is unknown", () => {
    const explanation = under('a.corp.example', { blocks: 'corp.example {\nauto {\ndirectory /zones\n}\n}' });
    expect([explanation.resolves, outcomes(explanation).at(-1)]).toEqual([null, 'unknown']);
  });

  test.each([
    ['1.10.0', ['10.96.0.20'], ['10.96.0.20']],
    ['1.10.1', ['10.244.1.10', 'fd00:244:1::a'], ['10.96.0.20']],
    ['1.11.0', ['10.244.1.10', 'fd00:244:1::a'], ['10.244.1.10', 'fd00:244:1::a']],
  ])('an ExternalName named after its namespace, under CoreDNS %s', (version, ofService, ofMember) => {
    const objects = [...coreDns(corefile(), version), externalName('shop/shop', 'web.shop.svc.cluster.local')];
    expect(explain('db.shop', objects, 'shop').answers).toEqual(ofService);
    expect(explain('db-0.db.shop', objects, 'shop').answers).toEqual(ofMember);
  });
});

test('explain ADDRESS names the Services that give a pod or a Node several reverse names', () => {
  const onNode = ['kubelet', 'proxy'].flatMap((name) => [
    headless(`monitoring/${name}`, { selector: undefined }),
    endpoints(`monitoring/${name}`, ['192.168.10.2']),
  ]);
  const sharedBy = (address) => explainAddress(address, contextWith(onNode)).sharedBy.map(({ name }) => name);
  expect(sharedBy('10.244.1.20')).toEqual(['storefront', 'web', 'stale']);
  expect(sharedBy('192.168.10.2')).toEqual(['kubelet', 'proxy']);
  expect(sharedBy('10.96.0.20')).toEqual([]);
});

describe('a node-local cache', () => {
  const pod = { dnsPolicy: 'None', dnsConfig: { nameservers: ['169.254.0.9'] } };
  const resolves = (objects, policy) => {
    const { context } = world([...caseCluster(), deployment('tenant/x', { pod }), ...objects], policy);
    return explainIn(context, 'web.shop.svc.cluster.local', 'deployment/tenant/x').resolves;
  };

  test("is at the policy's addresses, or at those that it is started with", () => {
    const cache = workload('DaemonSet', 'kube-system/cache', { args: ['-localip', '169.254.0.9,10.96.0.10'] });
    cache.spec.template.spec.containers[0].image = 'registry.k8s.io/dns/k8s-dns-node-cache:1.26.4';
    expect(resolves([], {})).toBe(null);
    expect(resolves([], { dnsService: { nodeLocalIPs: ['169.254.0.9'] } })).toBe(true);
    expect(resolves([cache], {})).toBe(true);
  });
});
