// The one place where before is held against after.
import { type AddressChange, identityOf } from '../model/addresses/published.js';
import type { EndpointAddress } from '../resources/endpoint-address.js';
import { ANY_KEY, type Comparable, SEVERITIES } from '../rules/rule.js';

/**
 * How a violation stands to those from before a change. It is `no-worse` where they had a greater degree of it, or hid
 * it. It comes with a `repair` where it is a warning, and the change frees the same parties of a greater one.
 */
export type Comparison = 'unchanged' | 'no-worse' | 'repair' | 'new';

const EVERYONE = [''];

/** Above 0 if `a` is the greater. */
function order(a: Comparable, b: Comparable): number {
  return SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity) || (a.degree ?? 0) - (b.degree ?? 0);
}

/** By key, then by whom it affects. */
function greatestOf(violations: readonly Comparable[]): Map<string, Map<string, Comparable>> {
  const byKey = new Map<string, Map<string, Comparable>>();
  for (const violation of violations) {
    const byParty = byKey.get(violation.key) ?? new Map<string, Comparable>();
    byKey.set(violation.key, byParty);
    for (const party of violation.affects ?? EVERYONE) {
      const known = byParty.get(party);
      if (!known || order(violation, known) > 0) byParty.set(party, violation);
    }
  }
  return byKey;
}

export function compare(before: readonly Comparable[], after: readonly Comparable[]): (one: Comparable) => Comparison {
  if (before.length === 0) return () => 'new';
  const [had, has] = [greatestOf(before), greatestOf(after)];
  const shown = before.some(({ isHidden }) => isHidden) ? greatestOf(before.filter(({ isHidden }) => !isHidden)) : had;
  const hiding = had.get(ANY_KEY);
  const repaired = new Map<string, Comparable>();
  for (const [key, byParty] of had) {
    for (const [party, old] of key === ANY_KEY ? [] : byParty) {
      const isGone = has.get(key)?.get(party)?.severity !== old.severity;
      if (isGone && order(old, repaired.get(party) ?? old) >= 0) repaired.set(party, old);
    }
  }

  return (violation) => {
    let comparison: Comparison = 'unchanged';
    for (const party of violation.affects ?? EVERYONE) {
      const [same, old] = [shown.get(violation.key)?.get(party), had.get(violation.key)?.get(party)];
      if (same && order(same, violation) === 0) continue;
      const all = hiding?.get(party) ?? hiding?.get('');
      // A warning never excuses an error.
      const wasHidden = all && (all.severity === 'error' || violation.severity !== 'error');
      const gone = violation.severity === 'error' ? undefined : repaired.get(party);
      if (wasHidden || (old && order(old, violation) >= 0))
        comparison = comparison === 'repair' ? comparison : 'no-worse';
      else if (gone && order(gone, violation) > 0) comparison = 'repair';
      else return 'new';
    }
    return comparison;
  };
}

/** Each violation that was there in a lesser degree, with that one. */
export function worsened<V extends Comparable>(before: readonly V[], after: readonly V[]): (V & { was: Comparable })[] {
  const had = greatestOf(before);
  return after.flatMap((violation) => {
    const was = had.get(violation.key)?.get(violation.affects?.[0] ?? '');
    return was && order(was, violation) < 0 ? [{ ...violation, was }] : [];
  });
}

/** The ready entries that the replaced object did not publish. A write to a Service can't change its status. */
export function addedEntries({ record, previous }: AddressChange): EndpointAddress[] {
  const ready = record.addresses.filter(({ at }) => at.ready && at.list !== 'loadBalancer');
  if (!previous || ready.length === 0) return ready;
  const published = (entry: EndpointAddress, source = record): Comparable => ({
    severity: 'error',
    ...identityOf(entry, source),
  });
  const comparisonOf = compare(
    previous.addresses.filter(({ at }) => at.ready).map((entry) => published(entry, previous)),
    [],
  );
  return ready.filter((entry) => comparisonOf(published(entry)) === 'new');
}
