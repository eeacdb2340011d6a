import { join } from 'node:path';
import { readObjects } from '../../e2e/support/objects.js';
import { api, waitFor } from './cluster.js';
import { isReady, listPods } from './pods.js';

const objects = readObjects(join(import.meta.dirname, 'coredns.yaml'));

/** As in coredns.yaml. */
export const corednsConfigMap = objects.find(({ kind }) => kind === 'ConfigMap');
export const corednsDeployment = objects.find(({ kind }) => kind === 'Deployment');
export const corednsPods = () => listPods('kube-system', 'k8s-app=kube-dns');

export async function stopClusterDns() {
  await api.patch(corednsDeployment, { spec: { replicas: 0 } });
  await waitFor('CoreDNS to stop', async () => (await corednsPods()).length === 0);
}

/** A test that breaks cluster DNS must call this when it ends. */
export async function restoreClusterDns() {
  await api.replace(corednsConfigMap);
  await api.replace(corednsDeployment);
  // A pod that crashes would otherwise sit out its back-off.
  for (const pod of await corednsPods()) if (!isReady(pod)) await api.delete(pod, { check: false });
  await waitFor('CoreDNS to be ready', async () => (await corednsPods()).some(isReady));
}
