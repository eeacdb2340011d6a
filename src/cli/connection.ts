import { type ApiClient, connect, type ConnectOptions } from '../kube/index.js';

let shared: Promise<ApiClient> | undefined;

/** One client serves the whole command, so nobody logs in twice. Its idle connections don't keep the process alive. */
export async function withCluster<T>(options: ConnectOptions, use: (client: ApiClient) => Promise<T>): Promise<T> {
  return use(await (shared ??= connect(options)));
}
