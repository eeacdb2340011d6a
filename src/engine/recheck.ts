import type { Context } from '../model/context.js';
import type { Collection } from '../kube/api-reader.js';
import { namespacesVouchingFor } from '../policy/grants.js';
import type { User } from '../policy/matching.js';
import type { Finding } from './finding.js';

/** What to read again before acting on these findings, in case the view lags. */
export function collectionsBehind(
  findings: readonly Finding[],
  user: User | undefined,
  context: Context,
): Collection[] {
  const { policy, now } = context;
  return findings.flatMap(({ restsOn: kind, namespace }) => {
    if (kind === undefined) return [];
    const namespaces = kind === 'Pod' ? namespacesVouchingFor(policy, { namespace, user, now }) : [namespace];
    return namespaces.map((one) => ({ kind, namespace: one }));
  });
}
