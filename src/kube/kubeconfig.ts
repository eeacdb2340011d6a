import { existsSync, readFileSync } from 'node:fs';
import { isIPv6 } from 'node:net';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import { type Cluster, readKubeconfig, type User } from './kubeconfig-file.js';

export interface ConnectOptions {
  readonly kubeconfig?: string | undefined;
  readonly context?: string | undefined;
}

/** The cluster to call, and as whom. */
export interface Target {
  readonly cluster: Cluster;
  readonly user: User;
  readonly namespace: string | undefined;
}

const SERVICE_ACCOUNT = '/var/run/secrets/kubernetes.io/serviceaccount';

/**
 * Looks where kubectl does: the flag, $KUBECONFIG, ~/.kube/config, then the pod's ServiceAccount. The library's own
 * KubeConfig merges files differently, and loads every generated API class, which costs 70 MiB.
 */
export function findTarget({ kubeconfig, context }: ConnectOptions, env = process.env): Target {
  const listed = env.KUBECONFIG ? env.KUBECONFIG.split(delimiter) : [join(env.HOME ?? homedir(), '.kube', 'config')];
  const files = kubeconfig ? [kubeconfig] : listed.filter((file) => existsSync(file));
  if (files.length > 0) return fromFiles(files, context);
  if (env.KUBERNETES_SERVICE_HOST && !context) {
    return inCluster(env.KUBERNETES_SERVICE_HOST, env.KUBERNETES_SERVICE_PORT ?? '443');
  }
  throw new Error(`no cluster to connect to: there is no kubeconfig at ${listed.join(' or ')}; pass --kubeconfig`);
}

// The kubelet gives the Service's address, not its name, so this works while cluster DNS is down.
function inCluster(host: string, port: string): Target {
  const server = `https://${isIPv6(host) ? `[${host}]` : host}:${port}`;
  return {
    cluster: { name: 'in-cluster', server, 'certificate-authority': `${SERVICE_ACCOUNT}/ca.crt` },
    user: { name: 'service-account', tokenFile: `${SERVICE_ACCOUNT}/token` },
    namespace: readFileSync(`${SERVICE_ACCOUNT}/namespace`, 'utf8').trim(),
  };
}

// Among several files, the first to define a name or a current context wins.
function fromFiles(files: string[], chosen: string | undefined): Target {
  const configs = files.map(readKubeconfig);
  const source = `kubeconfig ${files.join(delimiter)}`;
  function named<T extends { name?: string | undefined }>(what: string, name: string, entries: T[]): T {
    const found = entries.find((entry) => entry.name === name);
    if (!found) throw new Error(`${source} has no ${what} named "${name}"`);
    return found;
  }
  const contexts = configs.flatMap((config) => config.contexts);
  const clusters = configs.flatMap((config) => config.clusters);
  const users = configs.flatMap((config) => config.users);

  const name = chosen ?? configs.map((config) => config['current-context']).find(Boolean);
  if (!name) throw new Error(`${source} has no current context; pass --context`);
  const { cluster = '', user, namespace } = named('context', name, contexts).context;
  return {
    cluster: { name: cluster, ...named('cluster', cluster, clusters).cluster },
    user: user ? { name: user, ...named('user', user, users).user } : { name: 'anonymous' },
    namespace: namespace === '' ? undefined : namespace,
  };
}
