import { type ApiClient, connect, type ConnectOptions, hasStatus, listInBatches } from '../kube/index.js';
import {
  apiRoot,
  apiVersionOf,
  collectionPath,
  type Kind,
  kinds,
  objectPath,
  watchedKinds,
} from '../resources/index.js';
import { formatRef, type KubeObject, metadataShape, type ObjectRef } from '../meta/object.js';
import { conform, ShapeError } from '../meta/schema.js';
import { ClusterStore } from '../cache/store.js';
import type { StoredObjects } from '../engine/dry-run.js';
import { mutations } from '../mutations/index.js';
import { labelsOf } from '../mutations/mutation.js';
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

const resourceName = ({ resource, group }: Kind): string => (group === '' ? resource : `${resource}.${group}`);

/** Lists a live cluster. It goes without a custom resource that it may not read, but not without a built-in one. */
export async function loadCluster(client: ApiClient, options: LoadOptions = {}): Promise<ClusterStore> {
  const store = new ClusterStore();
  const progress = new Progress();
  const forbidden: Kind[] = [];
  try {
    for (const kind of Object.values(kinds)) {
      if (!(options.kinds?.includes(kind.kind) ?? kind.watched)) {
        store.unknownKinds.add(kind.kind);
        continue;
      }
      try {
        if (await isServed(client, kind)) await listKind(client, kind, store, progress, options);
      } catch (error) {
        if (!hasStatus(error, 403)) throw error;
        forbidden.push(kind);
        store.unknownKinds.add(kind.kind);
      }
    }
  } finally {
    progress.clear();
  }
  const missing = `missing permission to list, in ${options.onlyNamespace ? `namespace ${options.namespace ?? ''}` : 'all namespaces'}: ${forbidden.map(resourceName).join(', ')}`;
  if (forbidden.some(({ custom }) => !custom)) throw new Error(missing);
  if (forbidden.length > 0) warn(missing);
  return store;
}

// RBAC refuses a list before the server looks for the resource, so ask discovery, which is open to all.
async function isServed(client: ApiClient, kind: Kind): Promise<boolean> {
  if (!kind.custom) return true;
  const group = await client.find<{ resources: { name: string }[] }>(apiRoot(apiVersionOf(kind)));
  return group?.resources.some(({ name }) => name === kind.resource) ?? false;
}

async function listKind(
  client: ApiClient,
  kind: Kind,
  store: ClusterStore,
  progress: Progress,
  { onObject, namespace, onlyNamespace }: LoadOptions,
): Promise<void> {
  const apiVersion = apiVersionOf(kind);
  progress.show(`Reading ${kind.resource}`);
  for await (const { items } of listInBatches<KubeObject>(client, collectionPath(kind, onlyNamespace && namespace))) {
    for (const item of items) {
      const object = { apiVersion, kind: kind.kind, ...item };
      try {
        const record = kind.slim(object);
        store.put(record);
        onObject?.(record, object);
      } catch (error) {
        // A custom resource without a schema can hold anything, and one tenant's must not stop the audit of all.
        if (!(error instanceof ShapeError)) throw error;
        const { metadata } = conform(object, { metadata: metadataShape });
        warn(`left out ${kind.kind} ${metadata?.namespace ?? ''}/${metadata?.name ?? ''}: ${error.message}`);
      }
    }
    progress.show(`Reading ${kind.resource}: ${store.count(kind.kind)}`);
  }
}

/** The cluster as `check` needs it. What the webhook doesn't watch is fetched one object at a time. */
export async function liveTarget(
  client: ApiClient,
  stored: StoredObjects,
  namespace: string | undefined,
): Promise<Target> {
  const listed = [...watchedKinds.map(({ kind }) => kind), 'EtcdCluster' as const];
  const store = await loadCluster(client, {
    kinds: listed,
    onObject: (record, object) => stored.remember(record, object),
  });
  const prepare: Target['prepare'] = async (kind, record, manifest) => {
    for (const { name } of record.kind === 'EtcdCluster' ? record.secrets : []) {
      const ref = { kind: 'Secret', namespace: record.namespace, name };
      const secret = store.get('Secret', ref.namespace, name) ? undefined : await findStored(client, kinds.Secret, ref);
      if (secret) store.put(kinds.Secret.slim(secret));
    }
    const optsIn = mutations.some(
      ({ optIn, matches }) => optIn && kind.kind in matches && optIn.label in labelsOf(manifest),
    );
    if (kind.watched || !optsIn || record.name === '' || stored.get(record)) return;
    const object = await findStored(client, kind, record, String(manifest.apiVersion));
    if (object) stored.remember(record, object);
  };
  return { store, namespace: namespace ?? client.namespace ?? 'default', prepare };
}

/** The stored form of an object whose kind is not listed, if there is one and it may be read. */
async function findStored(
  client: ApiClient,
  kind: Kind,
  ref: ObjectRef,
  apiVersion?: string,
): Promise<KubeObject | undefined> {
  try {
    return await client.find<KubeObject>(objectPath(kind, ref.namespace, ref.name, apiVersion));
  } catch (error) {
    if (!hasStatus(error, 403)) throw error;
    warn(`missing permission to get ${formatRef(ref)}; going on as if there were none`);
    return undefined;
  }
}
