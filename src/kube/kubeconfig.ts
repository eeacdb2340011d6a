import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import { KubeConfig } from '@kubernetes/client-node/dist/config.js';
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

/**
 * Looks where kubectl does: the flag, $KUBECONFIG, ~/.kube/config, then the pod's ServiceAccount. KubeConfig's own search
 * fails on a missing file, or a name that two files share, and ends at localhost:8080.
 */
export function findTarget({ kubeconfig, context }: ConnectOptions, env = process.env): Target {
  const listed = env.KUBECONFIG ? env.KUBECONFIG.split(delimiter) : [join(env.HOME ?? homedir(), '.kube', 'config')];
  const files = kubeconfig ? [kubeconfig] : listed.filter((file) => existsSync(file));
  if (files.length === 0 && (context || !env.KUBERNETES_SERVICE_HOST)) {
    throw new Error(`no cluster to connect to: there is no kubeconfig at ${listed.join(' or ')}; pass --kubeconfig`);
  }
  const config = new KubeConfig();
  if (files.length === 0) config.loadFromCluster();
  // KubeConfig finds the first entry of a name, so the earlier file wins, as in kubectl.
  for (const { clusters, users, contexts, currentContext } of files.map(readKubeconfig)) {
    config.clusters.push(...clusters);
    config.users.push(...users);
    config.contexts.push(...contexts);
    config.currentContext ||= currentContext;
  }

  const lacks = (what: string): never => {
    throw new Error(`kubeconfig ${files.join(delimiter)} has no ${what}`);
  };
  const name = context ?? (config.currentContext || lacks('current context; pass --context'));
  const { cluster, user, namespace } = config.getContextObject(name) ?? lacks(`context named "${name}" with a cluster`);
  return {
    cluster: config.getCluster(cluster) ?? lacks(`cluster named "${cluster}" with a server`),
    user: user ? (config.getUser(user) ?? lacks(`user named "${user}"`)) : { name: 'anonymous' },
    namespace,
  };
}
