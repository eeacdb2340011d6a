// What a public name points at.
import { canonicalAddress, isIPv6 } from './address.js';
import { boundedKey, boundedName } from './sizes.js';

export interface Target {
  readonly type: string;
  readonly value: string;
}

/** The values of one record type, canonical and distinct. */
interface RRset {
  readonly values: readonly string[];
  /** Equal for the same values in any order. */
  readonly digest: string;
}

/** By record type. */
export type Targets = ReadonlyMap<string, RRset>;

export const NO_TARGETS: Targets = new Map();

/** An address makes an A or AAAA record, and anything else a CNAME. */
export function targetFor(text: string): Target {
  const address = canonicalAddress(text);
  if (address === undefined) return { type: 'CNAME', value: boundedName(text) };
  return { type: isIPv6(address) ? 'AAAA' : 'A', value: address };
}

export function groupTargets(targets: readonly Target[]): Targets {
  if (targets.length === 0) return NO_TARGETS;
  const byType = new Map<string, Set<string>>();
  for (const { type, value } of targets) byType.set(type, (byType.get(type) ?? new Set<string>()).add(value));
  return new Map([...byType].map(([type, values]) => [type, rrsetOf([...values])]));
}

function rrsetOf(values: readonly string[]): RRset {
  return { values, digest: boundedKey([...values].sort().join()) };
}

/** The records for a load balancer's addresses and hostnames. Beside an address, external-dns drops the CNAME. */
export function targetsFrom(texts: readonly (string | null | undefined)[]): Targets {
  const all = texts.flatMap((text) => (text ? targetFor(text) : []));
  const addresses = all.filter(({ type }) => type !== 'CNAME');
  return groupTargets(addresses.length > 0 ? addresses : all);
}

export function hostnamesIn(targets: Targets): readonly string[] {
  return targets.get('CNAME')?.values ?? [];
}

export function addressesIn(targets: Targets): string[] {
  return [...(targets.get('A')?.values ?? []), ...(targets.get('AAAA')?.values ?? [])];
}

/** Whether a client that looks the name up is sent somewhere, which an MX or a TXT record doesn't do. */
export function leadsToHost(targets: Targets): boolean {
  return targets.has('A') || targets.has('AAAA') || targets.has('CNAME');
}

export function haveSameValues(a: Targets, b: Targets): boolean {
  return a.size === b.size && [...a].every(([type, { digest }]) => b.get(type)?.digest === digest);
}
