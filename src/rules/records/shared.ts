// What the record rules have in common.
import type { ObjectRecord } from '../../meta/object.js';
import type { Change } from '../../model/context.js';
import { type Publication, publicationsBy } from '../../model/public-names/publications.js';
import { providerOf, type PublicNameContext } from '../../model/public-names/publishers.js';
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

/** Ruleset 1 knew only of Services and DNSEndpoints. */
export function rulesetFor(...records: readonly ObjectRecord[]): Ruleset {
  return records.every(({ kind }) => kind === 'Service' || kind === 'DNSEndpoint') ? 1 : 2;
}

/** Whether the object itself gives the targets, in its `target` annotation or in a DNSEndpoint's `targets`. */
export function hasOwnTargets({ set, attachment }: Publication): boolean {
  return set.targets.size > 0 && !attachment;
}

/** An object may have a name several times over: for each Gateway, annotation prefix or set identifier. */
export function onePerKey(violations: readonly Violation[]): Violation[] {
  const seen = new Set<string>();
  return violations.filter(({ key }) => !seen.has(key) && seen.add(key));
}
