import { type ApiClient, connect, hasStatus, listPages } from '../cluster/api/index.js';
import { apiRoot, apiVersionOf, collectionPath, type Kind, kinds, objectPath } from '../cluster/kinds/index.js';
import { formatRef, type KubeObject, metadataShape, type ObjectRef } from '../cluster/kinds/kind.js';
import { conform, ShapeError } from '../cluster/shape.js';
import { ClusterStore } from '../cluster/store.js';
import { escapeText } from '../text/escape.js';
import type { ClusterOptions } from './options.js';
import { Progress } from './progress.js';
import type { LoadOptions } from './state.js';

export async function withCluster<T>(options: ClusterOptions, use: (client: ApiClient) => Promise<T>): Promise<T> {
  const client = await connect(options);
  try {
    return await use(client);
  } finally {
    client.close();
  }
}

const resourceName = ({ resource, group }: Kind): string => (group === '' ? resource : `${resource}.${group}`);
const warn = (text: string): void => console.error(`dnsguard: warning: ${escapeText(text)}`);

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
  const missing = `missing permission to list, in all namespaces: ${forbidden.map(resourceName).join(', ')}`;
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
  { onObject }: LoadOptions,
): Promise<void> {
  const apiVersion = apiVersionOf(kind);
  progress.show(`Reading ${kind.resource}`);
  for await (const { items } of listPages<KubeObject>(client, collectionPath(kind))) {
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

/** The stored form of an object whose kind is not listed, if there is one and it may be read. */
export async function findStored(client: ApiClient, kind: Kind, ref: ObjectRef, apiVersion?: string): Promise<KubeObject | undefined> {
  try {
    return await client.find<KubeObject>(objectPath(kind, ref.namespace, ref.name, apiVersion));
  } catch (error) {
    if (!hasStatus(error, 403)) throw error;
    warn(`missing permission to get ${formatRef(ref)}; going on as if there were none`);
    return undefined;
  }
}
