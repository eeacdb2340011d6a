// The policies of one namespace, or the cluster-wide ones, translated and indexed.
import type { PolicyRecord } from '../../resources/network-policies.js';
import { POLICY_LIMIT } from '../../resources/policy-size.js';
import { sumOf } from '../../resources/resource.js';
import { memoizeOn } from '../memoize.js';
import { identityOf, restricts, translate } from './dialects/index.js';
import type { ALL_POLICIES, TrafficContext } from './inputs.js';
import type { Direction, TrafficPolicy } from './policy.js';
import { PolicyIndex } from './policy-index.js';

export interface Scope {
  readonly policies: readonly TrafficPolicy[];
  readonly index: PolicyIndex;
  /** In the values that count against the limit. */
  readonly size: number;
  readonly leftOut: readonly PolicyRecord[];
}

const KEPT = {
  ingress: memoizeOn((record: PolicyRecord) => translate(record, 'ingress')),
  egress: memoizeOn((record: PolicyRecord) => translate(record, 'egress')),
};

/** This form takes far more memory than a record, so a server keeps it only for a review's own and for cluster-wide ones. */
export function translated(record: PolicyRecord, direction: Direction): readonly TrafficPolicy[] {
  return record.version === 0 || record.namespace === '' ? KEPT[direction](record) : translate(record, direction);
}

/** Of Calico's two views of a policy, the one that users write comes first and is kept. */
function distinctIn(kinds: readonly Iterable<PolicyRecord>[]): PolicyRecord[] {
  const byIdentity = new Map<string, PolicyRecord>();
  for (const records of kinds) {
    for (const record of records) {
      const identity = identityOf(record);
      if (!byIdentity.has(identity)) byIdentity.set(identity, record);
    }
  }
  return [...byIdentity.values()];
}

export function scopeOf(kinds: readonly Iterable<PolicyRecord>[], direction: Direction): Scope {
  const records = distinctIn(kinds);
  const leftOut = records.filter((record) => record.leftOut !== undefined);
  const relevant = records.filter((record) => record.leftOut === undefined && restricts(record, direction));
  const size = sumOf(relevant, (record) => record.size ?? 0);
  // The limit is for each kind. All kinds together must not be more work than one.
  const policies = size > POLICY_LIMIT.perNamespace ? [] : relevant.flatMap((record) => translated(record, direction));
  return { size, leftOut, policies, index: new PolicyIndex(policies) };
}

type Kinds = readonly (readonly PolicyRecord[])[];

// The cache hands out the same list until one of its policies changes. So the same lists in a row give the same array.
const NO_KINDS: Kinds = [];
const appended = memoizeOn((kinds: Kinds) => memoizeOn((records: Kinds[number]): Kinds => [...kinds, records]));
const SCOPES = {
  ingress: memoizeOn((kinds: Kinds) => scopeOf(kinds, 'ingress')),
  egress: memoizeOn((kinds: Kinds) => scopeOf(kinds, 'egress')),
};
const asList = (records: Iterable<PolicyRecord>): readonly PolicyRecord[] => [...records];

/** Every namespace's audit needs it, each with a context of its own. So it is kept until one of its policies changes. */
export function clusterWideScope(
  resources: readonly (typeof ALL_POLICIES)[number][],
  cache: TrafficContext['cache'],
  direction: Direction,
): Scope {
  const kinds = resources.map((resource) => cache.derive(resource, asList, '')).filter(({ length }) => length > 0);
  return SCOPES[direction](kinds.reduce((all, records) => appended(all)(records), NO_KINDS));
}
