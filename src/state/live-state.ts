import type { Store } from '../cache/store.js';
import type { ApiClient } from '../kube/index.js';
import type { Policy } from '../policy/policy.js';
import { pods } from '../resources/core/pod.js';
import { warn } from '../telemetry/warn.js';
import { ClusterLoader, type LoadOptions } from './cluster-loader.js';

/** Lists a live cluster. With no namespace to fall back to, it can't go without the address rules' inputs. */
export async function loadCluster(client: ApiClient, policy: Policy, options: LoadOptions = {}): Promise<Store> {
  const namespace = options.namespace ?? client.namespace ?? 'default';
  const only = options.onlyNamespace && namespace;
  const fallBackTo = only ? [] : (options.fallBackTo ?? [namespace]);
  const loader = new ClusterLoader(client, policy, options);
  await loader.load(only);

  const missing = loader.missingRights(only);
  if (fallBackTo.length === 0 && loader.lacksEssentials()) {
    const hint =
      only || loader.store.knows(pods) ? '' : '\nRights in one namespace are enough for: dnsguard audit -n NAMESPACE';
    throw new Error(`${missing ?? ''}${hint}`);
  }
  if (missing) warn(missing);
  for (const one of fallBackTo) await loader.loadNamespace(one);
  return loader.store;
}
