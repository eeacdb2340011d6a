import { Store } from '../../cache/store.js';
import type { CertificateNames } from '../../dns/certificate.js';
import { formatRef, refOf } from '../../meta/object.js';
import type { Change, Context } from '../../model/context.js';
import { type Member, membersOf } from '../../model/etcd/members.js';
import { peerCheck, sanMatches, wideWildcards } from '../../model/etcd/peer-check.js';
import type { PeerService } from '../../model/etcd/sans.js';
import { memoize } from '../../model/memoize.js';
import { onceStored } from '../../model/once-stored.js';
import { type CertificateRecord, certificates } from '../../resources/cert-manager/certificate.js';
import { endpoints } from '../../resources/core/endpoints.js';
import { pods } from '../../resources/core/pod.js';
import { type SecretRecord, secrets } from '../../resources/core/secret.js';
import { type ServiceRecord, services } from '../../resources/core/service.js';
import { endpointSlices } from '../../resources/discovery/endpoint-slice.js';
import { type EtcdClusterRecord, etcdClusters } from '../../resources/etcd-operator/etcd-cluster.js';
import { listed } from '../../text/phrases.js';
import { defineRule, type Violation, WRITES_AND_AUDIT } from '../rule.js';

type Inputs = typeof services | typeof pods | typeof endpoints | typeof endpointSlices | typeof certificates;

const ETCD_ERROR = '"does not match any of DNSNames"';
/** A Service is held against so many Certificates whose members it may select. The audit judges each of them itself. */
const MAX_CERTIFICATES = 4;

export const etcdSanMissing = defineRule({
  id: 'etcd-san-missing',
  ruleset: 1,
  docs: {
    summary: "An etcd peer certificate does not cover the names that its members' addresses resolve back to.",
    why:
      "A member accepts a peer only if the peer's address leads to a SAN of its certificate, and every Service on the " +
      'pods adds a reverse name. It is an error if no name matches, or if the certificate lacks client auth. It is a ' +
      'warning if the outcome depends on which name a resolver returns, if a wildcard admits the whole namespace, or ' +
      'if a new Service adds a name that the certificate lacks. It covers Certificates labelled ' +
      '`dnsguard.io/etcd-service` and, in `check` only, the Secrets that a CoreOS EtcdCluster names.',
    fix: 'Add the SANs that the message gives. `dnsguard etcd sans` prints the whole list.',
  },
  subjects: [certificates, services, etcdClusters, secrets],
  operations: WRITES_AND_AUDIT,
  inputs: { required: [services, pods, endpoints, endpointSlices, secrets], optional: [certificates, etcdClusters] },
  check(change, context) {
    const { cache } = context;
    switch (change.kind) {
      case 'Certificate':
        return ofCertificate(change.record, context);
      case 'Service':
        return change.operation === 'AUDIT' ? [] : ofService(change, context);
      case 'EtcdCluster':
        return change.record.secrets.flatMap(({ role, name }) =>
          ofSecret(cache.get(secrets, change.record.namespace, name), role, change.record, context).map(
            (violation) => ({
              ...violation,
              field: ['spec', 'TLS', 'static', 'member', `${role}Secret`],
            }),
          ),
        );
      case 'Secret': {
        const { namespace, name } = change.record;
        return cache
          .byIndex(etcdClusters, 'secret', `${namespace}/${name}`)
          .flatMap((cluster) =>
            cluster.secrets.flatMap((one) =>
              one.name === name ? ofSecret(change.record, one.role, cluster, context) : [],
            ),
          );
      }
    }
  },
});

/** Several Certificates may name one Service. */
const membersBehind = memoize((context: Context<Inputs>, peer: PeerService) => membersOf(peer, context));

function ofCertificate({ etcd, namespace }: CertificateRecord, context: Context<Inputs>): Violation[] {
  if (!etcd || etcd.role === 'server') return [];
  const peer = context.cache.get(services, namespace, etcd.service) ?? {
    namespace,
    name: etcd.service,
    selector: undefined,
  };
  return peerViolations(etcd, peer, membersBehind(context, peer), context).map((violation) =>
    // Without a role it may be meant for the client port alone.
    etcd.role === 'peer' ? violation : { ...violation, severity: 'warning' },
  );
}

