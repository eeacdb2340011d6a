import { existsSync, readFileSync } from 'node:fs';
import { isIPv6 } from 'node:net';
import { homedir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
import type { Cluster, User } from '@kubernetes/client-node';
import { newClusters, newContexts, newUsers } from '@kubernetes/client-node/dist/config_types.js';
import { parse } from 'yaml';
import { messageOf } from '../text/error.js';

export interface ConnectOptions {
  readonly kubeconfig?: string | undefined;
  readonly context?: string | undefined;
}

/** The cluster to call, and as whom. */
export interface Target {
  readonly cluster: Cluster;
  readonly user: User & { readonly tokenFile?: string | undefined };
  readonly namespace: string | undefined;
}

interface RawConfig {
  clusters?: unknown;
  contexts?: unknown;
  users?: { user?: { tokenFile?: string } | null }[] | null;
  'current-context'?: string;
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
    cluster: { name: 'in-cluster', server, caFile: `${SERVICE_ACCOUNT}/ca.crt`, skipTLSVerify: false },
    user: { name: 'service-account', tokenFile: `${SERVICE_ACCOUNT}/token` },
    namespace: readFileSync(`${SERVICE_ACCOUNT}/namespace`, 'utf8').trim(),
  };
}

// Among several files, the first to define a name or a current context wins.
function fromFiles(files: string[], chosen: string | undefined): Target {
  const configs = files.map(readConfig);
  const source = `kubeconfig ${files.join(delimiter)}`;
  function named<T extends { name: string }>(what: string, name: string, entries: T[]): T {
    const found = entries.find((entry) => entry.name === name);
    if (!found) throw new Error(`${source} has no ${what} named "${name}"`);
    return found;
  }
  const contexts = configs.flatMap((config) => config.contexts);
  const clusters = configs.flatMap((config) => config.clusters);
  const users = configs.flatMap((config) => config.users);

  const name = chosen ?? configs.find((config) => config.currentContext)?.currentContext;
  if (!name) throw new Error(`${source} has no current context; pass --context`);
  const context = named('context', name, contexts);
  return {
    cluster: named('cluster', context.cluster, clusters),
    user: context.user ? named('user', context.user, users) : { name: 'anonymous' },
    namespace: context.namespace,
  };
}

function readConfig(file: string) {
  const beside = (path: string | undefined) => (path ? resolve(dirname(file), path) : undefined);
  try {
    // Without prettyErrors a syntax error does not quote the file, which holds credentials.
    const raw = (parse(readFileSync(file, 'utf8'), { prettyErrors: false, merge: true }) ?? {}) as RawConfig;
    return {
      currentContext: raw['current-context'],
      contexts: newContexts(raw.contexts, { onInvalidEntry: 'filter' }),
      clusters: newClusters(raw.clusters, { onInvalidEntry: 'filter' }).map((cluster) => ({
        ...cluster,
        caFile: beside(cluster.caFile),
      })),
      users: newUsers(raw.users).map((user, index) => {
        const exec = user.exec as { command?: string } | null | undefined;
        return {
          ...user,
          certFile: beside(user.certFile),
          keyFile: beside(user.keyFile),
          tokenFile: beside(raw.users?.[index]?.user?.tokenFile),
          exec: exec?.command?.includes('/') ? { ...exec, command: beside(exec.command) } : exec,
        };
      }),
    };
  } catch (error) {
    throw new Error(`cannot read kubeconfig ${file}: ${messageOf(error)}`, { cause: error });
  }
}
