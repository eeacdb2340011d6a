import type { ObjectRef } from '../meta/object.js';
import { isInForce, matchesAny, type User } from './matching.js';
import type { Exemption, Settings } from './schema.js';

/** An exemption for certain writers doesn't hold where the writer is unknown: it would blind the whole audit. */
export function findExemption(
  policy: Settings,
  rule: string,
  object: ObjectRef,
  user: User | undefined,
  now: number,
): Exemption | undefined {
  return policy.exemptions.find(
    (exemption) =>
      covers(exemption, rule, object, now) &&
      (!exemption.users || (user !== undefined && matchesAny(exemption.users, user.username))) &&
      (!exemption.groups || (user?.groups ?? []).some((group) => matchesAny(exemption.groups, group))),
  );
}

export function exemptsSomeWriter(policy: Settings, rule: string, object: ObjectRef, now: number): boolean {
  return policy.exemptions.some((exemption) => covers(exemption, rule, object, now));
}

function covers(exemption: Exemption, rule: string, object: ObjectRef, now: number): boolean {
  return (
    (exemption.rules?.includes(rule) ?? true) &&
    (exemption.kinds?.includes(object.kind) ?? true) &&
    matchesAny(exemption.namespaces, namespaceFor(object)) &&
    matchesAny(exemption.names, object.name) &&
    isInForce(exemption, now)
  );
}

/** The namespace whose modes and exemptions apply to an object. A Namespace falls under its own. */
export function namespaceFor({ kind, namespace, name }: ObjectRef): string {
  return kind === 'Namespace' ? name : namespace;
}
