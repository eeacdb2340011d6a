import type { Finding } from '../engine/finding.js';
import { type ApiClient, hasStatus } from '../kube/index.js';
import { keyOf, type ObjectRecord } from '../meta/object.js';
import { apiVersionOf, type Resource } from '../resources/resource.js';
import { digestOf } from '../text/digest.js';
import { escapeText } from '../text/escape.js';

const MAX_MESSAGE = 1024;

/** What makes two findings on an object the same one, on any replica and wherever the address stands in its list. */
export function identityOf({ rule, address, key, other }: Finding): string {
  return `${rule} ${address ?? key} ${other ? keyOf(other) : ''}`;
}

/** The Event's name comes from its content, so of all the replicas that post it, one succeeds. */
export async function postEvent(
  api: ApiClient,
  resource: Resource,
  record: ObjectRecord,
  reason: string,
  identity: string,
  message: string,
): Promise<void> {
  const { namespace, name, uid } = record;
  const digest = digestOf([uid, reason, identity]);
  const time = new Date(api.now()).toISOString();
  try {
    await api.create(`/api/v1/namespaces/${namespace || 'default'}/events`, {
      metadata: { name: `dnsguard.${digest}` },
      involvedObject: { apiVersion: apiVersionOf(resource), kind: resource.kind, namespace, name, uid },
      type: 'Warning',
      reason,
      message: escapeText(message).slice(0, MAX_MESSAGE),
      source: { component: 'dnsguard' },
      firstTimestamp: time,
      lastTimestamp: time,
      count: 1,
    });
  } catch (error) {
    const isGoing = hasStatus(error, 404) || (hasStatus(error, 403) && error.detail.includes('being terminated'));
    if (!hasStatus(error, 409) && !isGoing) throw error;
  }
}

/** `ptr-takeover` becomes `PtrTakeover`. */
export function reasonFor(rule: string): string {
  return rule.replace(/(?:^|-)(\w)/g, (_, letter: string) => letter.toUpperCase());
}

/** Errors, and the one warning that two writes at the same instant can cause with neither writer being told. */
export function deservesEvent({ rule, severity }: Finding): boolean {
  return severity === 'error' || rule === 'record-takeover';
}
