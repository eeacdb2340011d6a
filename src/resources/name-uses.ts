// Names that an object has something look up, and the index that leads from a Service back to them.
import type { HostName } from '../dns/host-names.js';
import { canonicalName } from '../dns/names.js';
import type { FieldPath } from '../meta/field-path.js';
import type { ObjectRecord } from '../meta/object.js';

export interface NameUse extends HostName {
  /** Set where `name` has a final dot that the field lacks. */
  readonly written?: string;
  readonly field: FieldPath;
  /** The variable, flag or key that holds it. */
  readonly setting?: string | undefined;
  /** The line within the field's text. */
  readonly line?: number | undefined;
  /** Set where no pod looks it up. The `node` uses its own resolver, and a `reference` to a Service needs no DNS. */
  readonly by?: 'node' | 'reference' | undefined;
}

/** What a kind says of itself, so that `name-lost` and `graph` cover it. */
export interface NameUseProvider<R> {
  /** Whose pods ask: the object's own, those that take it in as a ConfigMap or a Secret, or any of its namespace. */
  readonly askedBy: 'own pods' | 'configMap' | 'secret' | 'any pod';
  usesOf(record: R): readonly NameUse[];
}

/** Of an object's host names, of its other names, and of its ConfigMaps and Secrets, only so many each are kept. */
export const MAX_REFERENCES = 100;
const MAX_SEARCHES = 6;
/** An SRV name has three labels before its namespace. */
const MAX_PARENTS = 3;

export interface Hosts<T> {
  /** Those that are surely meant as names in the cluster. */
  readonly hosts: readonly T[];
  readonly otherHosts: readonly T[];
}

const NONE: Hosts<never> = { hosts: [], otherHosts: [] };

/** The first mention of each name in each role. */
export function firstOfEach<T extends HostName & Pick<NameUse, 'by'>>(mentions: Iterable<T>): Hosts<T> {
  const [hosts, others] = [new Map<string, T>(), new Map<string, T>()];
  for (const mention of mentions) {
    const [first, key] = [(mention.sort ?? mention.by) ? others : hosts, `${mention.name} ${mention.role ?? ''}`];
    if (first.size < MAX_REFERENCES && !first.has(key)) first.set(key, mention);
    if (hosts.size === MAX_REFERENCES) break;
  }
  if (hosts.size + others.size === 0) return NONE;
  // A copy, since V8 would keep a whole value alive behind a slice of it. `structuredClone` is much slower.
  return JSON.parse(JSON.stringify({ hosts: [...hosts.values()], otherHosts: [...others.values()] })) as Hosts<T>;
}

export const serviceKey = (namespace: string, name: string): string => `${namespace}/${name}`;

/** The key of the Service that a query is for, or else the query itself, which the Corefile may know. */
export function keyOfQuery(query: string): string {
  const labels = query.split('.');
  const at = labels.indexOf('svc', 2);
  const isService = at === 2 || at === 3 || (at === 4 && query.startsWith('_'));
  return isService ? serviceKey(labels[at - 1] ?? '', labels[at - 2] ?? '') : query;
}

/** A key for each Service that the name could stand for, and one without a Service's name for each other namespace. */
export function keysOfName(written: string, namespace: string, searches: readonly string[] = []): string[] {
  const name = canonicalName(written);
  const domains = name.includes('.svc') ? [] : [`${namespace}.svc`, 'svc', ...searches.slice(0, MAX_SEARCHES)];
  const services = [name, ...domains.map((domain) => `${name}.${domain}`)]
    .map(keyOfQuery)
    .filter((key) => key.includes('/'));
  const others = services
    .map((key) => key.slice(0, key.indexOf('/') + 1))
    .filter((key) => key !== serviceKey(namespace, ''));
  return [...new Set([...services, ...others, ...(name.includes('.') ? [keyOfQuery(name), ...parentsOf(name)] : [])])];
}

/** With a leading dot. A Corefile may rewrite all that is under one of them to a Service or a namespace. */
function parentsOf(name: string): string[] {
  const labels = name.includes('.svc') ? [] : name.split('.');
  return labels
    .slice(1, Math.min(MAX_PARENTS + 1, labels.length - 1))
    .map((_, at) => `.${labels.slice(at + 1).join('.')}`);
}

/** The index that every provider of uses has. */
export function usesIndex<R extends ObjectRecord>(
  provider: NameUseProvider<R>,
  searchesOf: (record: R) => readonly string[] = () => [],
): (record: R) => string[] {
  return (record) =>
    provider.usesOf(record).flatMap(({ name }) => keysOfName(name, record.namespace, searchesOf(record)));
}