function ofService({ record, previous }: Change<ServiceRecord>, context: Context<Inputs>): Violation[] {
  const { cache } = context;
  const { namespace, selector } = record;
  if (!selector) return [];
  const mayShareMembers = ({ etcd }: CertificateRecord): boolean => {
    if (!etcd || etcd.role === 'server') return false;
    const peer = etcd.service === record.name ? record : cache.get(services, namespace, etcd.service);
    return (
      peer !== undefined &&
      Object.entries(peer.selector ?? {}).every(([key, value]) => (selector[key] ?? value) === value)
    );
  };
  const related = cache.byIndex(certificates, 'etcdIn', namespace).filter(mayShareMembers).slice(0, MAX_CERTIFICATES);
  if (related.length === 0) return [];
  const namedBy = (service: ServiceRecord): ((peerName: string) => Member[]) => {
    const after = onceStored(context, services, service);
    return (peerName) => {
      const peer = after.cache.get(services, namespace, peerName);
      return (peer ? membersBehind(after, peer) : []).map((member) => ({
        ...member,
        ptrs: member.ptrs.filter((ptr) => ptr.service === record.name),
      }));
    };
  };
  const [membersNow, membersBefore] = [namedBy(record), previous && namedBy(previous)];
  return related.flatMap((certificate): Violation | [] => {
    const { etcd } = certificate;
    if (!etcd) return [];
    const check = peerCheck(etcd, namespace, context.policy.clusterDomain);
    const missingWith = (members: typeof membersNow): string | undefined =>
      members(etcd.service)
        .flatMap(check)
        .find((verdict) => verdict.missing)?.missing;
    const missing = missingWith(membersNow);
    if (missing === undefined || (membersBefore && missingWith(membersBefore))) return [];
    return {
      key: certificate.name,
      severity: 'warning',
      field: ['spec', 'selector'],
      message: `This Service gives etcd's members a reverse name that ${formatRef(certificate)} lacks; peers that get only that name fail with ${ETCD_ERROR}.`,
      fix: `Add ${missing} to the Certificate first, or list this Service in its dnsguard.io/etcd-services annotation.`,
      other: refOf(certificate),
    };
  });
}

function ofSecret(
  secret: SecretRecord | undefined,
  role: 'peer' | 'server',
  cluster: EtcdClusterRecord,
  context: Context<Inputs>,
): Violation[] {
  if (!secret) return [];
  const { namespace, name } = cluster;
  const inSecret = (violation: Omit<Violation, 'field'>): Violation => ({
    ...violation,
    field: ['data', { key: `${role}.crt` }],
    message: `${role}.crt of ${formatRef(secret)}: ${violation.message}`,
  });
  const certificate = secret[role];
  const warning = (message: string, fix: string): Violation[] => [
    inSecret({ key: role, severity: 'warning', message, fix }),
  ];
  if (!certificate) return warning('It is missing, or is no PEM certificate.', 'Put the certificate under that key.');
  if (role === 'server') {
    const wanted = `*.${name}.${namespace}.svc`;
    if (certificate.dnsNames.some((san) => sanMatches(san, `MEMBER${wanted.slice(1)}`))) return [];
    return warning('It does not cover the names by which the operator calls the members.', `Add ${wanted}.`);
  }
  // The operator makes these two Services itself.
  const peer = { namespace, name, selector: { app: 'etcd', etcd_cluster: name } };
  // Without a cluster to look at, its members are judged as the operator will make them.
  const cache = context.cache.knows(pods) && context.cache.knows(services) ? context.cache : new Store();
  const members = membersOf(peer, { ...context, cache }, [`${name}-client`]);
  return peerViolations(certificate, peer, members, context).map(inSecret);
}

function peerViolations(
  certificate: CertificateNames,
  { namespace }: PeerService,
  members: readonly Member[],
  { policy }: Context<never>,
): Violation[] {
  const violations: Violation[] = [];
  const field = ['spec', 'dnsNames'];
  const check = peerCheck(certificate, namespace, policy.clusterDomain);
  const judged = members.map((member) =>
    // Another namespace's name for a member is a ptr-takeover, and no SAN should make room for it.
    check(member).filter((ptr) => ptr.namespace === namespace),
  );
  const missing = [...new Set(judged.flat().flatMap((verdict) => verdict.missing ?? []))];
  if (missing.length > 0) {
    const hopeless = judged.some((verdicts) => verdicts.length > 0 && verdicts.every(({ acceptedBy }) => !acceptedBy));
    const names = listed(missing.map((san) => san.slice(2)));
    violations.push({
      key: missing.join(),
      severity: hopeless ? 'error' : 'warning',
      field,
      message: hopeless
        ? `Members resolve back to names under ${names}, and no SAN matches; their peers reject them with ${ETCD_ERROR}.`
        : `Members also resolve back to names under ${names}; where a resolver returns only that name, their peers reject them with ${ETCD_ERROR}.`,
      fix: `Add ${listed(missing, 10)}.`,
    });
  }
  if (!certificate.clientAuth) {
    const message = 'A member calls its peers with this certificate, which is not valid for client auth.';
    violations.push({
      key: 'usages',
      severity: 'error',
      field: ['spec', 'usages'],
      message,
      fix: 'Add the usage "client auth".',
    });
  }
  for (const san of wideWildcards(certificate, namespace, policy.clusterDomain)) {
    const message = `To etcd, ${san} matches names of any depth, so any pod behind a Service in ${namespace} passes the check of a peer's address.`;
    violations.push({
      key: san,
      severity: 'warning',
      field,
      message,
      fix: 'Use one wildcard for each Service on the members.',
    });
  }
  return violations;
}
