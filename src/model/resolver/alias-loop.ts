import { isSameObject } from '../../meta/object.js';
import { type ServiceRecord, services } from '../../resources/core/service.js';
import type { Context } from '../context.js';
import { parseFullServiceName } from './service-name.js';

/** Far more than CoreDNS follows. The bound keeps the audit of a long chain linear. */
const MAX_LOOP = 100;

/**
 * The other ExternalNames on the way back to this one, or undefined if the way ends elsewhere. It reads nothing but
 * Services, since a loop fails under any Corefile.
 */
export function aliasLoop(
  start: ServiceRecord,
  { cache, policy }: Context<typeof services>,
): ServiceRecord[] | undefined {
  const passed: ServiceRecord[] = [];
  for (let alias: ServiceRecord | undefined = start; alias && passed.length <= MAX_LOOP;) {
    const target = parseFullServiceName(alias.externalName ?? '', policy.clusterDomain);
    if (!target || target.prefix.length > 0) return undefined;
    if (isSameObject({ kind: 'Service', namespace: target.namespace, name: target.service }, start)) return passed;
    alias = cache.get(services, target.namespace, target.service);
    if (alias) passed.push(alias);
  }
  return undefined;
}
