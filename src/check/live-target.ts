import { resourcesOf, watchedResources } from '../engine/catalog.js';
import type { StoredObjects } from '../engine/stored-objects.js';
import { type ApiClient, hasStatus } from '../kube/index.js';
import { objectPath } from '../kube/paths.js';
import { formatRef, type KubeObject, labelsOf, type ObjectRef } from '../meta/object.js';
import { mutations } from '../mutations/index.js';
import type { Policy } from '../policy/policy.js';
import { configMaps } from '../resources/core/config-map.js';
import { secrets } from '../resources/core/secret.js';
import { etcdClusters } from '../resources/etcd-operator/etcd-cluster.js';
import type { Resource } from '../resources/resource.js';
import { ClusterLoader } from '../state/cluster-loader.js';
import { warn } from '../telemetry/warn.js';
import type { Target } from './batch-run.js';

/** The cluster as `check` needs it. What the webhook doesn't watch is fetched one object at a time. */
export async function liveTarget(
  client: ApiClient,
  policy: Policy,
  stored: StoredObjects,
  namespace: string | undefined,
): Promise<Target> {
  const listed = [...watchedResources(policy), etcdClusters, configMaps];
  const loader = new ClusterLoader(client, policy, {
    resources: listed,
    // A cluster's own ConfigMaps are read for the names in them, and are none of a repository's to prune.
    onObject: (record, object) => 'otherHosts' in record || stored.remember(record, object),
  });
  const { store } = loader;
  await loader.load();
  const missing = loader.missingRights();
  if (missing) warn(missing);

  const prepare: Target['prepare'] = async (resource, manifest) => {
    const record = resource.read(manifest);
    await loader.loadNamespace(record.namespace);
    for (const { name } of resource === etcdClusters ? etcdClusters.read(manifest).secrets : []) {
      const ref = { kind: secrets.id, namespace: record.namespace, name };
      const secret = store.get(secrets, ref.namespace, name) ? undefined : await findStored(client, secrets, ref);
      if (secret) store.put(secrets, secrets.read(secret));
    }
    const unlisted = resourcesOf(manifest, policy).filter((one) => !listed.includes(one));
    const optsIn = mutations.some(
      ({ optIn, subjects }) =>
        optIn && subjects.some((one) => unlisted.includes(one)) && optIn.label in labelsOf(manifest),
    );
    if (!optsIn || record.name === '' || stored.get(record)) return;
    const object = await findStored(client, resource, record, String(manifest.apiVersion));
    if (object) stored.remember(record, object);
  };
  return { store, namespace: namespace ?? client.namespace ?? 'default', prepare };
}

/** The stored form of an object whose resource is not listed, if there is one and it may be read. */
async function findStored(
  client: ApiClient,
  resource: Resource,
  ref: ObjectRef,
  apiVersion?: string,
): Promise<KubeObject | undefined> {
  try {
    return await client.find<KubeObject>(objectPath(resource, ref.namespace, ref.name, apiVersion));
  } catch (error) {
    if (!hasStatus(error, 403)) throw error;
    warn(`missing permission to get ${formatRef(ref)}; going on as if there were none`);
    return undefined;
  }
}
