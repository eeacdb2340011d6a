import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import {
  helmInstall,
  installDnsguard,
  NAMESPACE,
  projectRoot,
  run,
  startServer,
  temporaryFolder,
} from './support/index.js';
import { caBundles, CONFIGURATIONS, storedCa, tryTakeover } from './support/installation.js';
import { describeCluster } from './support/suite.js';

// The API server sends what it would dial in the cluster to this socket, so that no pod address is ever dialled.
const folder = temporaryFolder();
const [socket, egressFile] = [join(folder, 'egress.sock'), join(folder, 'egress.json')];
const connection = { proxyProtocol: 'HTTPConnect', transport: { uds: { udsName: socket } } };
writeFileSync(
  egressFile,
  JSON.stringify({
    apiVersion: 'apiserver.k8s.io/v1beta1',
    kind: 'EgressSelectorConfiguration',
    egressSelections: [{ name: 'cluster', connection }],
  }),
);
const options = {
  cases: true,
  dns: false,
  tools: ['promtool'],
  apiServerArgs: [`--egress-selector-config-file=${egressFile}`],
};

describeCluster('an installation', options, (cluster) => {
  const dialled = new Set();
  let server;
  const tunnel = createServer().on('connect', (request, client) => {
    dialled.add(request.url);
    const port = request.url.startsWith('127.0.0.1:') ? Number(request.url.split(':')[1]) : server.port;
    const upstream = connect(port, '127.0.0.1', () => client.write('HTTP/1.1 200 OK\r\n\r\n'));
    for (const [from, to] of [
      [client, upstream],
      [upstream, client],
    ])
      from.on('error', () => to.destroy()).pipe(to);
  });
  const listening = once(tunnel.listen(socket).unref(), 'listening');
  afterAll(() => void tunnel.close());

  describe('by Helm', () => {
    let dnsguard;

    test('keeps its CA through an upgrade', async () => {
      await listening;
      dnsguard = await installDnsguard(cluster, { values: { preset: 'audit' } });
      const ca = await storedCa(cluster);
      // Stopped, so that it can't repair what the upgrade might break.
      await dnsguard.server.stop();
      await helmInstall(cluster, { preset: 'strict', webhook: { url: dnsguard.url } });
      expect([await storedCa(cluster), await caBundles(cluster)]).toEqual([ca, [ca]]);
      await dnsguard.upgrade();
      dnsguard.server = await dnsguard.startServer({ port: dnsguard.port });
      await expect.poll(() => tryTakeover(cluster)).toContain('[ptr-takeover]');
    });

    test('has metrics that promtool accepts', async () => {
      const { code, stderr } = await run('promtool', ['check', 'metrics'], {
        input: await dnsguard.server.metrics(),
        check: false,
      });
      expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
    });

    test.each([
      ['get secret/dnsguard-tls', NAMESPACE, 'yes'],
      ['get secret/other', NAMESPACE, 'no'],
      ['list secrets', NAMESPACE, 'no'],
      ['create secrets', NAMESPACE, 'no'],
      ['get secret/dnsguard-tls', 'tenant', 'no'],
      ['patch mutatingwebhookconfiguration/dnsguard', NAMESPACE, 'yes'],
      ['patch mutatingwebhookconfiguration/other', NAMESPACE, 'no'],
      ['patch validatingwebhookconfiguration/other', NAMESPACE, 'no'],
      ['patch endpoints', 'tenant', 'no'],
      ['update leases', 'kube-system', 'no'],
    ])('may %s in %s: %s', async (action, namespace, answer) => {
      const { stdout } = await dnsguard.serviceAccount.kubectl(
        ['auth', 'can-i', ...action.split(' '), '-n', namespace],
        { check: false },
      );
      expect(stdout.trim()).toBe(answer);
    });

    test('is switched off by one command, and on again by an upgrade', async () => {
      await cluster.kubectl(['delete', 'validatingwebhookconfiguration,mutatingwebhookconfiguration', 'dnsguard']);
      await expect.poll(() => tryTakeover(cluster)).toBe('allowed');
      await dnsguard.upgrade();
      await expect.poll(() => tryTakeover(cluster)).toContain('[ptr-takeover]');
    });

    test('leaves nothing that blocks a write once uninstalled', async () => {
      await dnsguard.uninstall();
      for (const path of CONFIGURATIONS) expect((await cluster.api.get(path, { check: false })).status).toBe(404);
      await expect.poll(() => tryTakeover(cluster)).toBe('allowed');
    });
  });

  test('from the kustomization has pods that pass the restricted profile, and is reached through its Service', async () => {
    await cluster.kubectl(['apply', '-k', join(projectRoot, 'manifests')]);
    const { metadata, spec } = (await cluster.api.get(`/apis/apps/v1/namespaces/${NAMESPACE}/deployments/dnsguard`))
      .spec.template;
    await expect(cluster.runPod({ namespace: NAMESPACE, name: 'lax', ip: '10.244.1.98' })).rejects.toThrow(
      'violates PodSecurity',
    );
    server = await startServer(cluster, {
      kubeconfig: (await cluster.serviceAccount(NAMESPACE, 'dnsguard')).kubeconfig,
    });
    await cluster.runPod({
      namespace: NAMESPACE,
      name: 'dnsguard-a',
      ip: '10.244.1.99',
      labels: metadata.labels,
      spec,
    });
    await expect.poll(() => tryTakeover(cluster)).toContain('[ptr-takeover]');
    expect(dialled).toContain('10.244.1.99:8443');
  });
});
