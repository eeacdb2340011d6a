import { X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { connect as connectTls } from 'node:tls';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { connect } from '../../src/kube/index.js';
import { managedCertificate } from '../../src/webhook/certificates/index.js';
import { issue } from '../../src/webhook/certificates/issue.js';
import { helmInstall, installDnsguard, NAMESPACE, waitFor } from './support/index.js';
import { caBundles, encode, SECRET, setCaBundles, storedCa, tryTakeover } from './support/installation.js';
import { describeCluster } from './support/suite.js';

const DAY_MS = 86_400_000;
const log = { info() {}, warn() {} };
const isSignedBy = (cert, ca) => new X509Certificate(cert).verify(new X509Certificate(ca).publicKey);

/** A new connection, verified against `ca`. Rejects if the server's certificate is not trusted. */
async function handshake({ port }, ca) {
  const socket = connectTls({ host: '127.0.0.1', port, ca });
  await once(socket, 'secureConnect');
  socket.end();
  return true;
}

describeCluster('certificates', { cases: true, controllers: false, dns: false }, (cluster) => {
  const store = ({ ca, cert, key }) =>
    cluster.api.patch(SECRET, { data: { 'ca.crt': encode(ca), 'tls.crt': encode(cert), 'tls.key': encode(key) } });

  describe('of sources with a fast clock', () => {
    const timing = { intervalMs: 50, settleMs: 200, overlapMs: 600 };
    const register = (host) => helmInstall(cluster, { webhook: { url: `https://${host}:1` } });
    let api;

    async function start(count, options = {}) {
      const starting = Array.from({ length: count }, () =>
        managedCertificate({ api, namespace: NAMESPACE, log, timing, ...options }),
      );
      const sources = await Promise.all(starting);
      onTestFinished(() => sources.forEach((source) => source.stop()));
      return sources;
    }

    /** Waits until the bundles hold the Secret's authority alone, and every source serves from it. */
    const settled = (sources) =>
      waitFor('one authority', async () => {
        const ca = await storedCa(cluster);
        expect(await caBundles(cluster)).toEqual([ca]);
        return sources.every((source) => isSignedBy(source.current().cert, ca)) && ca;
      });

    beforeAll(async () => {
      await register('127.0.0.1');
      api = await connect({ kubeconfig: (await cluster.serviceAccount(NAMESPACE, 'dnsguard')).kubeconfig });
      cluster.onStop(() => api.close());
    });

    test('replicas that start together agree on one authority', async () => {
      const sources = await start(8);
      expect(new Set(sources.map((source) => source.current().cert)).size).toBe(1);
      expect(await caBundles(cluster)).toEqual([await storedCa(cluster)]);
    });

    test('a certificate is renewed in the last third of its life, and the old authority is then dropped', async () => {
      const young = await issue(['127.0.0.1'], Date.now() - 240 * DAY_MS);
      await store(young);
      const sources = await start(2);
      expect(await settled(sources)).toBe(young.ca);

      const old = await issue(['127.0.0.1'], Date.now() - 245 * DAY_MS);
      await store(old);
      expect([young.ca, old.ca]).not.toContain(await settled(sources));
      expect(sources[0].expiresAt().getTime()).toBeGreaterThan(Date.now() + 364 * DAY_MS);
    });

    test.each([
      ['garbage', async () => ({ ca: 'x', cert: 'y', key: 'z' })],
      ["another certificate's key", async (good) => ({ ...good, key: (await issue(['127.0.0.1'])).key })],
      ['an expired certificate', () => issue(['127.0.0.1'], Date.now() - 400 * DAY_MS)],
      ['a certificate that is not valid yet', () => issue(['127.0.0.1'], Date.now() + DAY_MS)],
      ['a second PEM block that is cut off', async (good) => ({ ...good, cert: good.cert + good.ca.slice(0, 200) })],
    ])('a Secret that holds %s is replaced', async (_, spoil) => {
      const bad = await spoil(await issue(['127.0.0.1']));
      await store(bad);
      expect(await settled(await start(2))).not.toBe(bad.ca);
    });

    test('the certificate follows the name in the registration', async () => {
      const sources = await start(1);
      const covered = () => new X509Certificate(sources[0].current().cert).checkHost('localhost');
      expect(covered()).toBeUndefined();
      await register('localhost');
      await expect.poll(covered).toBe('localhost');
    });

    test('a refusal at start names the Secret and the cause', async () => {
      await expect(start(1, { namespace: 'tenant' })).rejects.toThrow(/Secret tenant\/dnsguard-tls: .*403.*forbidden/);
    });
  });

  describe('of running servers', () => {
    let dnsguard;
    let servers;

    /** Runs `change` while the API server calls one replica and new connections check both. */
    async function withoutFailedCall(change) {
      const outcomes = new Set();
      let done = false;
      const traffic = waitFor('the change', async () => {
        try {
          outcomes.add((await tryTakeover(cluster)).replace(/.*(\[ptr-takeover]).*/s, '$1'));
          for (const ca of await caBundles(cluster)) await Promise.all(servers.map((server) => handshake(server, ca)));
        } catch (error) {
          outcomes.add(error.message);
        }
        return done;
      });
      await change().finally(() => (done = true));
      await traffic;
      expect([...outcomes]).toEqual(['[ptr-takeover]']);
    }

    beforeAll(async () => {
      dnsguard = await installDnsguard(cluster);
      servers = [dnsguard.server, await dnsguard.startServer()];
    });

    test.each([
      ['it is due', async () => store(await issue(['127.0.0.1'], Date.now() - 300 * DAY_MS))],
      ['the Secret is deleted', () => cluster.api.delete(SECRET)],
    ])('the certificate and its authority rotate under traffic when %s', async (_, trigger) => {
      const before = await storedCa(cluster);
      await withoutFailedCall(async () => {
        await trigger();
        await waitFor('both replicas to serve from a new authority', async () => {
          const ca = await storedCa(cluster);
          return ca !== before && Promise.all(servers.map((server) => handshake(server, ca)));
        });
        // A changed bundle makes the API server drop its connections and verify the new certificate.
        await setCaBundles(cluster, await storedCa(cluster));
        await dnsguard.waitUntilCalled();
      });
    });

    test('a wiped caBundle heals', async () => {
      const ca = await storedCa(cluster);
      await setCaBundles(cluster, '');
      await expect.poll(() => caBundles(cluster)).toEqual([ca]);
      await expect.poll(() => tryTakeover(cluster)).toContain('[ptr-takeover]');
    });

    test('--tls-cert and --tls-key are reloaded, and need no right to the Secret or the bundles', async () => {
      await Promise.all(servers.map((server) => server.stop()));
      const withoutTlsRights = async (path) => {
        const { rules } = await cluster.api.get(path);
        await cluster.api.patch(path, { rules: rules.filter((rule) => !rule.resourceNames) });
      };
      await withoutTlsRights('/apis/rbac.authorization.k8s.io/v1/clusterroles/dnsguard');
      await withoutTlsRights(`/apis/rbac.authorization.k8s.io/v1/namespaces/${NAMESPACE}/roles/dnsguard`);

      const [certFile, keyFile] = ['tls.crt', 'tls.key'].map((name) => join(cluster.folder, name));
      const write = ({ cert, key }) => {
        writeFileSync(certFile, cert);
        writeFileSync(keyFile, key);
      };
      const [first, second] = [await issue(['127.0.0.1'], Date.now() - DAY_MS), await issue(['127.0.0.1'])];
      write(first);
      await setCaBundles(cluster, first.ca + second.ca);
      const args = ['--tls-cert', certFile, '--tls-key', keyFile];
      const server = await dnsguard.startServer({ port: dnsguard.port, args });
      servers = [server];
      await dnsguard.waitUntilCalled(server);

      await withoutFailedCall(async () => {
        write(second);
        await waitFor('the new certificate', () => handshake(server, second.ca));
      });
      expect(await server.metric('dnsguard_certificate_expiry_timestamp_seconds')).toBe(
        Date.parse(new X509Certificate(second.cert).validTo) / 1000,
      );
    });
  });
});
