// What a write that lists addresses goes through once the rules have passed it: reservations, and quarantine.
import { Catalog } from '../engine/catalog.js';
import { addedEntries } from '../engine/compare.js';
import { type Finding, isDenial } from '../engine/finding.js';
import { failsClosed, validate, type Validation } from '../engine/validate.js';
import { type Steps, waitFor } from '../fairness/steps.js';
import type { Reservations } from '../kube/reservations/index.js';
import type { ObjectRef } from '../meta/object.js';
import type { AddressSource } from '../model/addresses/holders.js';
import { isNamed, isSilencing } from '../model/addresses/ownership.js';
import type { AddressChange } from '../model/addresses/published.js';
import { isUnowned, verdictsOf } from '../model/addresses/verdicts.js';
import { type Context, mayName, namespaceRef } from '../model/context.js';
import { modeOf } from '../policy/modes.js';
import { type EndpointAddress, fieldOf } from '../resources/endpoint-address.js';
import { ptrTakeover } from '../rules/ptr/ptr-takeover.js';
import type { Violation } from '../rules/rule.js';
import type { Deadline } from './deadline.js';
import { BEING_QUARANTINED, unreserved } from './evaluation-errors.js';
import type { Naming } from './naming.js';
import type { Outcome } from './outcome.js';

export interface AddressWrite {
  readonly change: AddressChange;
  readonly context: Context;
  /** It came by a fail-closed route. */
  readonly isClosed: boolean;
  readonly dryRun: boolean;
  readonly naming: Naming | undefined;
  readonly deadline: Deadline;
}

export interface AddressGuards {
  readonly reservations?: Pick<Reservations, 'check' | 'reserve'> | undefined;
  readonly quarantine?: { noteAdmitted(source: AddressSource): void; holds(object: ObjectRef): boolean } | undefined;
}

/** Only a new address under an enforced address rule is ever refused unjudged. A finalizer can always be removed. */
export function mustJudge({ change, context, isClosed }: AddressWrite): boolean {
  return isClosed && addedEntries(change).length > 0 && failsClosed(change, context);
}

/** Adds to what the rules made of the write. */
export function* admitAddresses(
  write: AddressWrite,
  judged: Outcome<Finding>,
  { reservations, quarantine }: AddressGuards,
): Steps<Outcome<Finding>> {
  const { change, context, dryRun } = write;
  let { findings, exempted, errors } = judged;
  const entries = reservations && !findings.some(isDenial) ? entriesToReserve(change, context) : [];
  if (reservations && entries.length > 0) {
    try {
      const lost = yield* reserve(write, entries, reservations);
      [findings, exempted] = [
        [...findings, ...lost.findings],
        [...exempted, ...lost.exempted],
      ];
    } catch (error) {
      errors = [...errors, unreserved(error, mustJudge(write))];
    }
  }
  // A writer must not outrun the quarantine, or race a pod for its address.
  if (quarantine && change.kind !== 'Service') {
    if (quarantine.holds(change.record) && findings.some(({ other }) => other?.kind === 'Pod'))
      errors = [...errors, BEING_QUARANTINED];
    else if (!dryRun && errors.length === 0 && !findings.some(isDenial) && failsClosed(change, context))
      quarantine.noteAdmitted(change.record);
  }
  return { ...judged, findings, exempted, errors };
}

/**
 * New names for addresses that nobody owns: nothing else keeps two namespaces from both getting one. A namespace that
 * is only audited, or exempt, reserves too, since its names still stand in the way of others'.
 */
export function entriesToReserve(change: AddressChange, context: Context): EndpointAddress[] {
  if (change.kind === 'Service' || modeOf(context.policy, ptrTakeover.id, change.record.namespace) === 'off') return [];
  const unowned = verdictsOf(change, context)
    .filter(({ entry, source, ownership }) => isNamed(entry, source) && isUnowned(ownership))
    .map(({ entry }) => entry);
  const added = new Set(unowned.length > 0 ? addedEntries(change) : []);
  return unowned.filter((entry) => added.has(entry));
}

/** Reserves the addresses. To lose the race for one is a takeover like any other, under the same modes and exemptions. */
function* reserve(
  { change, context, dryRun, naming, deadline }: AddressWrite,
  entries: readonly EndpointAddress[],
  reservations: Pick<Reservations, 'check' | 'reserve'>,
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
      field: fieldOf(entry),
      address: entry.address,
      other,
      message: `${entry.address} has just been named by ${rival}; its reverse look-up would return both names.`,
      fix: `List it without a hostname or, if that write failed or its object is gone, try again in ${conflict.secondsLeft} s.`,
    };
  });
  // Each entry is new, so there is nothing to compare with.
  return validate([{ ...change, previous: undefined }], context, {
    catalog: new Catalog([{ ...ptrTakeover, check: () => violations }]),
  });
}
