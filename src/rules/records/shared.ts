// What the record rules have in common.
import type { Change } from '../../model/context.js';
import { type Publication, publicationsBy } from '../../model/public-names/publications.js';
import { providerOf, type PublicNameContext, resourceOf } from '../../model/public-names/publishers.js';
import type { Ruleset } from '../../policy/rulesets.js';
import type { Publisher } from '../../resources/public-names.js';
import type { Violation } from '../rule.js';

export interface Judged {
  readonly record: Publisher;
  readonly operation: Change['operation'];
}

/** A write to a Gateway can give its routes new names. An audit finds those on the routes. */
export function judgedPublications({ record, operation }: Judged, context: PublicNameContext): readonly Publication[] {
  return operation === 'AUDIT' && providerOf(record).throughRoutes ? [] : publicationsBy(context, record);
}

/** A conflict with another object. It belongs to the ruleset that first read that kind, if that is the later one. */
export function against(other: Publisher, since: Ruleset): Pick<Violation, 'conflictsWith' | 'ruleset'> {
  const { ruleset } = resourceOf(other);
  return { conflictsWith: other, ruleset: ruleset > since ? ruleset : since };
}

/** An object may have a name several times over: for each Gateway, annotation prefix or set identifier. */
export function onePerKey(violations: readonly Violation[]): Violation[] {
  const seen = new Set<string>();
  return violations.filter(({ key }) => !seen.has(key) && seen.add(key));
}
