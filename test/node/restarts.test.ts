import { once } from 'node:events';
import { connect } from 'node:tls';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { rules } from '../../src/rules/index.js';
import { ptrRules } from '../../src/rules/ptr/index.js';
import { SECRET, storedCa } from '../e2e/support/installation.js';
import {
  api,
  createNamespace,
  endpointsObject,
  installDnsguard,
  kubectl,
  lookUp,
  NAMESPACE,
  podObject,
  replicas,
  restoreClusterDns,
  startPod,
  stopClusterDns,
  uninstallDnsguard,
  waitFor,
  waitForRollout,
  writesDuring,
} from './support/index.js';

const replicaNames = async () => (await replicas()).map((pod) => pod.metadata.name);

async function expectAllReplaced(before) {
  const after = await replicaNames();
  expect(after).toHaveLength(2);
  expect(after.filter((name) => before.includes(name))).toEqual([]);
}

/** Rejects unless the replica serves a certificate that `ca` signed. */
async function verifyCertificate(pod, ca) {
  const socket = connect({ host: pod.status.podIP, port: 8443, servername: `dnsguard.${NAMESPACE}.svc`, ca });
  await once(socket, 'secureConnect').finally(() => socket.destroy());
}

// A rollout has three replicas at once, which the guest can carry only if they watch few kinds. The address rules
// stay on, and theirs are the writes that fail closed.
const others = rules.filter((rule) => !ptrRules.includes(rule));
const policy = { rules: Object.fromEntries(others.map(({ id }) => [id, 'off'])) };

beforeAll(() => installDnsguard({ values: { replicas: 2, policy } }));
afterAll(uninstallDnsguard);

// First, while the replicas have loaded the code that issues certificates: under emulation, loading it can stall them
// until their caches go stale.
test("the Secret's rotation fails no write, and restarts nothing", async () => {
  const [pods, oldCa] = [await replicas(), await storedCa({ api })];
  const writes = await writesDuring(async () => {
    await api.delete(SECRET);
    await waitFor('both replicas to serve the new certificate', async () => {
      const ca = await storedCa({ api });
      return Promise.all(pods.map((pod) => verifyCertificate(pod, ca)));
    });
  });
  expect(writes.failures).toEqual([]);
  expect(writes.count).toBeGreaterThan(1);
  expect(await storedCa({ api })).not.toBe(oldCa);
  const containers = (list) => list.map((pod) => pod.status.containerStatuses[0].containerID);
  expect(containers(await replicas())).toEqual(containers(pods));
});

test('a rolling restart fails no write', async () => {
  const before = await replicaNames();
  const writes = await writesDuring(async () => {
    await kubectl(['rollout', 'restart', 'deployment/dnsguard', '-n', NAMESPACE]);
    await waitForRollout();
  });
  expect(writes.failures).toEqual([]);
  expect(writes.count).toBeGreaterThan(1);
  await expectAllReplaced(before);
});

test('both replicas come back while cluster DNS is down', async () => {
  await createNamespace('outage');
  const client = await startPod(podObject('outage', 'client'));
  const apiServerAddress = () => lookUp(client, 'kubernetes.default.svc.cluster.local');
  await expect.poll(apiServerAddress).toEqual(['10.96.0.1']);

  onTestFinished(restoreClusterDns);
  await stopClusterDns();
  const before = await replicaNames();
  await kubectl(['delete', 'pods', ...before, '-n', NAMESPACE]);
  await waitForRollout();

  await expectAllReplaced(before);
  expect(await apiServerAddress()).toEqual([]);
  const takeover = endpointsObject('default', 'x', [{ ip: client.status.podIP, hostname: 'evil' }]);
  expect((await api.create(takeover, { check: false })).message).toMatch(/denied the request.*ptr-takeover/s);
});
