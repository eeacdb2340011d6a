import { setImmediate as yieldToOthers } from 'node:timers/promises';
import type { Replacement } from '../cache/overlay.js';
import { Store } from '../cache/store.js';
import { qualifiedPlural, type Resource, type Selection } from '../resources/resource.js';
import type { ApiClient } from './client.js';
import { Discovery } from './discovery.js';
import { listInBatches } from './list.js';
import { collectionPath, queryFor } from './paths.js';
import { SharedReads } from './shared-reads.js';
import type { ApiObject } from './watch.js';

const LIST_LIMITS = { concurrent: 4, waiting: 1000, spacingMs: 100 };
// Reads of one object have their own queue, so that they never wait behind another namespace's long list.
const OBJECT_LIMITS = { concurrent: 16, waiting: 1000, spacingMs: 5 };
const PAGE_TIMEOUT_MS = 7000;
/** A longer list takes turns with everything else. Node would hand over megabytes of it in one. */
const SHORT_LIST = 500;

/**
 * Reads from the API server itself, for when a watch may not have delivered an object yet. To find a pod it lists a
 * namespace: the `status.podIP` selector misses a pod's second address, and across the cluster it scans every pod.
 */
export class APIReader {
  readonly #resources: Resource[] = [];
  readonly #discovery: Discovery;
  readonly #lists = new SharedReads((key) => this.#load(key), LIST_LIMITS);
  readonly #objects = new SharedReads((key) => this.#load(key), OBJECT_LIMITS);

  /** An object that `cache` has at the same version is taken from there, which costs far less. */
  constructor(
    private readonly client: ApiClient,
    private readonly cache?: Store,
  ) {
    this.#discovery = new Discovery(client);
  }

  /** The selections as they are at some moment after this call. */
  read(selections: readonly Selection[]): Promise<Replacement[]> {
    return Promise.all(
      selections.map(({ resource, namespace, name }) => {
        if (!this.#resources.includes(resource)) this.#resources.push(resource);
        const key = JSON.stringify([this.#resources.indexOf(resource), namespace, name]);
        return (name === undefined ? this.#lists : this.#objects).read(key);
      }),
    );
  }

  async #load(key: string): Promise<Replacement> {
    const [index, namespace, name] = JSON.parse(key) as [number, string, string | null];
    const resource = this.#resources[index];
    const apiVersion = resource && (await this.#discovery.servedVersion(resource));
    if (!resource) throw new Error(`there is no resource ${key}`);
    const replacement = { resource, namespace, name: name ?? undefined, store: new Store() };
    if (apiVersion === undefined) return replacement;
    if (name === null && this.cache) replacement.store.indexLike(this.cache, resource);
    // One object is listed too, by its name, since dnsguard has no right to get.
    const options = { query: queryFor(replacement), timeoutMs: PAGE_TIMEOUT_MS };
    const path = collectionPath(resource, namespace, apiVersion);
    for await (const { items } of listInBatches<ApiObject>(this.client, path, options)) {
      for (const item of items) {
        const version = Number(item.metadata.resourceVersion);
        const cached = this.cache?.get(resource, namespace, item.metadata.name);
        // One object may be read for its uid, which the cache doesn't keep of a pod.
        const isCurrent = cached?.version === version && (name === null || cached.uid !== '');
        const record = isCurrent ? cached : replacement.store.read(resource, item);
        record.version = version;
        replacement.store.put(resource, record);
      }
      if (replacement.store.count(resource) > SHORT_LIST) await yieldToOthers();
    }
    return replacement;
  }
}

/** The selections without repeats, and without single objects whose whole namespace is among them. */
export function distinct(selections: readonly Selection[], except: readonly Selection[] = []): Selection[] {
  const done = new Set(except.map(keyOf));
  const wanted = new Map<string, Selection>();
  for (const one of selections) wanted.set(keyOf(one), one);
  const left: Selection[] = [];
  for (const [key, one] of wanted) {
    const whole = namespaceKeyOf(one);
    if (!done.has(key) && !done.has(whole) && (key === whole || !wanted.has(whole))) left.push(one);
  }
  return left;
}

const namespaceKeyOf = ({ resource, namespace }: Selection): string =>
  `${qualifiedPlural(resource)}/${resource.scope ?? ''}/${namespace}/`;
const keyOf = (selection: Selection): string => namespaceKeyOf(selection) + (selection.name ?? '');
