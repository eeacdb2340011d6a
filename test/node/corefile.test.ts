import { expect, inject, onTestFinished, test } from 'vitest';
import { runCli } from '../e2e/support/dnsguard.js';
import {
  api,
  corednsConfigMap,
  corednsPods,
  createNamespace,
  isReady,
  logsOf,
  lookUp,
  podObject,
  restoreClusterDns,
  startPod,
  waitFor,
} from './support/index.js';

// A duration without its unit.
const broken = {
  ...corednsConfigMap,
  data: { Corefile: corednsConfigMap.data.Corefile.replace('reload 2s', 'reload 2') },
};
const asObject = ({ metadata }) => ({ apiVersion: 'v1', kind: 'Pod', metadata });

/** The findings on the Corefile, of a command that reads the cluster. */
async function corefileFindings(args, input?) {
  const { json } = await runCli(inject('cluster'), [...args, '--ruleset', 'latest', '-o', 'json'], { input });
  return json.findings.filter(({ rule }) => rule === 'corefile-invalid');
}

const check = (object) => corefileFindings(['check', '-', '--cluster'], JSON.stringify(object));

test('a broken Corefile ends DNS only with the last old pod, and dnsguard says so first', async () => {
  await createNamespace('corefile');
  const client = await startPod(podObject('corefile', 'client'));
  onTestFinished(() => api.delete(asObject(client)));
  const apiServerAddress = () => lookUp(client, 'kubernetes.default.svc.cluster.local');
  await expect.poll(apiServerAddress).toEqual(['10.96.0.1']);
  expect(await check(broken)).toMatchObject([
    { action: 'deny', message: expect.stringMatching(/Line 7 .*Write `reload 2s 1s`/) },
  ]);

  // Written all the same, it fails to reload, and CoreDNS carries on as if nothing had happened.
  onTestFinished(restoreClusterDns);
  await api.replace(broken);
  const [old] = await corednsPods();
  // The kubelet refreshes a pod's volumes at once when the pod changes.
  await api.patch(asObject(old), { metadata: { annotations: { touched: 'true' } } });
  await waitFor('the reload to fail', async () => (await logsOf(old)).includes('missing unit'));
  expect((await corednsPods()).map(isReady)).toEqual([true]);
  expect(await apiServerAddress()).toEqual(['10.96.0.1']);
  expect(await corefileFindings(['audit'])).toMatchObject([{ severity: 'error', name: 'coredns' }]);

  await api.delete(asObject(old));
  const hasCrashed = ({ metadata, status }) =>
    metadata.uid !== old.metadata.uid && status.containerStatuses?.[0].restartCount > 0;
  await waitFor('the new pod to crash', async () => (await corednsPods()).some(hasCrashed));
  await expect.poll(apiServerAddress).toEqual([]);
  expect(await check(corednsConfigMap)).toEqual([]);
});
