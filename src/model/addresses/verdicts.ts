import type { Cache } from '../../cache/cache.js';
import { endpoints, type EndpointsRecord } from '../../resources/core/endpoints.js';
import type { EndpointAddress } from '../../resources/endpoint-address.js';
import type { Context } from '../context.js';
import { memoizeLast } from '../memoize.js';
import type { AddressInputs, AddressSource } from './holders.js';
import { isNamed, isSilencing, type Ownership, ownershipOf } from './ownership.js';
import { type AddressChange, newEntries } from './published.js';

export interface Verdict {
  readonly entry: EndpointAddress;
  readonly source: AddressSource;
  readonly ownership: Ownership;
}

/** A verdict for each entry that a rule or a reservation has to look at. Plainly harmless ones are left out. */
export const verdictsOf: (change: AddressChange, context: Context<AddressInputs>) => readonly Verdict[] =
  memoizeLast(judge);

/** Nobody has the address, and no other namespace names it. */
export function isUnowned({ is }: Ownership): boolean {
  return is === 'uncontested' || is === 'second-name' || is === 'beside-foreign-address';
}

/** New names for addresses that nobody owns. Nothing but a reservation keeps two namespaces from both getting one. */
export function contestableEntries(change: AddressChange, context: Context<AddressInputs>): EndpointAddress[] {
  if (change.kind === 'Service') return [];
  const unowned = verdictsOf(change, context)
    .filter(({ entry, source, ownership }) => isNamed(entry, source) && isUnowned(ownership))
    .map(({ entry }) => entry);
  if (unowned.length === 0) return unowned;
  const added = new Set(newEntries(change));
  return unowned.filter((entry) => added.has(entry));
}

function judge({ record: source, operation, user }: AddressChange, context: Context<AddressInputs>): Verdict[] {
  const writer = { namespace: source.namespace, user, now: context.now };
  const isAudit = operation === 'AUDIT';
  const verdicts: Verdict[] = [];
  for (const entry of source.addresses) {
    // A write to a Service can't change its status, so only an audit judges that.
    if (entry.at.list === 'loadBalancer' && !isAudit) continue;
    const ownership = ownershipOf(entry, source, writer, context);
    if (ownership.is === 'cluster-ip' || (ownership.is === 'own' && !isSilencing(source))) continue;
    if (ownership.is === 'uncontested' && !isNamed(entry, source)) continue;
    if (isAudit && isMirrored(entry, source, context.cache)) continue;
    verdicts.push({ entry, source, ownership });
  }
  return verdicts;
}

const describe = ({ address, hostname = '', at }: EndpointAddress): string =>
  `${address} ${hostname} ${String(at.ready)}`;

// Slices of one Service are audited side by side.
let lastMirrored: { original: EndpointsRecord; entries: ReadonlySet<string> } | undefined;

/** True only where the Endpoints really hold the same entry, and so get the finding. The label alone hides nothing. */
function isMirrored(entry: EndpointAddress, source: AddressSource, cache: Cache<typeof endpoints>): boolean {
  if (source.kind !== 'EndpointSlice' || !source.mirrored || source.silencing) return false;
  const original = cache.get(endpoints, source.namespace, source.service);
  if (!original) return false;
  if (lastMirrored?.original !== original)
    lastMirrored = { original, entries: new Set(original.addresses.map(describe)) };
  return lastMirrored.entries.has(describe(entry));
}
