import { isDnsLabel } from '../dns/names.js';
import type { Metadata } from '../meta/object.js';

export const ETCD_SERVICES_KEY = 'dnsguard.io/etcd-services';

/** The Services that an object says are on etcd's pods. A dotted name is invalid: it could lie in another namespace. */
export interface ListedServices {
  readonly names: readonly string[];
  readonly invalid: readonly string[];
}

export function listedServices(metadata: Metadata): ListedServices | undefined {
  const text = metadata?.annotations?.[ETCD_SERVICES_KEY] ?? metadata?.labels?.[ETCD_SERVICES_KEY];
  const entries = text?.split(/[\s,]+/).filter(Boolean);
  return entries && { names: entries.filter(isDnsLabel), invalid: entries.filter((entry) => !isDnsLabel(entry)) };
}

export function countListedServices(metadata: Metadata): number {
  const listed = listedServices(metadata);
  return listed ? listed.names.length + listed.invalid.length : 0;
}
