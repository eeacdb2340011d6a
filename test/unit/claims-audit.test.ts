import { expect, test } from 'vitest';
import { caseCluster, world } from '../support/engine.js';
import { endpoints, pod, service, slice } from '../support/objects.js';

const managedBy = (controller) => ({ 'endpointslice.kubernetes.io/managed-by': `${controller}-controller.k8s.io` });
const mirror = (path, entries, of) =>
  slice(path, entries, { service: of, labels: managedBy('endpointslicemirroring') });
const summary = (findings) => findings.map((f) => `${f.severity} ${f.rule} ${f.kind} ${f.namespace}/${f.name}`).sort();

function auditOf(...added) {
  const clean = caseCluster().filter(({ metadata }) => !['stale', 'parked', 'dormant'].includes(metadata.name));
  return summary(world([...clean, ...added]).audit());
}

test("the cases' cluster holds two bad claims, and one that is not ready", () => {
  expect(summary(world().audit())).toEqual([
    'error ptr-takeover Endpoints tenant/dormant',
    'error ptr-takeover Endpoints tenant/stale',
    'warning ptr-takeover Endpoints tenant/parked',
  ]);
});

test('what the controllers rightly derive is no finding', () => {
  expect(
    auditOf(
      endpoints('shop/db', ['10.244.1.10=db-0']),
      slice('shop/db-abc', ['10.244.1.10=db-0'], { service: 'db', labels: managedBy('endpointslice') }),
      mirror('shop/manual-1-abc', ['10.10.10.10=foo'], 'manual-1'),
      slice('kube-system/etcd', ['192.168.10.1=node-1']),
      slice('monitoring/exporter', ['192.168.10.1=exporter']),
    ),
  ).toEqual([]);
});

test('Endpoints and their mirror are one finding', () => {
  expect(auditOf(endpoints('tenant/x', ['10.244.1.10=a']), mirror('tenant/x-abc', ['10.244.1.10=a'], 'x'))).toEqual([
    'error ptr-takeover Endpoints tenant/x',
  ]);
});

test.each([
  ['no Endpoints', []],
  ['Endpoints with another address', [endpoints('tenant/x', ['10.244.1.40=a'])]],
  ['Endpoints with another hostname', [endpoints('tenant/x', ['10.244.1.10=b'])]],
  ['Endpoints that are not ready', [endpoints('tenant/x', [], { notReady: ['10.244.1.10=a'] })]],
])('a forged mirror label hides nothing beside %s', (_, others) => {
  expect(auditOf(...others, mirror('tenant/forged', ['10.244.1.10=a'], 'x'))).toContain(
    'error ptr-takeover EndpointSlice tenant/forged',
  );
});

test('of two namespaces that name one outside address, the younger is blamed, and the older warned', () => {
  expect(
    auditOf(endpoints('monitoring/x', ['10.10.10.10=bar']), mirror('shop/m', ['10.10.10.10=foo'], 'manual-1')),
  ).toEqual(['error ptr-takeover Endpoints monitoring/x', 'warning ptr-takeover Endpoints shop/manual-1']);
});

test('of two objects made in the same second, exactly one is blamed', () => {
  const twin = (path) => endpoints(path, ['203.0.113.1=a'], { creationTimestamp: '2030-01-01T00:00:00Z' });
  expect(auditOf(twin('tenant/x'), twin('shop/x'))).toEqual([
    'error ptr-takeover Endpoints tenant/x',
    'warning ptr-takeover Endpoints shop/x',
  ]);
});

test('Endpoints and slices that outlived their pod are each reported', () => {
  const leftover = slice('tenant/x-abc', ['10.244.2.9=a'], { service: 'x', labels: managedBy('endpointslice') });
  expect(auditOf(endpoints('tenant/x', ['10.244.2.9=a']), leftover)).toEqual([
    'error ptr-squatting EndpointSlice tenant/x-abc',
    'error ptr-squatting Endpoints tenant/x',
  ]);
});

test.each([
  ['10.244.1.10', ['error ptr-takeover Service tenant/lb']],
  ['10.96.0.20', ['error ptr-takeover Service tenant/lb']],
  ['192.168.10.1', []],
  ['10.244.2.77', []],
  ['203.0.113.1', []],
])('a load balancer status of %s', (ip, expected) => {
  expect(auditOf({ ...service('tenant/lb'), status: { loadBalancer: { ingress: [{ ip }] } } })).toEqual(expected);
});

test.each([
  ['a second live pod', {}, ['error pod-address-conflict Pod tenant/twin']],
  ['a finished pod', { phase: 'Failed' }, []],
  ['a pod being deleted', { deletionTimestamp: '2030-01-01T00:00:00Z' }, []],
  ['a hostNetwork pod', { spec: { hostNetwork: true } }, []],
])("%s on a pod's address", (_, options, expected) => {
  expect(auditOf(pod('tenant/twin', '10.244.1.10', options))).toEqual(expected);
});
