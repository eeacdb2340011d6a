import type { Store } from '../cache/store.js';
import { type Catalog, resources, wholeCatalog } from '../engine/catalog.js';
import type { ObjectRecord } from '../meta/object.js';
import { endpoints } from '../resources/core/endpoints.js';
import { nodes } from '../resources/core/node.js';
import { pods } from '../resources/core/pod.js';
import { services } from '../resources/core/service.js';
import { endpointSlices } from '../resources/discovery/endpoint-slice.js';
import type { IndexOf, Resource } from '../resources/resource.js';

export interface Item {
  readonly resource: Resource;
  readonly namespace: string;
  readonly name: string;
}

export function keyOfItem({ resource, namespace, name }: Item): string {
  return `${resources.indexOf(resource)}/${namespace}/${name}`;
}

type Index = readonly [Resource, string];

function indexes<S extends Resource>(resource: S, ...names: IndexOf<S>[]): Index[] {
  return names.map((name) => [resource, name]);
}

/** When a key of one of the `changed` indexes comes or goes, the objects with that key in `affected` are audited again. */
interface Dependency {
  /** A rule that has it. A process without that rule need not follow it. */
  readonly rule: string;
  readonly changed: readonly Index[];
  readonly affected: readonly Index[];
}

const holding = [
  ...indexes(pods, 'address', 'hostAddress'),
  ...indexes(nodes, 'address'),
  ...indexes(services, 'clusterIP'),
];
const naming = [
  ...indexes(endpoints, 'named'),
  ...indexes(endpointSlices, 'named', 'silenced'),
  ...indexes(services, 'externalIP'),
];
const listing = [...indexes(endpoints, 'unnamed', 'notReady'), ...indexes(endpointSlices, 'unnamed', 'notReady')];
const publicNames = wholeCatalog.audited.flatMap((one): Index[] =>
  'publicName' in one.indexes ? [[one, 'publicName']] : [],
);

const DEPENDENCIES: readonly Dependency[] = [
  { rule: 'pod-address-conflict', changed: indexes(pods, 'address'), affected: indexes(pods, 'address') },
  { rule: 'ptr-takeover', changed: [...holding, ...naming], affected: [...naming, ...listing] },
  // Two unnamed entries never bear on each other, which matters where thousands of objects list one address.
  {
    rule: 'ptr-takeover',
    changed: listing,
    affected: [...naming, ...indexes(endpoints, 'notReady'), ...indexes(endpointSlices, 'notReady')],
  },
  { rule: 'record-takeover', changed: publicNames, affected: publicNames },
];

/** The objects whose verdict may have changed. It follows addresses and names, so its work doesn't grow with the cluster. */
export class WorkQueue {
  readonly #items = new Map<Resource, Map<string, Item>>();
  readonly #keys: readonly (Dependency & { readonly keys: Set<string> })[];

  constructor(
    private readonly store: Store,
    private readonly catalog: Catalog,
  ) {
    const followed = DEPENDENCIES.filter(({ rule }) => catalog.rules.some(({ id }) => id === rule));
    this.#keys = followed.map((dependency) => ({ ...dependency, keys: new Set() }));
    store.onChange((resource, before, after) => {
      for (const record of [before, after]) if (record) this.#note(resource, record);
    });
  }

  /** Empties the queue. */
  take(): Item[] {
    const found = new Set<ObjectRecord>();
    for (const { affected, keys } of this.#keys) {
      for (const [resource, index] of keys.size > 0 ? affected : []) {
        for (const key of keys) {
          for (const record of this.store.byIndex(resource, index, key)) {
            if (!found.has(record)) this.#add(resource, record);
            found.add(record);
          }
        }
      }
      keys.clear();
    }
    const items = [...this.#items.values()].flatMap((ofResource) => [...ofResource.values()]);
    this.#items.clear();
    return items;
  }

  #note(resource: Resource, record: ObjectRecord): void {
    if (this.catalog.audited.includes(resource)) this.#add(resource, record);
    for (const { changed, keys } of this.#keys) {
      for (const [one, index] of changed) {
        if (one === resource) for (const key of resource.indexes[index]?.(record) ?? []) keys.add(key);
      }
    }
    // A slice that mirrors Endpoints is judged through them.
    if (resource !== endpoints) return;
    for (const slice of this.store.byIndex(endpointSlices, 'service', `${record.namespace}/${record.name}`))
      if (slice.mirrored) this.#add(endpointSlices, slice);
  }

  #add(resource: Resource, { namespace, name }: ObjectRecord): void {
    const ofResource = this.#items.get(resource) ?? new Map<string, Item>();
    this.#items.set(resource, ofResource.set(`${namespace}/${name}`, { resource, namespace, name }));
  }
}
