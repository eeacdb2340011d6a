import { isOlder, isSameObject } from '../../meta/object.js';
import type { Listing, ListingSource } from '../../resources/endpoint-address.js';
import type { PodRecord } from '../../resources/core/pod.js';
import type { ServiceRecord } from '../../resources/core/service.js';
import { type ClusterView, type Holder, ownersAmong, owningPods } from '../../cache/cache.js';
import { type Claimant, isGranted } from '../../policy/grants.js';
import { matchesAny } from '../../policy/matching.js';
import type { Context } from '../context.js';

/** Why a claim is or isn't the namespace's to make. */
export type Standing =
  | { readonly is: 'rightful' | 'uncontested' | 'reserved' | 'unassigned' }
  | { readonly is: 'foreign-pod'; readonly other: PodRecord }
  | { readonly is: 'foreign-cluster-ip'; readonly other: ServiceRecord }
  | { readonly is: Clash; readonly other: ListingSource };

type Clash = 'named-elsewhere' | 'silences-another' | 'beside-foreign-name' | 'beside-foreign-listing' | 'second-name';

export interface Judging extends Context, Claimant {
  /** In an audit both sides of a clash are stored, and only the younger is to blame. */
  readonly audit: boolean;
}

const RIGHTFUL: Standing = { is: 'rightful' };
const UNCONTESTED: Standing = { is: 'uncontested' };

/** A Service's addresses, and those of a silencing slice, displace a name just as a hostname does. */
export function isNamed({ hostname, source }: Listing): boolean {
  return hostname !== undefined || source.kind === 'Service' || isSilencing(source);
}

export function isSilencing(source: ListingSource): boolean {
  return source.kind === 'EndpointSlice' && source.silencing;
}

/** The verdict table of docs/verdicts.md, row by row. The first row that fits decides. */
export function standingOf(claim: Listing, judging: Judging): Standing {
  const { view, policy, namespace } = judging;
  const { address } = claim;
  const named = isNamed(claim);
  const holders = view.holders(address);
  const owners = ownersAmong(holders);
  const pods = owningPods(owners);
  const service = owners.find((holder) => holder.kind === 'Service');

  if (service?.namespace === namespace || pods.some((pod) => pod.namespace === namespace)) return RIGHTFUL;
  if (isGranted(policy, judging, address, named, pods)) return RIGHTFUL;
  if (pods[0]) return { is: 'foreign-pod', other: pods[0] };
  if (service) return named ? { is: 'foreign-cluster-ip', other: service } : RIGHTFUL;

  const reserved = policy.index.reserved.around(address);
  if (reserved.length > 0 && !reserved.some((range) => matchesAny(range.namespaces, namespace)))
    return { is: 'reserved' };

  // What is left of the pods are hostNetwork ones, which show a Node's address even where the Node doesn't.
  if (owners.length > 0) return onNode(claim, holders, judging);
  if (claim.place !== 'loadBalancer' && isInPodNetwork(address, judging)) return { is: 'unassigned' };
  // However many objects share an outside address, there is nothing to contest until one of them names it.
  const isContested = named
    ? holders.length > 0
    : holders.some((holder) => holder.kind === 'Listing' && isNamed(holder));
  return isContested ? outside(claim, rivalsOf(claim, holders), judging) : UNCONTESTED;
}

function onNode(claim: Listing, holders: readonly Holder[], judging: Judging): Standing {
  if (claim.source.kind === 'Service' || !isNamed(claim)) return RIGHTFUL;
  const rivals = rivalsOf(claim, holders);
  if (runsOnHost(judging.namespace, holders, judging.view)) return silenced(claim, rivals) ?? RIGHTFUL;
  return namedElsewhere(claim, rivals, judging) ?? silenced(claim, rivals) ?? UNCONTESTED;
}

function outside(claim: Listing, rivals: readonly Listing[], judging: Judging): Standing {
  const isForeign = (rival: Listing): boolean => rival.source.namespace !== judging.namespace;
  const clash = (is: Clash, fits: (rival: Listing) => boolean): Standing | undefined => {
    const rival = rivals.find(fits);
    return rival && { is, other: rival.source };
  };
  if (!isNamed(claim))
    return clash('beside-foreign-name', (rival) => isForeign(rival) && isNamed(rival)) ?? UNCONTESTED;
  const takeover = namedElsewhere(claim, rivals, judging) ?? silenced(claim, rivals);
  if (takeover || claim.source.kind === 'Service') return takeover ?? UNCONTESTED;
  return (
    clash('second-name', (rival) => !isForeign(rival) && isNamed(rival)) ??
    clash('beside-foreign-listing', (rival) => isForeign(rival) && !isNamed(rival)) ??
    UNCONTESTED
  );
}

function namedElsewhere({ source }: Listing, rivals: readonly Listing[], { audit }: Judging): Standing | undefined {
  const rival = rivals.find(
    (other) =>
      other.source.namespace !== source.namespace && isNamed(other) && (!audit || isOlder(other.source, source)),
  );
  return rival && { is: 'named-elsewhere', other: rival.source };
}

function silenced({ source }: Listing, rivals: readonly Listing[]): Standing | undefined {
  const rival = isSilencing(source) ? rivals.find((other) => other.source.namespace !== source.namespace) : undefined;
  return rival && { is: 'silences-another', other: rival.source };
}

/** Other objects' claims on the address, Endpoints ahead of the slices that may mirror them. Services name nothing for others. */
function rivalsOf({ source }: Listing, holders: readonly Holder[]): Listing[] {
  const rivals = holders.filter(
    (holder): holder is Listing =>
      holder.kind === 'Listing' &&
      holder.ready &&
      holder.source.kind !== 'Service' &&
      !isOneClaimant(holder.source, source),
  );
  return rivals.sort((a, b) => Number(b.source.kind === 'Endpoints') - Number(a.source.kind === 'Endpoints'));
}

/** An object and its former self, or Endpoints and their mirrored slices. */
function isOneClaimant(a: ListingSource, b: ListingSource): boolean {
  if (a.namespace !== b.namespace) return false;
  const name = mirrorGroup(a);
  return isSameObject(a, b) || (name !== undefined && name === mirrorGroup(b));
}

function mirrorGroup(source: ListingSource): string | undefined {
  return source.kind === 'Endpoints' || (source.kind === 'EndpointSlice' && source.mirrored)
    ? source.service
    : undefined;
}

function runsOnHost(namespace: string, holders: readonly Holder[], view: ClusterView): boolean {
  const otherAddresses = holders.flatMap((holder) => (holder.kind === 'Node' ? holder.addresses : []));
  return [...holders, ...otherAddresses.flatMap((address) => view.holders(address))].some(
    (holder) => holder.kind === 'Pod' && holder.hostNetwork && holder.namespace === namespace,
  );
}

function isInPodNetwork(address: string, { view, policy }: Context): boolean {
  const { enabled, nodeCIDRs } = policy.podNetwork;
  if (!enabled || !view.knows('Pod')) return false;
  return (nodeCIDRs && view.nodesAssigning(address).length > 0) || policy.index.podNetwork.around(address).length > 0;
}
