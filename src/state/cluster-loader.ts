import type { Unknown } from '../cache/cache.js';
import { Store } from '../cache/store.js';
import { auditedResources, essentialResources, resources } from '../engine/catalog.js';
import { Discovery } from '../kube/discovery.js';
import { type ApiClient, hasStatus, listInBatches } from '../kube/index.js';
import { collectionPath, type Listing, listingsOf, objectPath, queryFor } from '../kube/paths.js';
import { type KubeObject, withMetadata } from '../meta/object.js';
import { parse, SchemaError } from '../meta/schema.js';
import type { Policy } from '../policy/policy.js';
import { namespaces } from '../resources/core/namespace.js';
import { qualifiedPlural, type Resource } from '../resources/resource.js';
import { Progress } from '../telemetry/progress.js';
import { warn } from '../telemetry/warn.js';
import { messageOf } from '../text/error.js';
import type { SnapshotOptions } from './snapshot.js';

export interface LoadOptions extends SnapshotOptions {
  /** Read `namespace` alone, so that its rights are enough. */
  readonly onlyNamespace?: true;
  /** By default, what the webhook watches. */
  readonly resources?: readonly Resource[];
  /** Where to read what may not be listed everywhere. By default, in `namespace` or the context's. */
  readonly fallBackTo?: readonly string[];
}

/** Lists a live cluster into a store, as far as the user's rights go. What can't be read is unknown. */
export class ClusterLoader {
  readonly store = new Store();
  readonly #wanted: readonly Resource[];
  readonly #discovery: Discovery;
  readonly #progress = new Progress();
  readonly #visited = new Set<string>();
  /** What may not be listed in full. */
  readonly #refused = new Set<Resource>();
  #hasAnswered = false;

  constructor(
    private readonly client: ApiClient,
    private readonly policy: Policy,
    private readonly options: LoadOptions,
  ) {
    this.#discovery = new Discovery(client);
    this.#wanted = options.resources ?? auditedResources(policy);
    for (const resource of resources) if (!this.#wanted.includes(resource)) this.store.unknown.set(resource, 'omitted');
  }

  /** Reads every namespace, or just one. */
  async load(onlyNamespace?: string): Promise<void> {
    const { store } = this;
    // Namespaces come first, since they tell a scope that is forbidden from one that doesn't exist.
    for (const resource of this.#wanted.toSorted((a, b) => Number(b === namespaces) - Number(a === namespaces))) {
      for (const listing of onlyNamespace ? [{ namespace: onlyNamespace }] : listingsOf(resource, this.policy)) {
        if (resource.scope && store.knows(namespaces) && !store.get(namespaces, '', listing.namespace)) continue;
        const failure = await this.#list(resource, listing);
        if (failure === 'forbidden') this.#refused.add(resource);
        if (failure) store.unknown.set(resource, failure);
      }
    }
  }

  /**
   * Reads one namespace's part of what may not be listed everywhere. The store is then like a partial snapshot: rules
   * run on what is there, and are reported as incomplete. Throws if there is still nothing to go on.
   */
  async loadNamespace(namespace: string): Promise<void> {
    if (namespace === '' || this.#visited.has(namespace)) return;
    this.#visited.add(namespace);
    const unscoped = [...this.#refused].filter(({ scope }) => scope === undefined);
    const [listed, refused]: [Resource[], Resource[]] = [[], []];
    for (const resource of unscoped.filter(({ namespaced }) => namespaced)) {
      const failure = await this.#list(resource, { namespace });
      if (failure === 'stale') this.store.unknown.set(resource, failure);
      else (failure ? refused : listed).push(resource);
    }
    for (const resource of listed) this.store.unknown.set(resource, 'omitted');
    if (this.#isBlind()) throw new Error(this.#describe(refused, `namespace ${namespace}`) ?? this.missingRights());
    for (const resource of unscoped) if (!resource.namespaced) this.store.unknown.set(resource, 'omitted');
    if (this.#refused.has(namespaces)) await this.#getNamespace(namespace);

    const missing = this.#describe(refused, `namespace ${namespace}`);
    if (listed.length > 0 && this.lacksEssentials()) warn(`going on with what namespace ${namespace} holds`);
    if (missing && this.lacksEssentials()) warn(missing);
  }

  /** Whether an input of the address rules may not be listed everywhere. */
  lacksEssentials(): boolean {
    return essentialResources(this.policy).some((resource) => this.#refused.has(resource));
  }

  /** Whether not one of those inputs could be read, even in part. */
  #isBlind(): boolean {
    const essential = essentialResources(this.policy).filter((resource) => this.#wanted.includes(resource));
    return essential.length > 0 && essential.every((resource) => this.store.whyUnknown(resource) === 'forbidden');
  }

  /** The rights that `load` lacked, or undefined if it lacked none. */
  missingRights(onlyNamespace?: string): string | undefined {
    return this.#describe([...this.#refused], onlyNamespace ? `namespace ${onlyNamespace}` : 'all namespaces');
  }

  #describe(refused: readonly Resource[], where: string): string | undefined {
    const names = new Set(refused.map(qualifiedPlural));
    return names.size > 0 ? `missing permission to list, in ${where}: ${[...names].join(', ')}` : undefined;
  }

  /** Says why, if it could not be read. An aggregated API or a conversion webhook can be down by itself. */
  async #list(resource: Resource, listing: Listing): Promise<Unknown | undefined> {
    try {
      await this.#read(resource, listing);
      this.#hasAnswered = true;
      return undefined;
    } catch (error) {
      if (hasStatus(error, 403)) {
        this.#hasAnswered = true;
        return 'forbidden';
      }
      if (!this.#hasAnswered || essentialResources(this.policy).includes(resource)) throw error;
      warn(`going on without ${qualifiedPlural(resource)}: ${messageOf(error)}`);
      return 'stale';
    }
  }

  async #read(resource: Resource, listing: Listing): Promise<void> {
    const apiVersion = await this.#discovery.servedVersion(resource);
    if (apiVersion === undefined) return;
    const path = collectionPath(resource, listing.namespace, apiVersion);
    try {
      this.#progress.show(`Reading ${resource.plural}`);
      for await (const { items, total } of listInBatches<KubeObject>(this.client, path, { query: queryFor(listing) })) {
        for (const item of items) this.#put(resource, { apiVersion, kind: resource.kind, ...item });
        this.#progress.show(`Reading ${resource.plural}: ${this.store.count(resource)}${total ? ` of ${total}` : ''}`);
      }
    } finally {
      this.#progress.clear();
    }
  }

  // The built-in roles let a tenant get their own Namespace, whose labels NetworkPolicies select on.
  async #getNamespace(name: string): Promise<void> {
    try {
      this.#put(namespaces, await this.client.get<KubeObject>(objectPath(namespaces, '', name)));
    } catch (error) {
      if (!hasStatus(error, 403, 404)) throw error;
    }
  }

  #put(resource: Resource, object: KubeObject): void {
    try {
      const record = this.store.read(resource, object);
      this.store.put(resource, record);
      this.options.onObject?.(record, object);
    } catch (error) {
      // A custom resource without a schema can hold anything, and one tenant's must not stop the audit of all.
      if (!(error instanceof SchemaError)) throw error;
      const { metadata } = parse(object, withMetadata);
      this.#progress.clear();
      warn(`left out ${resource.id} ${metadata?.namespace ?? ''}/${metadata?.name ?? ''}: ${error.message}`);
    }
  }
}
