import { canonicalAddress, isIPv6 } from './address.js';
import { canonicalName } from './names.js';

/** external-dns 0.22 moved from the first prefix to the second, and reads only its own. */
export const EXTERNAL_DNS_PREFIXES = ['external-dns.alpha.kubernetes.io/', 'external-dns.kubernetes.io/'] as const;

export interface PublicName {
  /** In canonical form, which may still be malformed. */
  readonly name: string;
  readonly field: string;
  /** An `internal-hostname`, which follows the cluster IP and not the load balancer. */
  readonly internal: boolean;
}

/** Names that an object asks external-dns to publish, and what they point at. */
export interface RecordSet {
  readonly names: readonly PublicName[];
  /** Empty where the names follow the Service's own addresses. */
  readonly targets: readonly { readonly type: string; readonly value: string }[];
  readonly targetField: string;
  /** The `set-identifier`; empty if there is none. */
  readonly identifier: string;
  /** The provider serves its CNAME as addresses, so other records can stand beside it. */
  readonly alias: boolean;
  /** Sets under different prefixes are read by different releases of external-dns, and so never clash. */
  readonly prefix: string;
}

const NONE: readonly never[] = [];

export function recordSetsOf(annotations: Readonly<Record<string, string>> | null | undefined): readonly RecordSet[] {
  if (!annotations) return NONE;
  const sets = EXTERNAL_DNS_PREFIXES.flatMap((prefix): RecordSet | [] => {
    const fieldOf = (key: string): string => `metadata.annotations[${prefix}${key}]`;
    const valuesOf = (key: string): string[] =>
      (annotations[prefix + key] ?? '').replaceAll(' ', '').trim().split(',').filter(Boolean).map(canonicalName);
    const names = ['hostname', 'internal-hostname'].flatMap((key) =>
      valuesOf(key).map((name) => ({ name, field: fieldOf(key), internal: key !== 'hostname' })),
    );
    const targets = valuesOf('target').map((value) => ({ type: typeFor(value), value }));
    if (names.length + targets.length === 0) return [];
    const identifier = annotations[`${prefix}set-identifier`] ?? '';
    const alias = annotations[`${prefix}alias`] === 'true';
    return { names, targets, targetField: fieldOf('target'), identifier, alias, prefix };
  });
  return sets.length > 0 ? sets : NONE;
}

export function typeFor(target: string): string {
  const address = canonicalAddress(target);
  return address === undefined ? 'CNAME' : isIPv6(address) ? 'AAAA' : 'A';
}

export function publicNamesIn(sets: readonly RecordSet[]): string[] {
  return sets.flatMap(({ names }) => names.map(({ name }) => name));
}
