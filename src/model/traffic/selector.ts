// The conditions on an endpoint from which every dialect builds its subjects and peers.
import { parseRange } from '../../dns/ranges.js';
import type { LabelSelector } from '../../meta/selectors.js';
import { addressNumber, CONTROLLER_LABELS, type Peer, familyOf } from './peer.js';

export type Match = 'yes' | 'no' | 'unknown';

export function matchIf(condition: boolean): Match {
  return condition ? 'yes' : 'no';
}

export function both(a: Match, b: Match): Match {
  if (a === 'no' || b === 'no') return 'no';
  return a === 'yes' ? b : 'unknown';
}

export function opposite(match: Match): Match {
  return match === 'unknown' ? match : matchIf(match === 'no');
}

/** Whether any item matches. */
export function someMatch<T>(items: readonly T[], match: (item: T) => Match): Match {
  let result: Match = 'no';
  for (const item of items) {
    const one = match(item);
    if (one === 'yes') return one;
    if (one === 'unknown') result = one;
  }
  return result;
}

/** Something of a pod that selectors test: a label of its own or of its namespace, or its service account's name. */
export interface Attribute {
  readonly of: 'pod' | 'namespace' | 'service-account';
  readonly key: string;
}

export const NAMESPACE_NAME: Attribute = { of: 'namespace', key: 'kubernetes.io/metadata.name' };
export const SERVICE_ACCOUNT_NAME: Attribute = { of: 'service-account', key: 'name' };

/** A selected pod has the attribute, with one of the values if they are given. */
export interface Requirement extends Attribute {
  readonly values?: readonly string[];
}

export interface Selector {
  readonly matches: (endpoint: Peer) => Match;
  /** The most steps that `matches` takes. */
  readonly cost: number;
  /** Part of what it demands. That is enough to index it, and to make up a pod that it may select. */
  readonly requirements: readonly Requirement[];
}

const NO_REQUIREMENTS: readonly Requirement[] = [];

export function where(matches: Selector['matches'], cost = 1): Selector {
  return { matches, cost, requirements: NO_REQUIREMENTS };
}

export const EVERYTHING = where(() => 'yes');
export const NOTHING = where(() => 'no');
/** A construct that is not modelled. */
export const UNKNOWN = where(() => 'unknown');
export const ANY_POD = where(({ role }) => matchIf(role === 'pod'));

export function byRole(matches: Partial<Record<Peer['role'], Match>>): Selector {
  return where(({ role }) => matches[role] ?? 'no');
}

/** Peers that are given by domain name. */
export const MATCHED_BY_NAME = byRole({ outside: 'unknown', 'api-server': 'unknown' });

export function allOf(all: readonly Selector[]): Selector {
  const selectors = all.filter((selector) => selector !== EVERYTHING);
  if (selectors.length <= 1) return selectors[0] ?? EVERYTHING;
  const requirements: Requirement[] = [];
  for (const selector of selectors) for (const one of selector.requirements) requirements.push(one);
  return { matches: firstThat('no', 'yes', selectors), cost: totalCost(selectors), requirements };
}

export function anyOf(selectors: readonly Selector[]): Selector {
  return where(firstThat('yes', 'no', selectors), totalCost(selectors));
}

/** One selector with the `decisive` match settles it. Failing that, one that is unknown makes it unknown. */
function firstThat(decisive: Match, otherwise: Match, selectors: readonly Selector[]): Selector['matches'] {
  return (endpoint) => {
    let result = otherwise;
    for (const selector of selectors) {
      const match = selector.matches(endpoint);
      if (match === decisive) return match;
      if (match === 'unknown') result = match;
    }
    return result;
  };
}

export function not(selector: Selector): Selector {
  return where((endpoint) => opposite(selector.matches(endpoint)), selector.cost + 1);
}

function totalCost(selectors: readonly Selector[]): number {
  return selectors.reduce((sum, { cost }) => sum + cost, 1);
}

/** Whether a pod has the attribute, with a value that passes the test. */
export function valueMatches(attribute: Attribute, test: (value: string) => boolean): Selector {
  return where((endpoint) => {
    const value = valueOf(attribute, endpoint);
    return typeof value === 'string' ? matchIf(test(value)) : value.match;
  });
}

export function has(attribute: Attribute): Selector {
  if (attribute.of === 'service-account' || attribute === NAMESPACE_NAME) return EVERYTHING;
  return { matches: valueMatches(attribute, () => true).matches, cost: 1, requirements: [attribute] };
}

