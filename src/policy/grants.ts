import { type Labels, selects } from '../meta/selectors.js';
import { canonicalName } from '../dns/names.js';
import { isInForce, matchesAny, type User } from './matching.js';
import type { Policy } from './policy.js';
import type { Grant } from './sections/addresses.js';

interface Pod {
  readonly namespace: string;
  readonly labels: Labels;
}

/** Who lists an address. */
export interface Writer {
  readonly namespace: string;
  /** Where the writer is unknown, a grant's condition on the user counts as met. */
  readonly user: User | undefined;
  readonly now: number;
}

export function isGranted(
  policy: Policy,
  writer: Writer,
  address: string,
  named: boolean,
  owners: readonly Pod[],
): boolean {
  const permits = (grant: Grant): boolean => (!named || grant.hostnames === true) && isFor(grant, writer);
  return (
    policy.index.rangeGrants.around(address).some(permits) ||
    owners.some((pod) => policy.index.podGrants.some((grant) => covers(grant, pod) && permits(grant)))
  );
}

/** The namespaces whose pods the writer may list: its own, and those that grant to it. */
export function namespacesOpenTo(policy: Policy, writer: Writer): string[] {
  const granting = policy.index.podGrants.filter((grant) => isFor(grant, writer));
  return [...new Set([writer.namespace, ...granting.flatMap((grant) => grant.pods?.namespace ?? [])])];
}

function covers({ pods }: Grant, pod: Pod): boolean {
  return pods?.namespace === pod.namespace && selects(pods.selector ?? {}, pod.labels);
}

function isFor(grant: Grant, { namespace, user, now }: Writer): boolean {
  return (
    matchesAny(grant.namespaces, namespace) &&
    (!user || matchesAny(grant.users, user.username)) &&
    isInForce(grant, now)
  );
}

export function isRecordGranted(policy: Policy, name: string, namespace: string, now: number): boolean {
  return policy.recordGrants.some(
    (grant) =>
      matchesAny(grant.names.map(canonicalName), name) &&
      matchesAny(grant.namespaces, namespace) &&
      isInForce(grant, now),
  );
}
