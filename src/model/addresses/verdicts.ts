import { endpoints, type EndpointsRecord } from '../../resources/core/endpoints.js';
import type { ServiceRecord } from '../../resources/core/service.js';
import type { EndpointAddress } from '../../resources/endpoint-address.js';
import type { Change, Context } from '../context.js';
import { memoize } from '../memoize.js';
import type { AddressInputs, AddressSource } from './holders.js';
import { isNamed, isSilencing, type Ownership, ownershipOf } from './ownership.js';
import { type AddressChange, mirroredFor } from './published.js';

export interface Verdict {
  readonly entry: EndpointAddress;
  readonly source: AddressSource;
  readonly ownership: Ownership;
}

/** A verdict for each entry that a rule or a reservation has to look at. Plainly harmless ones are left out. */
export function verdictsOf(change: AddressChange, context: Context<AddressInputs>): readonly Verdict[] {
  return change.record.addresses.length === 0 ? [] : verdictsIn(context, change);
}

const verdictsIn = memoize(judge);

/** What a write to a Service starts to publish. The Endpoints were judged, but addresses may have changed hands since. */
export function newlyMirrored({ record, previous }: Change<ServiceRecord>, context: Context<AddressInputs>): Verdict[] {
  if (previous?.mirrorsEndpoints) return [];
  const writer = { namespace: record.namespace, user: undefined, now: context.now };
  return mirroredFor(record, context.cache).map(({ source, ...entry }) => ({
    entry,
    source,
    ownership: ownershipOf(entry, source, writer, context),
  }));
}

/** Nobody has the address, and no other namespace names it. */
export function isUnowned({ is }: Ownership): boolean {
  return is === 'uncontested' || is === 'second-name' || is === 'beside-foreign-address';
}

function judge(context: Context<AddressInputs>, { record: source, operation, user }: AddressChange): Verdict[] {
  const writer = { namespace: source.namespace, user, now: context.now };
  const isAudit = operation === 'AUDIT';
  const verdicts: Verdict[] = [];
  for (const entry of source.addresses) {
    // A write to a Service can't change its status, so only an audit judges that.
    if (entry.at.list === 'loadBalancer' && !isAudit) continue;
    const ownership = ownershipOf(entry, source, writer, context);
    if (ownership.is === 'cluster-ip' || (ownership.is === 'own' && !isSilencing(source))) continue;
    if (ownership.is === 'uncontested' && !isNamed(entry, source)) continue;
    if (isAudit && isMirrored(entry, source, context)) continue;
    verdicts.push({ entry, source, ownership });
  }
  return verdicts;
}

const describe = ({ address, hostname = '', at }: EndpointAddress): string =>
  `${address} ${hostname} ${String(at.ready)}`;

const entriesOf = memoize((_: Context<never>, { addresses }: EndpointsRecord) => new Set(addresses.map(describe)));

/** True only where the Endpoints really hold the same entry, and so get the finding. The label alone hides nothing. */
function isMirrored(entry: EndpointAddress, source: AddressSource, context: Context<typeof endpoints>): boolean {
  if (source.kind !== 'EndpointSlice' || !source.mirrored || source.silencing) return false;
  const original = context.cache.get(endpoints, source.namespace, source.service);
  return original !== undefined && entriesOf(context, original).has(describe(entry));
}
