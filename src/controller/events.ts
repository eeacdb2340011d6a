import { createHash } from 'node:crypto';
import { type ApiClient, hasStatus } from '../kube/index.js';
import { type AnyRecord, apiVersionOf, kinds } from '../resources/index.js';
import { keyOf } from '../meta/object.js';
import type { Finding } from '../engine/finding.js';
import { escapeText } from '../text/escape.js';

const MAX_MESSAGE = 1024;

/** What makes two findings on an object the same one, on any replica and wherever the address stands in its list. */
export function identityOf({ rule, address, field, other }: Finding): string {
  return `${rule} ${address ?? field} ${other ? keyOf(other) : ''}`;
}

/** The Event's name comes from its content, so of all the replicas that post it, one succeeds. */
export async function postEvent(
  api: ApiClient,
  record: AnyRecord,
  reason: string,
  identity: string,
  message: string,
): Promise<void> {
  const { kind, namespace, name, uid } = record;
  const digest = createHash('sha256').update(`${uid} ${reason} ${identity}`).digest('hex').slice(0, 24);
  const time = new Date(api.now()).toISOString();
  try {
    await api.create(`/api/v1/namespaces/${namespace || 'default'}/events`, {
      metadata: { name: `dnsguard.${digest}` },
      involvedObject: { apiVersion: apiVersionOf(kinds[kind]), kind, namespace, name, uid },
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
