import type { Store } from '../cache/store.js';
import { take } from '../collections/iterables.js';
import { auditRecord, auditState } from '../engine/audit.js';
import { activeRules, type Catalog, inputsOf, resources } from '../engine/catalog.js';
import { emptyValidation, type Validation } from '../engine/validate.js';
import type { ObjectRecord } from '../meta/object.js';
import type { Change, Context } from '../model/context.js';
import type { Resource } from '../resources/resource.js';
import { type Dependency, isAuditedOnState, isStateRule, type StateRule } from '../rules/rule.js';

/** One object or, with a rule on state, one namespace. The resource is then the rule's first subject. */
export interface Item {
  readonly resource: Resource;
  readonly namespace: string;
  readonly name: string;
  readonly rule?: StateRule | undefined;
}

export function keyOfItem({ resource, namespace, name, rule }: Item): string {
  return `${rule?.id ?? resources.indexOf(resource)}/${namespace}/${name}`;
}

export function auditItem({ resource, namespace, name, rule }: Item, context: Context, catalog: Catalog): Validation {
  if (rule) return auditState(rule, [namespace], context);
  const record = context.cache.get(resource, namespace, name);
  return record ? auditRecord(resource, record, context, catalog) : emptyValidation();
}

function itemsFor(rule: StateRule, namespaces: Iterable<string>): Item[] {
  return rule.subjects
    .slice(0, 1)
    .flatMap((resource) => [...namespaces].map((namespace) => ({ resource, namespace, name: '', rule })));
}

/** All that there is to audit of some resources, by namespace. A namespace's objects are listed when their turn comes. */
export function everyItem(
  audited: readonly Resource[],
  catalog: Catalog,
  context: Context,
): Map<string, Iterator<Item, void>> {
  const { cache, policy } = context;
  const rules = activeRules(policy, catalog).filter(isAuditedOnState);
  const checked = new Map(rules.map((rule) => [rule, new Set(rule.namespaces(context))]));
  function* itemsIn(namespace: string): Iterator<Item, void> {
    for (const [rule, namespaces] of checked) if (namespaces.has(namespace)) yield* itemsFor(rule, [namespace]);
    for (const resource of audited)
      for (const { name } of cache.list(resource, namespace)) yield { resource, namespace, name };
  }
  const all = [...audited.map((resource) => cache.namespaces(resource)), ...checked.values()].flatMap((some) => [
    ...some,
  ]);
  return new Map([...new Set(all)].map((namespace) => [namespace, itemsIn(namespace)]));
}

/** Asking the rules about one takes microseconds, but a relist can bring any number. */
const CHANGES_AT_ONCE = 5000;

/** What a change may have altered the verdict on. The rules say which, so the work doesn't grow with the cluster. */
export class WorkQueue {
  readonly #items = new Map<Resource, Map<string, Item>>();
  readonly #dependencies: readonly (Dependency & { readonly keys: Set<string> })[];
  /** For each object, its last state and the one before its first change. */
  readonly #changes = new Map<string, Change>();
  readonly #stateInputs: ReadonlySet<Resource>;

  constructor(
    private readonly store: Store,
    private readonly catalog: Catalog,
  ) {
    this.#stateInputs = new Set(catalog.rules.filter(isAuditedOnState).flatMap(inputsOf));
    this.#dependencies = catalog.rules
      .flatMap((rule) => (isStateRule(rule) ? [] : (rule.dependencies ?? [])))
      .map((dependency) => ({ ...dependency, keys: new Set() }));
    store.onChange((resource, before, after) => {
      for (const record of [before, after]) if (record) this.#note(resource, record);
      this.#noteChange(resource, before, after);
    });
  }

  /** Empties the queue of objects. */
  take(): Item[] {
    const found = new Set<ObjectRecord>();
    for (const { affected, keys } of this.#dependencies) {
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

  /** The namespaces that the rules on state have to check again. Many changes may take several calls. */
  takeNamespaces(context: Context): Item[] {
    const changes = [...take(this.#changes, CHANGES_AT_ONCE)];
    for (const [key] of changes) this.#changes.delete(key);
    return activeRules(context.policy, this.catalog)
      .filter(isAuditedOnState)
      .flatMap((rule) => {
        const [inputs, affected] = [inputsOf(rule), new Set<string>()];
        for (const [, change] of changes)
          if (inputs.includes(change.resource)) for (const one of rule.affectedBy(change, context)) affected.add(one);
        return itemsFor(rule, affected);
      });
  }

  #note(resource: Resource, record: ObjectRecord): void {
    if (this.catalog.audited.includes(resource)) this.#add(resource, record);
    for (const { changed, keys } of this.#dependencies) {
      for (const [one, index] of changed) {
        if (one === resource) for (const key of resource.indexes[index]?.(record) ?? []) keys.add(key);
      }
    }
  }

  #noteChange(resource: Resource, before: ObjectRecord | undefined, after: ObjectRecord | undefined): void {
    const record = after ?? before;
    if (!record || !this.#stateInputs.has(resource)) return;
    const key = keyOfItem({ resource, namespace: record.namespace, name: record.name });
    const earlier = this.#changes.get(key);
    const old = !earlier ? before : earlier.operation === 'DELETE' ? earlier.record : earlier.previous;
    const [operation, previous] = !after ? ['DELETE' as const] : old ? ['UPDATE' as const, old] : ['CREATE' as const];
    this.#changes.set(key, {
      kind: record.kind,
      resource,
      operation,
      record: after ?? old ?? record,
      previous,
      user: undefined,
    });
  }

  #add(resource: Resource, { namespace, name }: ObjectRecord): void {
    const ofResource = this.#items.get(resource) ?? new Map<string, Item>();
    this.#items.set(resource, ofResource.set(`${namespace}/${name}`, { resource, namespace, name }));
  }
}
