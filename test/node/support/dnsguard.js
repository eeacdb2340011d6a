import { join } from 'node:path';
import { inject } from 'vitest';
import { projectRoot } from '../../../scripts/tools/find.js';
import { endpointsObject } from '../../e2e/support/objects.js';
import { api, createNamespace, eventsOf, helm, waitFor } from './cluster.js';
import { isReady, listPods, logsOf } from './pods.js';

export const NAMESPACE = 'dnsguard-system';
export const DEPLOYMENT = `/apis/apps/v1/namespaces/${NAMESPACE}/deployments/dnsguard`;
// An emulated server needs longer timeouts than the chart's own.
const RELEASES = {
  previous: { folder: inject('cluster').previousRelease, webhook: { timeoutSeconds: 30 } },
  current: { folder: projectRoot, webhook: { timeoutSeconds: 30, failOpenTimeoutSeconds: 30 } },
};

export const replicas = () => listPods(NAMESPACE, 'app.kubernetes.io/name=dnsguard,pod-template-hash');

/**
 * Installs or upgrades a release's chart with its image, and waits until it denies.
 * It has one replica unless `values` say otherwise: an emulated guest can't carry three that watch every kind.
 */
export async function installDnsguard({ release = 'current', values = {} } = {}) {
  await createNamespace(NAMESPACE, { 'pod-security.kubernetes.io/enforce': 'restricted' });
  const { folder, webhook } = RELEASES[release];
  const chart = join(folder, 'manifests/chart');
  const input = JSON.stringify({ image: { tag: release }, replicas: 1, webhook, ...values });
  await helm(['upgrade', '--install', 'dnsguard', chart, '-n', NAMESPACE, '--timeout=10m', '--values=-'], { input });
  await waitForRollout();
  await waitFor('a denial', async () => {
    const verdict = await tryTakeover();
    if (!verdict.includes('denied the request')) throw new Error(verdict);
    return true;
  });
}

/** The steps of docs/install.md. It does nothing if dnsguard is not there. */
export async function uninstallDnsguard() {
  const namespace = `/api/v1/namespaces/${NAMESPACE}`;
  await helm(['uninstall', 'dnsguard', '-n', NAMESPACE, '--ignore-not-found']);
  await api.delete(namespace, { check: false });
  await waitFor('its namespace to go', async () => (await api.get(namespace, { check: false })).status === 404);
}

/** Waits until all replicas are of the newest template and Ready, and the old ones are gone. */
export function waitForRollout() {
  return waitFor("dnsguard's rollout", async () => {
    const { metadata, spec, status } = await api.get(DEPLOYMENT);
    const pods = await replicas();
    const waiting = pods.find((pod) => !isReady(pod));
    if (waiting) throw new Error([...(await eventsOf(waiting)), await logsOf(waiting).catch(String)].join('\n'));
    const counts = [pods.length, status.replicas, status.updatedReplicas, status.readyReplicas];
    return status.observedGeneration === metadata.generation && counts.every((count) => count === spec.replicas);
  });
}

/** Dry-runs a name for the address of the CoreDNS pod, from another namespace. Gives "allowed", or the refusal. */
export async function tryTakeover() {
  const [victim] = await listPods('kube-system', 'k8s-app=kube-dns');
  const takeover = endpointsObject('default', 'takeover', [{ ip: victim.status.podIP, hostname: 'evil' }]);
  const { ok, message } = await api.create(takeover, { dryRun: true, check: false });
  return ok ? 'allowed' : message;
}
