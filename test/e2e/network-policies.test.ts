// No network plugin runs here. This shows that each kind is watched and sent to the webhook, and that its fix is admitted.
import { beforeAll, expect, test } from 'vitest';
import { policyResources } from '../../src/resources/network-policies.js';
import { apiVersionOf } from '../../src/resources/resource.js';
import { unmodelledPolicies } from '../../src/resources/unmodelled-policies.js';
import { configMap } from '../support/coredns.js';
import {
  admin,
  antrea,
  baseline,
  calico,
  cilium,
  cluster as clusterPolicy,
  core,
  followFix,
  storedCalico,
} from '../support/traffic.js';
import { installDnsguard, waitFor } from './support/index.js';
import { describeCluster } from './support/suite.js';

const DNS_PODS = { matchLabels: { 'k8s-app': 'kube-dns' } };
const denyAll = { subject: { namespaces: {} }, ingress: [{ action: 'Deny', from: [{ namespaces: {} }] }] };

const KINDS = [...policyResources, ...unmodelledPolicies];
const resourceOf = ({ apiVersion, kind }) => KINDS.find((one) => one.kind === kind && apiVersionOf(one) === apiVersion);

function collectionOf(policy) {
  const { namespace } = policy.metadata;
  return `/apis/${policy.apiVersion}${namespace ? `/namespaces/${namespace}` : ''}/${resourceOf(policy).plural}`;
}

function definitionOf({ group, kind, plural, namespaced, versions: [name] }) {
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${group}`, annotations: { 'api-approved.kubernetes.io': 'unapproved' } },
    spec: {
      group,
      scope: namespaced ? 'Namespaced' : 'Cluster',
      names: { kind, plural },
      versions: [{ name, served: true, storage: true, schema }],
    },
  };
}

describeCluster('network policies of every kind', { cases: true, dns: false }, (cluster) => {
  const create = (policy, options = {}) =>
    cluster.api.request('POST', `${collectionOf(policy)}?fieldValidation=Strict`, policy, options);
  const remove = (policy) => cluster.api.delete(`${collectionOf(policy)}/${policy.metadata.name}`, { check: false });
  let dnsguard;

  beforeAll(async () => {
    const custom = KINDS.filter((resource) => resource.custom);
    for (const resource of custom) await cluster.api.create(definitionOf(resource));
    for (const one of custom)
      await waitFor(`${one.id} to be served`, () => cluster.api.get(`/apis/${apiVersionOf(one)}/${one.plural}`));
    dnsguard = await installDnsguard(cluster, { policy: { ruleset: 'latest' } });
  });

  test.each([
    core('kube-system/closed', { podSelector: DNS_PODS }),
    admin('closed', { priority: 1, ...denyAll }),
    baseline('default', denyAll),
    clusterPolicy('closed', { tier: 'Admin', priority: 1, ...denyAll }),
    cilium('kube-system/closed', { endpointSelector: DNS_PODS, ingress: [{}] }),
    cilium('closed', { endpointSelector: {}, ingress: [{}] }),
    calico('kube-system/closed', { types: ['Ingress'] }),
    calico('closed', { types: ['Ingress'] }),
    storedCalico('kube-system/default.closed', { types: ['Ingress'] }),
    storedCalico('default.closed', { types: ['Ingress'] }),
  ])('a $kind of $apiVersion that closes port 53 is refused, and admitted with its fix', async (policy) => {
    const refusal = async () => (await create(policy, { dryRun: true })).message;
    await expect.poll(refusal).toContain('[dns-unreachable]');
    const { namespace = '', name } = policy.metadata;
    const mended = followFix({ kind: policy.kind, namespace, name, fix: await refusal() }, [policy]);
    expect(await create(mended, { dryRun: true })).toMatchObject({ status: 201, warnings: [] });
  });

  test("a default deny is admitted at once behind Antrea's policy, and while Cilium only audits", async () => {
    const closed = core('kube-system/closed', { podSelector: DNS_PODS });
    const attempt = () => create(closed, { dryRun: true });
    const expectRefusal = () => expect.poll(async () => (await attempt()).message).toContain('[dns-unreachable]');
    const admittedFor = (cause) => ({
      status: 201,
      warnings: expect.arrayContaining([expect.stringContaining(cause)]),
    });

    const opens = antrea('open', { appliedTo: [{ podSelector: DNS_PODS }], ingress: [{ action: 'Allow' }] });
    await create(opens);
    expect(await attempt()).toMatchObject(admittedFor('crd.antrea.io open'));
    await remove(opens);
    await expectRefusal();

    await cluster.api.create(configMap({ 'policy-audit-mode': 'true' }, 'cilium-config'));
    expect(await attempt()).toMatchObject({ status: 201 });
    await cluster.api.delete('/api/v1/namespaces/kube-system/configmaps/cilium-config');
    await expectRefusal();
  });

  test("a metrics policy is admitted at once behind Cilium's, which then can't be deleted", async () => {
    const opens = cilium('kube-system/dns', {
      endpointSelector: DNS_PODS,
      ingress: [{ fromEntities: ['cluster'], toPorts: [{ ports: [{ port: '53' }] }] }],
    });
    const metrics = core('kube-system/metrics', { podSelector: DNS_PODS, ingress: [{ ports: [{ port: 9153 }] }] });
    expect(await create(opens)).toMatchObject({ status: 201 });
    expect(await create(metrics)).toMatchObject({ status: 201, warnings: [] });
    await expect.poll(() => dnsguard.server.metric('dnsguard_view_objects', { kind: 'NetworkPolicy' })).toBe(1);
    expect((await remove(opens)).message).toContain('First delete NetworkPolicy kube-system/metrics');
    expect([(await remove(metrics)).ok, (await remove(opens)).ok]).toEqual([true, true]);
  });

  test("a Namespace's label that closes DNS through an older policy gets an Event on that policy", async () => {
    const label = (value) => cluster.kubectl(['label', 'namespace', 'tenant', `dns${value}`]);
    const errors = () =>
      dnsguard.server.metric('dnsguard_audit_findings', { rule: 'dns-unreachable', severity: 'error' });
    await label('=open');
    const from = [{ namespaceSelector: { matchLabels: { dns: 'open' } } }];
    const policy = core('kube-system/labelled', { podSelector: DNS_PODS, ingress: [{ from }] });
    await expect.poll(async () => (await create(policy)).status).toBe(201);
    await label('-');
    await expect.poll(errors).toBe(1);
    const events = await cluster.api.get('/api/v1/namespaces/kube-system/events?fieldSelector=reason=DnsUnreachable');
    expect(events.items).toMatchObject([{ involvedObject: { kind: 'NetworkPolicy', name: 'labelled' } }]);
    await label('=open');
    await expect.poll(errors).toBe(0);
  });
});
