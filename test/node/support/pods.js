import { isIP } from 'node:net';
import { reverseName } from '../../e2e/support/dns.js';
import { api, eventsOf, kubectl, waitFor } from './cluster.js';

/** A busybox pod that sleeps. `spec` is laid over its own. */
export const podObject = (namespace, name, spec, labels) => ({
  apiVersion: 'v1',
  kind: 'Pod',
  metadata: { namespace, name, labels },
  spec: {
    containers: [{ name: 'main', image: 'busybox', imagePullPolicy: 'Never' }],
    automountServiceAccountToken: false,
    terminationGracePeriodSeconds: 0,
    ...spec,
  },
});

export const isReady = (pod) =>
  pod.status.conditions?.some(({ type, status }) => type === 'Ready' && status === 'True');

/** Creates the pod, and gives it as it is once it is Ready. */
export async function startPod(object) {
  await api.create(object);
  return waitFor(`Pod ${object.metadata.name} to be Ready`, async () => {
    const pod = await api.get(object);
    if (!isReady(pod)) throw new Error((await eventsOf(pod)).join('\n'));
    return pod;
  });
}

export async function listPods(namespace, selector) {
  const { items } = await api.get(`/api/v1/namespaces/${namespace}/pods?labelSelector=${selector}`);
  return items.map((pod) => ({ apiVersion: 'v1', kind: 'Pod', ...pod }));
}

/** Runs a shell script in the pod: `{code, stdout, stderr}`. A non-zero status throws unless `check` is false. */
export const exec = ({ metadata }, script, options) =>
  kubectl(['exec', '--namespace', metadata.namespace, metadata.name, '--', 'sh', '-c', script], options);

export const logsOf = ({ metadata }) => api.get(`/api/v1/namespaces/${metadata.namespace}/pods/${metadata.name}/log`);

/** Asks the pod's name server for a full name's A records, or an address's PTR records. Sorted; [] if it gets none. */
export async function lookUp(pod, nameOrAddress) {
  const query = isIP(nameOrAddress) ? `-type=PTR ${reverseName(nameOrAddress)}` : `-type=A ${nameOrAddress}`;
  const { stdout } = await exec(pod, `nslookup ${query} || true`);
  return [...stdout.matchAll(/(?:name = |^Name:.*\nAddress: )(\S+)/gm)].map(([, answer]) => answer).sort();
}
