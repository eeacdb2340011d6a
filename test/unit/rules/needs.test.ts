import { expect, test } from 'vitest';
import { auditRecord } from '../../../src/engine/audit.js';
import { resources } from '../../../src/engine/catalog.js';
import { changesOf } from '../../../src/engine/request.js';
import { validate } from '../../../src/engine/validate.js';
import { buildPolicy } from '../../../src/policy/policy.js';
import { services } from '../../../src/resources/core/service.js';
import { world } from '../../support/engine.js';
import { certificate, endpoints, loadBalancer, metadata, networkPolicy, service } from '../../support/objects.js';

function withoutState(...known) {
  const { cache, context } = world(known);
  for (const resource of resources) cache.unknown.set(resource, 'omitted');
  return context;
}

const skips = (object, ...known) =>
  validate(changesOf({ operation: 'CREATE', object }, buildPolicy()), withoutState(...known)).skipped.map(
    ({ id }) => id,
  );
const etcdCluster = (member) => ({
  apiVersion: 'etcd.database.coreos.com/v1beta2',
  kind: 'EtcdCluster',
  metadata: metadata('a/x'),
  spec: { TLS: { static: { member } } },
});
const balanced = loadBalancer('a/x', {}, { ingress: [{ ip: '192.0.2.1' }] });

test.each([
  ['Endpoints without addresses', endpoints('a/x', []), []],
  [
    'externalIPs',
    service('a/x', { externalIPs: ['192.0.2.1'] }),
    ['ptr-takeover', 'ptr-squatting', 'dns-service-hijack'],
  ],
  ['a selector', service('a/x', { selector: { app: 'x' } }), []],
  ["a load balancer's status", balanced, []],
  ['a chosen cluster IP', service('a/x', { clusterIP: '10.96.0.10' }), ['dns-service-hijack']],
  [
    'an ExternalName in the cluster',
    service('a/x', { type: 'ExternalName', externalName: 'y.b.svc.cluster.local' }),
    ['external-name', 'external-name-target'],
  ],
  ['a public name', loadBalancer('a/x', { hostname: 'a.example.com' }), ['record-takeover']],
  ["a tenant's ingress policy", networkPolicy('a/x', {}), []],
  ['an egress policy', networkPolicy('a/x', { egress: [{}] }), ['dns-egress-blocked', 'dns-tcp-blocked']],
  ['a policy in kube-system', networkPolicy('kube-system/x', {}), ['dns-unreachable']],
  ["etcd's Certificate", certificate('a/x'), ['etcd-san-missing', 'etcd-service-missing']],
  ['another Certificate', certificate('a/x', {}, { labels: {} }), []],
  ['an EtcdCluster with a Secret', etcdCluster({ peerSecret: 'tls' }), ['etcd-san-missing']],
  ['an EtcdCluster without', etcdCluster({}), []],
])('without state, %s leaves just these checks incomplete', (_, object, expected) => {
  expect(skips(object)).toEqual(expected);
});

test("a Service needs state beside etcd's Certificate, and a load balancer's status in an audit", () => {
  expect(skips(service('a/y', { selector: { app: 'etcd' } }), certificate('a/x'))).toEqual(['etcd-san-missing']);
  expect(auditRecord(services, services.read(balanced), withoutState()).skipped.map(({ id }) => id)).toContain(
    'ptr-takeover',
  );
});
