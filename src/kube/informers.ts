import { setTimeout as sleep } from 'node:timers/promises';
import { Store } from '../cache/store.js';
import { type Catalog, essentialResources, resources, watchedResources } from '../engine/catalog.js';
import type { Settings } from '../policy/schema.js';
import { namespaces } from '../resources/core/namespace.js';
import { pods } from '../resources/core/pod.js';
import type { Resource } from '../resources/resource.js';
import type { ApiClient } from './client.js';
import { Discovery } from './discovery.js';
import { Informer, type InformerOptions } from './informer.js';
import { listingsOf } from './paths.js';

/** An older cache judges nothing. Reservations are timed to outlast it: see HOLD_SECONDS. */
const MAX_AGE_SECONDS = 30;
const REFRESH_MS = 50;

export interface InformerHooks extends Pick<InformerOptions, 'onError' | 'mayRead'> {
  /** Whether `mayRead` leaves out objects that any verdict may rest on. The resource then counts as stale. */
  readonly isIncomplete?: ((resource: Resource) => boolean) | undefined;
}

/**
 * The informers that a policy's rules need, and what their store can be relied on for. That is settled in `refresh`,
 * together with the store's marks. Otherwise a replica could turn ready, and then refuse a write or skip a rule.
 */
export class Informers {
  readonly store = new Store();
  readonly #options: InformerOptions;
  #running = new Map<string, Informer>();
  #essential: readonly Informer[] = [];
  #policy: Settings | undefined;
  #refreshedAt = -Infinity;
  #staleness: string | undefined;
  #isRelistingPods = false;
  #hasStarted = false;

  constructor(
    client: ApiClient,
    private readonly catalog: Catalog,
    private readonly hooks: InformerHooks,
  ) {
    const lacksNamespace = (name: string): Promise<boolean> => this.#lacksNamespace(name);
    this.#options = { client, discovery: new Discovery(client), store: this.store, lacksNamespace, ...hooks };
  }

  /** The resources that are being watched. */
  get watched(): Resource[] {
    return [...new Set([...this.#running.values()].map(({ resource }) => resource))];
  }

  /** Starts and stops informers to suit the policy, and marks in the store what is unknown. Call it before reading that. */
  refresh(policy: Settings): void {
    const now = performance.now();
    if (policy !== this.#policy) this.#reconcile(policy);
    else if (now - this.#refreshedAt < REFRESH_MS) return;
    this.#refreshedAt = now;
    const { unknown } = this.store;
    for (const resource of resources) unknown.set(resource, 'omitted');
    for (const { resource } of this.#running.values()) unknown.delete(resource);
    for (const informer of this.#running.values()) {
      if (now - informer.currentAsOf > MAX_AGE_SECONDS * 1000 || this.hooks.isIncomplete?.(informer.resource))
        unknown.set(informer.resource, informer.isForbidden ? 'forbidden' : 'stale');
    }
    const stale = this.#essential.filter(({ resource }) => unknown.has(resource));
    this.#staleness = stale.length > 0 ? this.#whyStale() : undefined;
    this.#isRelistingPods =
      stale.length > 0 && stale.every((one) => one.resource === pods && one.isRelisting && one.hasListed);
    this.#hasStarted = [...this.#running.values()].every((one) => one.hasFailed || one.hasListed);
  }

  /** No older change to the address rules' inputs is missing. Until their first lists are in, it is the age of the process. */
  ageSeconds(): number {
    const oldest = Math.min(performance.now(), ...this.#essential.map(({ currentAsOf }) => currentAsOf));
    return (performance.now() - Math.max(oldest, 0)) / 1000;
  }

  /** Why the address rules can't judge, or undefined while they can. */
  staleness(): string | undefined {
    return this.#staleness;
  }

  /** Whether all that the address rules lack is the pods, and only because listing them again takes long. */
  isRelistingPods(): boolean {
    return this.#isRelistingPods;
  }

  /** Whether every informer has listed its objects, or failed to. */
  hasStarted(): boolean {
    return this.#hasStarted;
  }

  stop(): void {
    for (const informer of this.#running.values()) informer.stop();
  }

  #whyStale(): string {
    const forbidden = this.#essential.filter(({ isForbidden }) => isForbidden).map(({ resource }) => resource.plural);
    if (forbidden.length > 0) return `dnsguard may not list and watch ${forbidden.join(', ')}`;
    if (!this.#essential.every(({ hasListed }) => hasListed)) return 'the cache is still loading';
    return `the cache is ${Math.ceil(this.ageSeconds())} s old, past the limit of ${MAX_AGE_SECONDS} s`;
  }

  #reconcile(policy: Settings): void {
    this.#policy = policy;
    const wanted = new Map<string, Informer>();
    for (const resource of watchedResources(policy, this.catalog)) {
      for (const listing of listingsOf(resource, policy)) {
        const key = `${resources.indexOf(resource)}/${listing.namespace}/${listing.name ?? ''}`;
        if (!wanted.has(key)) wanted.set(key, this.#running.get(key) ?? new Informer(resource, listing, this.#options));
      }
    }
    for (const [key, informer] of this.#running) if (!wanted.has(key)) void informer.drop();
    this.#running = wanted;
    const essential = essentialResources(policy, this.catalog);
    this.#essential = [...wanted.values()].filter(({ resource }) => essential.includes(resource));
  }

  async #lacksNamespace(name: string): Promise<boolean> {
    const informer = () => [...this.#running.values()].find(({ resource }) => resource === namespaces);
    // The informer that asks may have started before that of Namespaces.
    do await sleep(REFRESH_MS, undefined, { ref: false });
    while (informer()?.hasListed === false && !informer()?.isForbidden);
    return informer()?.isForbidden === false && !this.store.get(namespaces, '', name);
  }
}
