import { Store } from '../cache/store.js';
import { essentialResources, resources, resourcesOf, watchedResources } from '../engine/catalog.js';
import type { StoredObjects } from '../engine/stored-objects.js';
import { Discovery } from '../kube/discovery.js';
import { type ApiClient, connect, type ConnectOptions, hasStatus, listInBatches } from '../kube/index.js';
import { collectionPath, type Listing, listingsOf, objectPath, queryFor } from '../kube/paths.js';
import { formatRef, type KubeObject, labelsOf, type ObjectRef, withMetadata } from '../meta/object.js';
import { parse, SchemaError } from '../meta/schema.js';
import { mutations } from '../mutations/index.js';
import type { Policy } from '../policy/policy.js';
import { pinnedRuleset } from '../policy/rulesets.js';
import { namespaces } from '../resources/core/namespace.js';
import { secrets } from '../resources/core/secret.js';
import { etcdClusters } from '../resources/etcd-operator/etcd-cluster.js';
import { qualifiedPlural, type Resource } from '../resources/resource.js';
import type { Target } from './checker.js';
import { warn } from './output.js';
import { Progress } from './progress.js';
import type { LoadOptions } from './state.js';

export async function withCluster<T>(options: ConnectOptions, use: (client: ApiClient) => Promise<T>): Promise<T> {
  const client = await connect(options);
  try {
    return await use(client);
  } finally {
    client.close();
  }
}

/** Lists a live cluster. What it may not read is unknown, but it can't go without the address rules' inputs. */
export async function loadCluster(client: ApiClient, policy: Policy, options: LoadOptions = {}): Promise<Store> {
  const store = new Store();
  const progress = new Progress();
  const discovery = new Discovery(client);
  const wanted = options.resources ?? watchedResources(policy);
  for (const resource of resources) if (!wanted.includes(resource)) store.unknown.set(resource, 'omitted');
  // Namespaces come first, since they tell a scope that is forbidden from one that doesn't exist.
  const ordered = wanted.toSorted((a, b) => Number(b === namespaces) - Number(a === namespaces));
  try {
    for (const resource of ordered) {
      const apiVersion = await discovery.servedVersion(resource);
      const listings = options.onlyNamespace ? [{ namespace: options.namespace ?? '' }] : listingsOf(resource, policy);
      for (const listing of apiVersion === undefined ? [] : listings) {
        if (resource.scope && store.knows(namespaces) && !store.get(namespaces, '', listing.namespace)) continue;
        try {
          await listInto(store, client, { resource, apiVersion, listing }, progress, options);
        } catch (error) {
          if (!hasStatus(error, 403)) throw error;
          store.unknown.set(resource, 'forbidden');
        }
      }
    }
  } finally {
    progress.clear();
  }

  const forbidden = wanted.filter((resource) => !store.knows(resource));
  const essential = essentialResources(policy);
  const where = options.onlyNamespace ? `namespace ${options.namespace ?? ''}` : 'all namespaces';
  const missing = (lacking: readonly Resource[]): string =>
    `missing permission to list, in ${where}: ${[...new Set(lacking.map(qualifiedPlural))].join(', ')}`;
  const pinned = forbidden.filter(({ ruleset }) => ruleset <= pinnedRuleset(policy));
  if (forbidden.some((resource) => essential.includes(resource))) throw new Error(missing(pinned));
  if (pinned.length > 0) warn(missing(pinned));
  return store;
}

async function listInto(
  store: Store,
  client: ApiClient,
  { resource, apiVersion, listing }: { resource: Resource; apiVersion: string | undefined; listing: Listing },
  progress: Progress,
  { onObject }: LoadOptions,
): Promise<void> {
  progress.show(`Reading ${resource.plural}`);
  const path = collectionPath(resource, listing.namespace, apiVersion);
  for await (const { items } of listInBatches<KubeObject>(client, path, { query: queryFor(listing) })) {
    for (const item of items) {
      const object = { apiVersion, kind: resource.kind, ...item };
      try {
        const record = store.read(resource, object);
        store.put(resource, record);
        onObject?.(record, object);
      } catch (error) {
        // A custom resource without a schema can hold anything, and one tenant's must not stop the audit of all.
        if (!(error instanceof SchemaError)) throw error;
        const { metadata } = parse(object, withMetadata);
        warn(`left out ${resource.id} ${metadata?.namespace ?? ''}/${metadata?.name ?? ''}: ${error.message}`);
      }
    }
    progress.show(`Reading ${resource.plural}: ${store.count(resource)}`);
  }
}

/** The cluster as `check` needs it. What the webhook doesn't watch is fetched one object at a time. */
export async function liveTarget(
  client: ApiClient,
  policy: Policy,
  stored: StoredObjects,
  namespace: string | undefined,
): Promise<Target> {
  const listed = [...watchedResources(policy), etcdClusters];
  const store = await loadCluster(client, policy, {
    resources: listed,
    onObject: (record, object) => stored.remember(record, object),
  });
  const prepare: Target['prepare'] = async (resource, manifest) => {
    const record = resource.read(manifest);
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
