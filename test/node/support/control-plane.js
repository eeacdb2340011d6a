// Unlike the control plane of test/e2e, this one is whole, and listens where the guest can reach it.
import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { apiClient } from '../../e2e/support/api.js';
import { startEtcd } from '../../e2e/support/control-plane.js';
import { flags, startProcess } from '../../e2e/support/processes.js';
import { HOST_ADDRESS, SERVICE_RANGE } from './network.js';

/** Adds what it starts to `programs`, by name. Gives the administrator's `{url, ca, token, kubeconfig}`. */
export async function startControlPlane(folder, programs) {
  const write = (name, content) => {
    writeFileSync(join(folder, name), content);
    return join(folder, name);
  };
  const start = (name, values) => (programs[name] = startProcess(name, flags(values)));
  const [url, token] = [`https://${HOST_ADDRESS}:6443`, randomUUID()];
  const caFile = join(folder, 'apiserver.crt');
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const keyFile = write('service-accounts.key', privateKey.export({ type: 'sec1', format: 'pem' }));

  programs.etcd = await startEtcd(folder);
  const apiServer = start('kube-apiserver', {
    'etcd-servers': programs.etcd.url,
    'bind-address': HOST_ADDRESS,
    'advertise-address': HOST_ADDRESS,
    'cert-dir': folder,
    'token-auth-file': write('tokens.csv', `${token},admin,1,system:masters\n`),
    'authorization-mode': 'RBAC',
    'service-account-issuer': 'https://kubernetes.default.svc',
    'service-account-key-file': keyFile,
    'service-account-signing-key-file': keyFile,
    'service-cluster-ip-range': SERVICE_RANGE,
    'kubelet-preferred-address-types': 'InternalIP',
    // Later releases have these on by default.
    'feature-gates': 'HostnameOverride=true,RelaxedServiceNameValidation=true,StrictIPCIDRValidation=true',
    // It then picks a webhook's endpoint itself. An emulated kube-proxy can lag by longer than a pod lingers.
    'enable-aggregator-routing': true,
  });
  const access = await apiServer.waitFor('the API server was ready', async () => {
    const access = { url, token, ca: readFileSync(caFile, 'utf8') };
    const api = apiClient(access);
    await api.get('/readyz').finally(api.close);
    return access;
  });

  const kubeconfig = write('kubeconfig', kubeconfigOf(access));
  const alone = { kubeconfig, 'leader-elect': false, 'secure-port': 0 };
  start('kube-scheduler', alone);
  start('kube-controller-manager', {
    ...alone,
    'use-service-account-credentials': true,
    'root-ca-file': caFile,
    'node-monitor-grace-period': '5m',
    'kube-api-qps': 200,
  });
  return { ...access, kubeconfig };
}

const kubeconfigOf = ({ url, ca, token }) =>
  JSON.stringify({
    'current-context': 'node',
    contexts: [{ name: 'node', context: { cluster: 'node', user: 'admin' } }],
    clusters: [{ name: 'node', cluster: { server: url, 'certificate-authority-data': btoa(ca) } }],
    users: [{ name: 'admin', user: { token } }],
  });
