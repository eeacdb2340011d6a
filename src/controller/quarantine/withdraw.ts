// Turns some of an object's addresses not-ready, and keeps everything else. The chart's ValidatingAdmissionPolicy admits
// only changes of this shape, which it can check in linear time.
import { groupBy } from '../../collections/group-by.js';
import { canonicalAddress } from '../../dns/address.js';
import type { KubeObject } from '../../meta/object.js';

const MAX_ENDPOINTS = 1000;
/** So many entries can be picked out from among others in one patch. The policy has the same number. */
const MAX_PICKED = 16;

// As the API server returns them, with further fields that are kept.
interface Address {
  readonly ip: string;
  readonly hostname?: string;
}

interface Subset {
  readonly addresses?: readonly Address[];
  readonly notReadyAddresses?: readonly Address[];
}

interface SliceEndpoint {
  readonly addresses?: readonly string[];
  readonly hostname?: string;
  readonly conditions?: { readonly ready?: boolean };
}

export interface Replacement {
  /** A JSON pointer. */
  readonly path: string;
  readonly old: readonly object[] | undefined;
  readonly value: readonly object[];
}

/** It gets an address in canonical form, and its hostname if it has one. */
type IsBad = (address: string, hostname: string) => boolean;

/** The next patch, or nothing once no bad address is ready. */
export function withdraw(kind: 'Endpoints' | 'EndpointSlice', object: KubeObject, isBad: IsBad): Replacement[] {
  return kind === 'Endpoints'
    ? fromSubsets((object.subsets ?? []) as Subset[], isBad)
    : fromEndpoints((object.endpoints ?? []) as SliceEndpoint[], isBad);
}

/**
 * The bad entries to take in this patch. Nothing lists one address more often than can be picked, except to keep it.
 * So then `isWhole` is set, and what stands beside its entries goes with them.
 */
function nextOf(
  ready: readonly Address[],
  isBad: IsBad,
): { goes(entry: Address): boolean; isWhole: boolean } | undefined {
  const addressOf = ({ ip }: Address): string => canonicalAddress(ip) ?? '';
  const isBadEntry = (entry: Address): boolean => isBad(addressOf(entry), entry.hostname ?? '');
  const picked = new Set<string>();
  let count = 0;
  for (const [address, { length }] of groupBy(ready.filter(isBadEntry), addressOf)) {
    if (count > 0 && count + length > MAX_PICKED) break;
    picked.add(address);
    count += length;
  }
  if (count === 0) return undefined;
  return { goes: (entry) => picked.has(addressOf(entry)) && isBadEntry(entry), isWhole: count > MAX_PICKED };
}

function fromSubsets(old: readonly Subset[], isBad: IsBad): Replacement[] {
  const next = nextOf(
    old.flatMap(({ addresses = [] }) => addresses),
    isBad,
  );
  if (!next) return [];
  const value = old.map((subset): Subset => {
    const { addresses = [], notReadyAddresses = [] } = subset;
    if (!addresses.some((entry) => next.goes(entry))) return subset;
    const stays = (entry: Address): boolean => !next.isWhole && !next.goes(entry);
    return {
      ...subset,
      addresses: addresses.filter(stays),
      notReadyAddresses: [...addresses.filter((one) => !stays(one)), ...notReadyAddresses],
    };
  });
  if (old.length > 1) return [{ path: '/subsets', old, value }];
  // A lone subset's ports can change without the webhook being asked, so the patch must not depend on them.
  return (['addresses', 'notReadyAddresses'] as const).map((list) => ({
    path: `/subsets/0/${list}`,
    old: old[0]?.[list],
    value: value[0]?.[list] ?? [],
  }));
}

function fromEndpoints(old: readonly SliceEndpoint[], isBad: IsBad): Replacement[] {
  const readyIn = ({ addresses = [], hostname = '', conditions }: SliceEndpoint): Address[] =>
    conditions?.ready === false ? [] : addresses.map((ip) => ({ ip, hostname }));
  const next = nextOf(old.flatMap(readyIn), isBad);
  if (!next) return [];
  const split: SliceEndpoint[] = [];
  const kept = old.map((endpoint) => {
    const withdrawn = readyIn(endpoint).flatMap((entry) => (next.goes(entry) ? entry.ip : []));
    if (withdrawn.length === 0) return endpoint;
    const notReady = { ...endpoint, conditions: { ...endpoint.conditions, ready: false, serving: false } };
    const others = endpoint.addresses?.filter((ip) => !withdrawn.includes(ip)) ?? [];
    // Readiness belongs to a whole endpoint, so the addresses need one of their own. A full slice has no room.
    if (others.length === 0 || next.isWhole || old.length + split.length >= MAX_ENDPOINTS) return notReady;
    split.push({ ...notReady, addresses: withdrawn });
    return { ...endpoint, addresses: others };
  });
  return [{ path: '/endpoints', old, value: [...kept, ...split] }];
}
