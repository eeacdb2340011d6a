import { Catalog } from '../engine/catalog.js';
import { validate, type Validation } from '../engine/validate.js';
import { type Steps, waitFor } from '../fairness/steps.js';
import type { Reservations } from '../kube/reservations/index.js';
import { isSilencing } from '../model/addresses/ownership.js';
import type { AddressChange } from '../model/addresses/published.js';
import { contestableEntries } from '../model/addresses/verdicts.js';
import { type Context, mayName, namespaceRef } from '../model/context.js';
import { modeOf } from '../policy/modes.js';
import { type EndpointAddress, fieldOf } from '../resources/endpoint-address.js';
import { ptrTakeover } from '../rules/ptr/ptr-takeover.js';
import type { Violation } from '../rules/rule.js';
import type { Deadline } from './deadline.js';
import type { Naming } from './naming.js';

/** A namespace that is only audited, or exempt, reserves too: its names still stand in the way of others'. */
export function entriesToReserve(change: AddressChange, context: Context): EndpointAddress[] {
  return modeOf(context.policy, ptrTakeover.id, change.record.namespace) === 'off'
    ? []
    : contestableEntries(change, context);
}

export interface Attempt {
  readonly change: AddressChange;
  readonly entries: readonly EndpointAddress[];
  readonly dryRun: boolean;
  readonly naming: Naming | undefined;
}

/** Reserves the addresses. To lose the race for one is a takeover like any other, under the same modes and exemptions. */
export function* reserve(
  { change, entries, dryRun, naming }: Attempt,
  context: Context,
  reservations: Pick<Reservations, 'check' | 'reserve'>,
  deadline: Deadline,
): Steps<Validation> {
  const { namespace } = change.record;
  const addresses = entries.map(({ address }) => address);
  // A slice that publishes no name has none to keep, and must not stand in the way of its copy in another namespace.
  const conflicts = yield* waitFor(
    deadline.race(
      dryRun || isSilencing(change.record)
        ? reservations.check(namespace, addresses)
        : reservations.reserve(namespace, addresses, deadline.signal),
    ),
  );

  for (const conflict of conflicts) mayName(namespaceRef(conflict.namespace), namespace, context);
  if (naming?.hasQuestions) yield* waitFor(naming.ask(deadline));

  const byAddress = new Map(conflicts.map((conflict) => [conflict.address, conflict]));
  const violations = entries.flatMap((entry): Violation | [] => {
    const conflict = byAddress.get(entry.address);
    if (!conflict) return [];
    const other = namespaceRef(conflict.namespace);
    const rival = mayName(other, namespace, context) ? `namespace ${other.name}` : 'another namespace';
    return {
      key: entry.address,
      severity: 'error',
      preExisting: false,
      field: fieldOf(entry),
      address: entry.address,
      other,
      message: `${entry.address} has just been named by ${rival}; its reverse look-up would return both names.`,
      fix: `List it without a hostname or, if that write failed or its object is gone, try again in ${conflict.secondsLeft} s.`,
    };
  });
  return validate([change], context, { catalog: new Catalog([{ ...ptrTakeover, check: () => violations }]) });
}
