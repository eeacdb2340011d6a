// These import late, so that a command that uses no cluster doesn't load KubeConfig.
import { ApiClient } from './client.js';
import type { ConnectOptions, Target } from './kubeconfig.js';

/** Connects as kubectl would, or as the pod's ServiceAccount. It makes no call yet. */
export async function connect(options: ConnectOptions = {}): Promise<ApiClient> {
  return clientFor(await targetOf(options));
}

export async function targetOf(options: ConnectOptions): Promise<Target> {
  return (await import('./kubeconfig.js')).findTarget(options);
}

export async function clientFor(target: Target): Promise<ApiClient> {
  const { name, server } = target.cluster;
  if (!/^https?:/.test(server) || !URL.canParse(server)) {
    throw new Error(`the server of cluster "${name}" is not an http or https URL`);
  }
  const { Credentials } = await import('./credentials.js');
  const { createTransport } = await import('./transport.js');
  return new ApiClient(target, new Credentials(target), await createTransport(target.cluster));
}
