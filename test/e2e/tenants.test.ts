// What a tenant can learn from dnsguard, through the API server or by calling it.
import { request } from 'node:https';
import { text } from 'node:stream/consumers';
import { beforeAll, describe, expect, test } from 'vitest';
import { deployment } from '../support/workloads.js';
import { endpointsObject, installDnsguard, NAMESPACE, reviewOf, runCli, serviceObject } from './support/index.js';
import { storedCa } from './support/installation.js';
import { describeCluster } from './support/suite.js';

const takeover = endpointsObject('tenant', 'takeover', [{ ip: '10.244.1.10', hostname: 'evil' }]);

describeCluster('a tenant', { cases: true, dns: false }, (cluster) => {
  let dnsguard;

  async function grant(user, namespace, rule) {
    const apiGroup = 'rbac.authorization.k8s.io';
    const common = { apiVersion: `${apiGroup}/v1`, metadata: { namespace, name: user } };
    await cluster.api.create({ ...common, kind: 'Role', rules: [{ apiGroups: ['*'], ...rule }] });
    const roleRef = { apiGroup, kind: 'Role', name: user };
    await cluster.api.create({
      ...common,
      kind: 'RoleBinding',
      roleRef,
      subjects: [{ apiGroup, kind: 'User', name: user }],
    });
  }

  beforeAll(async () => {
    await grant('reader', 'shop', { resources: ['pods', 'services'], resourceNames: ['db-0', 'web'], verbs: ['get'] });
    for (const user of ['reader', 'outsider']) await grant(user, 'tenant', { resources: ['*'], verbs: ['*'] });
    dnsguard = await installDnsguard(cluster);
  });

  describe("is told of another namespace's object", () => {
    async function told(as, object = takeover) {
      const { message, warnings } = await cluster.api.create(object, { as, dryRun: true, check: false });
      return [message, ...warnings].join('\n');
    }

    test('only if they may read it, and the verdict is the same', async () => {
      expect(await told('outsider')).toContain(
        "[ptr-takeover] subsets[0].addresses[0]: 10.244.1.10 belongs to another namespace's Pod;",
      );
      await expect.poll(() => told('reader')).toContain('10.244.1.10 belongs to Pod shop/db-0;');
      expect(await told('outsider')).not.toMatch(/shop|db-0/);
    });

    test("in the worker's suggestions too", async () => {
      const misspelt = deployment('tenant/app', { env: { WEB_HOST: 'wbe.shop.svc.cluster.local' } });
      await expect.poll(() => told('reader', misspelt)).toContain('Did you mean web.shop');
      expect(await told('outsider', misspelt)).toMatch(/\[host-unresolvable].*Correct the name/);
    });

    test.each([
      [true, 'reader', "another namespace's Pod"],
      [false, 'outsider', 'Pod shop/db-0'],
    ])('as the policy says, with hideOtherTenants %s', async (hideOtherTenants, user, party) => {
      await dnsguard.upgrade({ policy: { hideOtherTenants } });
      await expect.poll(() => told(user)).toContain(`belongs to ${party};`);
    });
  });

  describe('who calls the server', () => {
    /** Every address of 127.0.0.0/8 is this machine's, so a pod's status can show one that a test calls from. */
    async function callFrom(localAddress) {
      const options = { method: 'POST', ca: await storedCa(cluster), localAddress, agent: false };
      const response = await new Promise((resolve, reject) =>
        request(`${dnsguard.url}/validate`, options, resolve)
          .on('error', reject)
          .end(JSON.stringify(reviewOf(takeover))),
      );
      return `${response.statusCode} ${await text(response)}`;
    }
    async function podAt(namespace, ip, more = {}) {
      const count = () => dnsguard.server.metric('dnsguard_view_objects', { kind: 'Pod' });
      const before = await count();
      const pod = await cluster.runPod({ namespace, name: `at-${ip.replaceAll('.', '-')}`, ip, ...more });
      await expect.poll(count).toBe(before + 1);
      return pod;
    }
    const isAnswered = async (address) => expect(await callFrom(address)).toMatch(/^200 /);

    test('from a pod is refused, counted and logged, until that pod has finished', async () => {
      const pod = await podAt('tenant', '127.0.0.11');
      await expect.poll(() => callFrom('127.0.0.11')).toMatch(/^403 .*\[untrusted-caller].*namespace tenant/);
      expect(await dnsguard.server.metric('dnsguard_refused_callers_total')).toBe(1);
      await expect
        .poll(dnsguard.server.logs)
        .toContainEqual(expect.objectContaining({ caller: 'Pod tenant/at-127-0-0-11' }));
      await cluster.api.patchStatus(pod, { phase: 'Succeeded' });
      await expect.poll(() => callFrom('127.0.0.11')).toMatch(/^200 /);
    });

    test('is answered wherever an API server may be', async () => {
      await podAt('kube-system', '127.0.0.12');
      await podAt(NAMESPACE, '127.0.0.13');
      await podAt('tenant', '127.0.0.14', { spec: { hostNetwork: true } });
      const node = await cluster.api.create({ apiVersion: 'v1', kind: 'Node', metadata: { name: 'serverless' } });
      await cluster.api.patchStatus(node, { addresses: [{ type: 'InternalIP', address: '127.0.0.15' }] });
      await podAt('tenant', '127.0.0.15');
      await cluster.api.create(serviceObject('tenant', 'api', { selector: { app: 'api' }, ports: [{ port: 443 }] }));
      const service = { namespace: 'tenant', name: 'api' };
      const apiService = '/apis/apiregistration.k8s.io/v1/apiservices';
      const spec = { group: 'example.com', version: 'v1', service, groupPriorityMinimum: 1, versionPriority: 1 };
      const pod = await cluster.api.create({
        apiVersion: 'v1',
        kind: 'Pod',
        metadata: { namespace: 'tenant', name: 'api', labels: { app: 'api' } },
        spec: { containers: [{ name: 'main', image: 'none' }] },
      });
      await cluster.api.request('POST', apiService, { metadata: { name: 'v1.example.com' }, spec });
      await cluster.api.patchStatus(pod, { phase: 'Running', podIP: '127.0.0.16', podIPs: [{ ip: '127.0.0.16' }] });
      // A pod beside it is refused, by which time the cache has them all.
      await cluster.runPod({ namespace: 'tenant', name: 'beside', ip: '127.0.0.17' });
      await expect.poll(() => callFrom('127.0.0.17')).toMatch(/^403 /);

      for (const last of [12, 13, 14, 15, 16, 18]) await isAnswered(`127.0.0.${last}`);
      await cluster.api.delete(`${apiService}/v1.example.com`);
    });

    test("from where the API server's calls come is named by doctor, and the policy mends it", async () => {
      await cluster.createNamespace('tunnel');
      await podAt('tunnel', '127.0.0.1');
      const doctor = async () => (await runCli(cluster.admin, ['doctor'])).stdout;
      await expect.poll(doctor).toMatch(/refuses the API server: .*namespace tunnel.*\n.*trustedNamespaces/);
      await dnsguard.upgrade({ policy: { trustedNamespaces: ['tun*'] } });
      await expect.poll(() => callFrom('127.0.0.1')).toMatch(/^200 /);
    });
  });
});
