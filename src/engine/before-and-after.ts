// Runs a rule before and after a write, and tells for each violation what the write has to do with it.
import { Overlay } from '../cache/overlay.js';
import { groupBy } from '../collections/group-by.js';
import { isSameObject, type ObjectRecord } from '../meta/object.js';
import { type Change, type Context, precedes } from '../model/context.js';
import type { Comparable, ObjectRule, StateRule, StateViolation, Violation } from '../rules/rule.js';
import { resources } from './catalog.js';
import { compare, type Comparison, worsened } from './compare.js';

export interface Compared {
  readonly violation: Violation;
  readonly comparison: Comparison;
  /** The written object has no part in it: its write only brought it about. */
  readonly isIndirect?: boolean;
}

/** The cluster before and after a write. */
export interface States {
  readonly before: Context;
  readonly after: Context;
}

export function statesAround(changes: readonly Change[], context: Context): States {
  const [before, after] = [new Overlay(context.cache), new Overlay(context.cache)];
  for (const { resource, operation, record, previous } of changes) {
    const { namespace, name } = record;
    for (const one of resource.aliasesOf?.(record) ?? []) for (const overlay of [before, after]) overlay.set(one);
    // The cache may lag, so the review's own word counts for both.
    const old = operation === 'DELETE' ? record : previous;
    before.set({ resource, namespace, name }, old && [old]);
    // All that is in it goes with a namespace.
    if (operation === 'DELETE' && record.kind === 'Namespace')
      for (const one of resources) if (one.namespaced) after.set({ resource: one, namespace: name });
    after[operation === 'DELETE' ? 'remove' : 'put'](resource, record);
  }
  return { before: { ...context, cache: before }, after: { ...context, cache: after } };
}

/** With `isFinal`, no write will follow, so what one could have mended is an error. */
function comparer(before: readonly Comparable[], after: readonly Comparable[], isFinal: boolean) {
  const settled = (one: Comparable): Comparable =>
    isFinal && one.severity === 'errorIfFinal' ? { ...one, severity: 'error' } : one;
  const comparisonOf = compare(before.map(settled), after.map(settled));
  return (one: Comparable): Comparison => comparisonOf(settled(one));
}

/** `found` is what the rule says of the written object. */
export function againstReplaced(
  rule: Pick<ObjectRule, 'check' | 'failClosed'>,
  found: readonly Violation[],
  change: Change,
  context: Context,
  isFinal: boolean,
): Compared[] {
  const { record, previous } = change;
  // Where both objects of a conflict are stored, it is reported once: on the later one.
  const blamed = found.filter(({ conflictsWith }) => !conflictsWith || !precedes(change, conflictsWith, context));
  if (!previous || blamed.length === 0) return blamed.map((violation) => ({ violation, comparison: 'new' }));
  const before = rule.check({ ...change, operation: 'CREATE', record: previous, previous: undefined }, context);
  const comparisonOf = comparer(before, found, isFinal);
  // No repair excuses harm to others, and an address is never the writer's own affair.
  const harmsOthers = ({ other, conflictsWith }: Violation): boolean =>
    rule.failClosed ?? [other, conflictsWith].some((one) => one && one.namespace !== record.namespace);
  return blamed.map((violation) => {
    const comparison = comparisonOf(violation);
    return { violation, comparison: comparison === 'repair' && harmsOthers(violation) ? 'new' : comparison };
  });
}

/** The violations that the state after a change has, as far as the change can bear on them. */
export function* compareStates(
  rule: StateRule,
  change: Change,
  { before, after }: States,
  isFinal = false,
): Iterable<{ namespace: string; violation: StateViolation; comparison: Comparison }> {
  for (const namespace of new Set(rule.affectedBy(change, after))) {
    const found = rule.check(namespace, after, change);
    const shown = found.filter(({ isHidden }) => !isHidden);
    if (shown.length === 0) continue;
    const old = rule.check(namespace, before, change);
    const comparisonOf = rule.onlyIfWorse ? () => 'new' as const : comparer(old, found, isFinal);
    for (const violation of rule.onlyIfWorse ? worsened(old, shown) : shown)
      yield { namespace, violation, comparison: comparisonOf(violation) };
  }
}

const WORST_FIRST = ['new', 'repair', 'no-worse', 'unchanged'] as const;

/** A write hears of what it changes, and of whatever else it has a part in. */
export function againstState(rule: StateRule, change: Change, states: States, isFinal: boolean): Compared[] {
  const { record, operation } = change;
  const isDirect = ({ involves }: StateViolation): boolean =>
    operation === 'DELETE' || involves.some((one) => isSameObject(one, record));
  const heard = [...compareStates(rule, change, states, isFinal)].filter(
    ({ violation, comparison }) => comparison !== 'unchanged' || isDirect(violation),
  );
  const groups = groupBy(heard, ({ violation, comparison }) => `${comparison} ${String(isDirect(violation))}`);
  const told = new Set<string>();
  return WORST_FIRST.flatMap((comparison) =>
    [true, false].flatMap((direct): Compared[] => {
      const [first, ...others] = (groups.get(`${comparison} ${String(direct)}`) ?? []).map((one) => one.violation);
      const words = first ? rule.describe([first, ...others], change, states.after) : [];
      const fresh = words.filter(({ key }) => !told.has(key));
      for (const { key } of fresh) told.add(key);
      return fresh.map((violation) => ({ violation, comparison, isIndirect: !direct }));
    }),
  );
}

/** A stored object, as an audit shows it to a rule. */
export function storedAs(resource: Change['resource'], record: ObjectRecord): Change {
  return { kind: record.kind, resource, operation: 'AUDIT', record, previous: undefined, user: undefined };
}
