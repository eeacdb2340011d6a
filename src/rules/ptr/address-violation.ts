import { formatRef, refOf } from '../../meta/object.js';
import type { AddressSource } from '../../model/addresses/holders.js';
import { type AddressChange, identityOf } from '../../model/addresses/published.js';
import type { Context } from '../../model/context.js';
import { namespacesOpenTo } from '../../policy/grants.js';
import { endpoints } from '../../resources/core/endpoints.js';
import { pods } from '../../resources/core/pod.js';
import { type EndpointAddress, fieldOf } from '../../resources/endpoint-address.js';
import type { Selection } from '../../resources/resource.js';
import type { Violation } from '../rule.js';

/** Ties a violation to the entry that causes it. */
export function onEntry(
  entry: EndpointAddress,
  source: AddressSource,
  violation: Omit<Violation, 'key' | 'degree' | 'field' | 'address'>,
): Violation {
  const { ready } = entry.at;
  const { key, degree } = identityOf(entry, source);
  const message = ready ? violation.message : `${violation.message} It is not ready, so nothing is published yet.`;
  const severity = ready ? violation.severity : 'latent';
  const other = violation.other && refOf(violation.other);
  // V8 is slow at adding keys after a spread, and one write can have thousands of these.
  return { key, degree, field: fieldOf(entry), address: entry.address, ...violation, severity, message, other };
}

/** Moves a violation from stored Endpoints to the Service that would publish them. */
export function onSelector(violation: Violation, source: AddressSource): Violation {
  const { namespace, name } = source;
  return {
    ...violation,
    conflictsWith: undefined,
    key: `mirrors ${violation.key}`,
    field: ['spec', 'selector'],
    message: `Without a selector this Service publishes ${formatRef(source)}, where ${violation.message}`,
    fix: `First remove the address from ${formatRef(source)}.`,
    // The writer may have just done so.
    restsOn: [{ resource: endpoints, namespace, name }, ...(violation.restsOn ?? [])],
  };
}

/** The pods that could make an address the writer's to list, if the watch has yet to deliver one. */
export function podsOpenTo({ record, user }: AddressChange, { policy, now }: Context<never>): Selection[] {
  return namespacesOpenTo(policy, { namespace: record.namespace, user, now }).map((namespace) => ({
    resource: pods,
    namespace,
  }));
}
