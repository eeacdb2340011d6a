import type { Context } from '../../model/context.js';
import { CLIENT_PORT, hasPort, PEER_PORT, wildcardFor } from '../../model/etcd/sans.js';
import { meaningOf } from '../../model/resolver/meaning.js';
import { statefulSetOf } from '../../model/resolver/members.js';
import { statefulSets } from '../../resources/apps/stateful-set.js';
import { certificates, ETCD_SERVICE_LABEL } from '../../resources/cert-manager/certificate.js';
import { namespaces } from '../../resources/core/namespace.js';
import { type ServiceRecord, services } from '../../resources/core/service.js';
import { listed } from '../../text/phrases.js';
import { defineRule, WRITES_AND_AUDIT } from '../rule.js';

type Inputs = typeof services | typeof namespaces | typeof statefulSets;

export const etcdSanShort = defineRule({
  id: 'etcd-san-short',
  ruleset: 2,
  docs: {
    summary: "A Certificate for etcd's peer port has no SAN that leads to a member's address.",
    why:
      "A member holds a caller's address against the caller's certificate. The name of a Service with a cluster IP " +
      "resolves to that address and not the pod's, and a bare pod name doesn't resolve at all. With only such names, " +
      `members reject each other. This rule is for Certificates without the \`${ETCD_SERVICE_LABEL}\` label, and knows ` +
      `them by a Service with port ${PEER_PORT}. That is a guess, so it is a warning.`,
    fix: 'Add the wildcards that the message gives, or [label the Certificate](etcd.md#with-cert-manager).',
  },
  subjects: [certificates],
  operations: WRITES_AND_AUDIT,
  inputs: { required: [], optional: [services, namespaces, statefulSets] },
  check({ record: { name, namespace, plainNames } }, context) {
    const targets = plainNames.flatMap((san) => targetOf(san, namespace, context) ?? []);
    if (targets.some(({ reachesMembers }) => reachesMembers)) return [];
    // Where one Service has both ports, only its name tells a peer certificate from a server's.
    const isForPeers = (service: ServiceRecord): boolean =>
      hasPort(service, PEER_PORT) && (!hasPort(service, CLIENT_PORT) || name.includes('peer'));
    const peers = [...new Set(targets.map(({ service }) => service))].filter(isForPeers);
    if (peers.length === 0) return [];
    const wildcards = peers.map((peer) => wildcardFor(peer.name, peer.namespace, context.policy.clusterDomain));
    return [
      {
        key: 'dnsNames',
        severity: 'warning',
        field: ['spec', 'dnsNames'],
        message: `None of these names resolves to an etcd member's own address, or matches its reverse name, so its peers reject it with "does not match any of DNSNames".`,
        fix: `Add ${listed(wildcards, 7)}.`,
      },
    ];
  },
});

/** The Service that a SAN is about, and whether looking the SAN up gives the addresses of pods. */
function targetOf(
  san: string,
  from: string,
  context: Context<Inputs>,
): { service: ServiceRecord; reachesMembers: boolean } | undefined {
  const meaning = meaningOf(san, from, context);
  if (!meaning) return undefined;
  const { namespace, prefix } = meaning;
  const named = context.cache.get(services, namespace, meaning.service);
  if (named) return { service: named, reachesMembers: named.headless || prefix.length > 0 };
  const subdomain = statefulSetOf(meaning.service, namespace, context)?.template.subdomain;
  const service = subdomain === undefined ? undefined : context.cache.get(services, namespace, subdomain);
  return service && { service, reachesMembers: false };
}
