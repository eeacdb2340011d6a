import type { Listing, ListingSource } from '../../resources/endpoint-address.js';
import type { ClusterView } from '../../cache/cache.js';
import { endpointLabel, serviceName } from '../../dns/names.js';
import { isNamed, isSilencing, type Judging, type Standing, standingOf } from './ownership.js';
import type { Change, Context } from '../context.js';

export type ClaimChange = Change<'Endpoints' | 'EndpointSlice' | 'Service'>;

export function isClaimChange(change: Change): change is ClaimChange {
  return 'listings' in change.record;
}

export interface Verdict {
  readonly claim: Listing;
  readonly standing: Standing;
  /** The object that this UPDATE replaces already published the claim. */
  readonly inherited: boolean;
}

// The address rules share one pass over the table: they run one after another, on the same change and context.
let last: { change: ClaimChange; context: Context; verdicts: readonly Verdict[] } | undefined;

/** A verdict for each listing that a rule or a reservation has to look at. Plainly harmless ones are left out. */
export function verdictsOf(change: ClaimChange, context: Context): readonly Verdict[] {
  if (last?.change !== change || last.context !== context) last = { change, context, verdicts: judge(change, context) };
  return last.verdicts;
}

/** New names for addresses that nobody owns. Nothing but a reservation keeps two namespaces from both getting one. */
export function contestableClaims(change: ClaimChange, context: Context): Listing[] {
  if (change.kind === 'Service') return [];
  return verdictsOf(change, context)
    .filter(({ claim, inherited }) => claim.ready && !inherited && isNamed(claim))
    .filter(({ standing }) => ['uncontested', 'second-name', 'beside-foreign-listing'].includes(standing.is))
    .map(({ claim }) => claim);
}

/** Claims on other namespaces' pods, in stored Endpoints that are published as soon as this Service has no selector. */
export function awakenedClaims(change: Change<'Service'>, context: Context): Verdict[] {
  const { operation, record, previous } = change;
  if (operation === 'AUDIT' || record.selector || (previous && !previous.selector)) return [];
  const endpoints = context.view.get('Endpoints', record.namespace, record.name);
  if (!endpoints || endpoints.skipMirror) return [];
  // Its writer was judged then, and is unknown now.
  const stored = { kind: 'Endpoints', operation, record: endpoints, previous: undefined, user: undefined } as const;
  return judge(stored, context).filter(({ claim, standing }) => claim.ready && standing.is === 'foreign-pod');
}

/** Whether the change publishes any claim that the object it replaces did not. */
export function hasNewClaims(change: ClaimChange): boolean {
  const isInherited = inheritance(change);
  return change.record.listings.some((claim) => claim.ready && claim.place !== 'loadBalancer' && !isInherited(claim));
}

/** The name that a claim puts into the reverse look-up of its address. */
export function claimedName({ address, hostname, source }: Listing, clusterDomain: string): string {
  if (source.kind === 'Service') return serviceName(source.name, source.namespace, clusterDomain);
  return `${endpointLabel(address, hostname)}.${serviceName(source.service, source.namespace, clusterDomain)}`;
}

function judge(change: ClaimChange, { view, policy, now }: Context): Verdict[] {
  const { record, user } = change;
  const audit = change.operation === 'AUDIT';
  const judging: Judging = { view, policy, now, user, audit, namespace: record.namespace };
  const isInherited = inheritance(change);
  const verdicts: Verdict[] = [];
  for (const claim of record.listings) {
    // A write to a Service can't change its status, so only an audit judges that.
    if (claim.place === 'loadBalancer' && !audit) continue;
    const standing = standingOf(claim, judging);
    const harmless = standing.is === 'rightful' || (standing.is === 'uncontested' && !isNamed(claim));
    if (harmless && !isSilencing(record)) continue;
    if (audit && isMirrorOfEndpoints(claim, view)) continue;
    verdicts.push({ claim, standing, inherited: isInherited(claim) });
  }
  return verdicts;
}

/** Tells the claims that the object had already published before this UPDATE. */
export function inheritance({ record, previous }: ClaimChange): (claim: Listing) => boolean {
  if (!previous || !publishesAlike(previous, record)) return () => false;
  const keyOf = ({ address, hostname = '' }: Listing, isSeen: boolean): string =>
    `${address} ${hostname} ${String(isSeen)}`;
  // CoreDNS overlooks an oddly spelt address, unless mirroring rewrites it. Correcting the spelling publishes it.
  const isSeen = ({ canonical }: Listing): boolean => canonical || record.kind === 'Endpoints';
  let published: Set<string> | undefined;
  return (claim) => {
    published ??= new Set(
      previous.listings
        .filter((old) => old.ready && old.place !== 'loadBalancer')
        .map((old) => keyOf(old, isSeen(old))),
    );
    return published.has(keyOf(claim, true)) || published.has(keyOf(claim, isSeen(claim)));
  };
}

function publishesAlike(before: ListingSource, after: ListingSource): boolean {
  if (before.kind === 'Endpoints' && after.kind === 'Endpoints') return !before.skipMirror || after.skipMirror;
  if (before.kind === 'EndpointSlice' && after.kind === 'EndpointSlice') return before.service === after.service;
  return true;
}

/** True only where the Endpoints really hold the same claim, and so get the finding. The label alone hides nothing. */
function isMirrorOfEndpoints({ source, address, hostname, ready }: Listing, view: ClusterView): boolean {
  if (source.kind !== 'EndpointSlice' || !source.mirrored || source.silencing) return false;
  const original = view.get('Endpoints', source.namespace, source.service);
  return view
    .holders(address)
    .some(
      (other) =>
        other.kind === 'Listing' && other.source === original && other.hostname === hostname && other.ready === ready,
    );
}
