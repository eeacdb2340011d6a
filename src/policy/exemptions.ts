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
      (exemption.rules?.includes(rule) ?? true) &&
      (exemption.kinds?.includes(object.kind) ?? true) &&
      matchesAny(exemption.namespaces, namespaceFor(object)) &&
      matchesAny(exemption.names, object.name) &&
      (!exemption.users || (user !== undefined && matchesAny(exemption.users, user.username))) &&
      (!exemption.groups || (user?.groups ?? []).some((group) => matchesAny(exemption.groups, group))) &&
      isInForce(exemption, now),
  );
}

/** The namespace whose modes and exemptions apply to an object. A Namespace falls under its own. */
export function namespaceFor({ kind, namespace, name }: ObjectRef): string {
  return kind === 'Namespace' ? name : namespace;
}
