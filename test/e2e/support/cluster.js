import { randomUUID } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { apiClient } from './api.js';
import { prepareApiServer, startControllerManager, startEtcd } from './control-plane.js';
import { startClusterDns } from './dns.js';
import { casesFolder, installCrds, load, namespaceObject, readObjects, runPod } from './objects.js';
import { run, temporaryFolder } from './processes.js';
import { waitFor } from './wait.js';

export const CLUSTER_TOOLS = ['etcd', 'kube-apiserver', 'kube-controller-manager', 'kubectl', 'helm', 'coredns'];

/**
 * Starts a real control plane on loopback.
 *
 * - `cases`: load test/fixtures/cases/cluster.yaml.
 * - `crds`: true, or a list out of Certificate, DNSEndpoint and KubeadmControlPlane.
 * - `controllers`, `dns`: false leaves out kube-controller-manager or CoreDNS, which saves time. A list for
 *   `controllers` names those to run beside the usual ones.
 *
 * `admin` and `user` each have `api`, `kubectl`, `helm`, `kubeconfig` and `token`; the cluster's own are the admin's.
 * `user` is "developer", who may write the kinds that dnsguard judges, in any namespace, and no status.
 */
export async function startCluster({ cases, crds, controllers = true, dns = true, apiServerArgs = [] } = {}) {
  const folder = temporaryFolder();
  const cleanUps = [];
  const onStop = (cleanUp) => cleanUps.unshift(cleanUp);
  const stop = async () => {
    for (const cleanUp of cleanUps.splice(0)) await cleanUp();
  };
  const stopLater = (program) => {
    onStop(() => program.stop());
    return program;
  };

  try {
    const etcd = stopLater(await startEtcd(folder));
    const apiServer = stopLater(await prepareApiServer(folder, etcd.url, apiServerArgs));
    await apiServer.start();

    const identity = (token, url = apiServer.url) => {
      const client = connect({ folder, url, caFile: apiServer.caFile, token });
      onStop(client.api.close);
      return client;
    };
    const admin = identity(apiServer.tokens.admin);
    const { api } = admin;
    const cluster = {
      ...admin,
      admin,
      user: identity(apiServer.tokens.user),
      folder,
      etcd,
      apiServer,
      onStop,
      stop,
      load: (objects) => load(api, objects),
      runPod: (pod) => runPod(api, pod),
      installCrds: (kinds) => installCrds(api, kinds),
      createNamespace: (name, labels) => api.create(namespaceObject(name, labels)),
      /** The same as `user`, for a ServiceAccount. `url` sends it through a TCP proxy on 127.0.0.1. */
      async serviceAccount(namespace, name, url) {
        const path = `/api/v1/namespaces/${namespace}/serviceaccounts/${name}/token`;
        const response = await api.request('POST', path, { spec: { expirationSeconds: 86_400 } });
        if (!response.ok) throw new Error(`no token for ${namespace}/${name}: ${response.message}`);
        return identity(response.body.status.token, url);
      },
    };

    await waitFor('the built-in objects', () => api.get('/api/v1/namespaces/default/services/kubernetes'));
    // As it starts, the endpoints controller deletes Endpoints whose Service it hasn't seen. This one tells when it has.
    const leftover = { apiVersion: 'v1', kind: 'Endpoints', metadata: { namespace: 'default', name: 'leftover' } };
    if (controllers) {
      await api.create(leftover);
      const { kubeconfig } = identity(apiServer.tokens.controllerManager);
      cluster.controllerManager = stopLater(
        startControllerManager(kubeconfig, controllers === true ? [] : controllers),
      );
    }
    await authorizeDevelopers(cluster);
    if (crds) await cluster.installCrds(crds === true ? undefined : crds);
    await cluster.controllerManager?.waitFor(
      'the endpoints controller started',
      async () => (await api.get(leftover, { check: false })).status === 404,
    );
    if (cases) await cluster.load(readObjects(join(casesFolder, 'cluster.yaml')));
    if (dns) cluster.dns = stopLater(await startClusterDns(folder, admin.kubeconfig));
    await cluster.controllerManager?.waitFor('the controllers ran', () =>
      api.get('/api/v1/namespaces/default/serviceaccounts/default'),
    );
    if (cases && controllers) await waitForSlices(api);
    return cluster;
  } catch (error) {
    await stop();
    throw error;
  }
}

function connect({ folder, url, caFile, token }) {
  const kubeconfig = join(folder, `kubeconfig-${randomUUID()}`);
  writeFileSync(
    kubeconfig,
    JSON.stringify({
      apiVersion: 'v1',
      kind: 'Config',
      'current-context': 'e2e',
      clusters: [{ name: 'e2e', cluster: { server: url, 'certificate-authority': caFile } }],
      users: [{ name: 'e2e', user: { token } }],
      contexts: [{ name: 'e2e', context: { cluster: 'e2e', user: 'e2e' } }],
    }),
    { mode: 0o600 },
  );
  // HOME keeps their caches, and the developer's own settings, apart from the test.
  const tool = (command) => (args, options) =>
    run(command, args, { ...options, env: { KUBECONFIG: kubeconfig, HOME: folder, ...options?.env } });
  const api = apiClient({ url, ca: readFileSync(caFile), token });
  return { url, token, kubeconfig, api, kubectl: tool('kubectl'), helm: tool('helm') };
}

async function authorizeDevelopers({ api, user }) {
  const apiGroup = 'rbac.authorization.k8s.io';
  const common = { apiVersion: `${apiGroup}/v1`, metadata: { name: 'developers' } };
  const resources = [
    ...['namespaces', 'pods', 'services', 'endpoints', 'endpointslices', 'configmaps', 'networkpolicies'],
    ...['ingresses', 'statefulsets', 'deployments', 'certificates', 'dnsendpoints', 'kubeadmcontrolplanes'],
  ];
  await api.create({ ...common, kind: 'ClusterRole', rules: [{ apiGroups: ['*'], resources, verbs: ['*'] }] });
  await api.create({
    ...common,
    kind: 'ClusterRoleBinding',
    roleRef: { apiGroup, kind: 'ClusterRole', name: 'developers' },
    subjects: [{ apiGroup, kind: 'Group', name: 'developers' }],
  });
  await waitFor('the developer to be authorized', () => user.api.get('/api/v1/namespaces/default'));
}

async function waitForSlices(api) {
  const listsAddresses = async (service) => {
    const { items } = await api.get(
      `/apis/discovery.k8s.io/v1/endpointslices?labelSelector=kubernetes.io/service-name=${service}`,
    );
    return items.some((slice) => slice.endpoints?.length > 0);
  };
  for (const service of ['kube-dns', 'db', 'web', 'manual-1', 'warehouse', 'stale', 'parked']) {
    await waitFor(`the slices of Service ${service}`, () => listsAddresses(service));
  }
}