export function valueIn({ of, key }: Attribute, values: readonly string[]): Selector {
  const requirement = { of, key, values };
  const set = values.length > 1 ? new Set(values) : undefined;
  const matches = (endpoint: Peer): Match => {
    const value = valueOf(requirement, endpoint);
    return typeof value === 'string' ? matchIf(set ? set.has(value) : value === values[0]) : value.match;
  };
  return { matches, cost: 1, requirements: [requirement] };
}

const ABSENT = { match: 'no' } as const;
const NOT_KNOWN = { match: 'unknown' } as const;

function valueOf({ of, key }: Attribute, endpoint: Peer): string | { readonly match: Match } {
  if (of === 'service-account') return endpoint.serviceAccount ?? NOT_KNOWN;
  if (of === 'namespace' && key === NAMESPACE_NAME.key) return endpoint.namespace ?? NOT_KNOWN;
  const labels = of === 'pod' ? endpoint.labels : endpoint.namespaceLabels;
  if (!labels) return NOT_KNOWN;
  if (Object.hasOwn(labels, key)) return labels[key] ?? ABSENT;
  return endpoint.isTemplate && of === 'pod' && CONTROLLER_LABELS.has(key) ? NOT_KNOWN : ABSENT;
}

export function inNamespace(namespace: string): Selector {
  return valueIn(NAMESPACE_NAME, [namespace]);
}

/** One term of a label selector. `values` is undefined for a test of presence. */
export type TermReader = (key: string, values: readonly string[] | undefined) => Selector;

export function labelOf(of: 'pod' | 'namespace'): TermReader {
  return (key, values) => (values ? valueIn({ of, key }, values) : has({ of, key }));
}

export function labelSelector(selector: LabelSelector | null | undefined, term: TermReader): Selector {
  const equalities = Object.entries(selector?.matchLabels ?? {}).map(([key, value]) => term(key, [value]));
  const expressions = (selector?.matchExpressions ?? []).map(({ key, operator, values }) => {
    if (operator === 'In') return term(key ?? '', values ?? []);
    if (operator === 'NotIn') return not(term(key ?? '', values ?? []));
    if (operator === 'Exists') return term(key ?? '', undefined);
    return operator === 'DoesNotExist' ? not(term(key ?? '', undefined)) : UNKNOWN;
  });
  return allOf([...equalities, ...expressions]);
}

/** The keys that a label selector tests. */
export function keysOf(selector: LabelSelector | null | undefined): string[] {
  const tested = (selector?.matchExpressions ?? []).map(({ key }) => key ?? '');
  return [...Object.keys(selector?.matchLabels ?? {}), ...tested];
}

const WIDTH = { IPv4: 32, IPv6: 128 } as const;
/** Parsing the range is most of it. */
const RANGE_COST = { IPv4: 10, IPv6: 50 } as const;

/** Unknown where the range holds only some of an endpoint's addresses. */
export function inRange(cidr: string): Selector {
  const family = familyOf(cidr);
  let bounds: readonly [first: bigint, end: bigint] | undefined;
  return where(({ family: used, addresses }) => {
    if (used !== family) return 'no';
    bounds ??= boundsOf(cidr);
    if (!bounds) return 'unknown';
    const [first, end] = bounds;
    if (!addresses) return end - first === 1n << BigInt(WIDTH[family]) ? 'yes' : 'unknown';
    const inside = countBelow(addresses, end) - countBelow(addresses, first);
    return inside === 0 || inside === addresses.length ? matchIf(inside > 0) : 'unknown';
  }, RANGE_COST[family]);
}

export function inBlock(cidr: string, except: readonly string[] | null | undefined): Selector {
  return except?.length ? allOf([inRange(cidr), not(anyOf(except.map(inRange)))]) : inRange(cidr);
}

function boundsOf(cidr: string): [bigint, bigint] | undefined {
  const range = parseRange(cidr);
  if (!range || familyOf(range.address) !== familyOf(cidr)) return undefined;
  const hostBits = BigInt(WIDTH[familyOf(cidr)] - range.prefix);
  const first = (addressNumber(range.address) >> hostBits) << hostBits;
  return [first, first + (1n << hostBits)];
}

function countBelow(ascending: readonly bigint[], bound: bigint): number {
  let [low, high] = [0, ascending.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((ascending[middle] ?? bound) < bound) low = middle + 1;
    else high = middle;
  }
  return low;
}
