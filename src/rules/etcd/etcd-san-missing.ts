import type { Change, Context } from '../../model/context.js';
import { type Member, membersOf } from '../../model/etcd/members.js';
import { judgeMember, sanMatches, wideWildcards } from '../../model/etcd/peer-check.js';
import type { PeerService } from '../../model/etcd/sans.js';
import type { CertificateRecord } from '../../resources/cert-manager/certificate.js';
import type { EtcdClusterRecord } from '../../resources/etcd-operator/etcd-cluster.js';
import { formatRef, refOf } from '../../meta/object.js';
import type { SecretRecord } from '../../resources/core/secret.js';
import { withRecord } from '../../cache/overlay.js';
import type { CertificateNames } from '../../dns/certificate.js';
import { listed } from '../../text/phrases.js';
import { excusingInherited } from '../inherited.js';
import { type Problem, type Rule, WRITES_AND_AUDIT } from '../rule.js';

const WRITES = ['CREATE', 'UPDATE'] as const;
const ETCD_ERROR = '"does not match any of DNSNames"';

export const etcdSanMissing: Rule<'Certificate' | 'Service' | 'EtcdCluster' | 'Secret'> = {
  id: 'etcd-san-missing',
  summary: "An etcd peer certificate does not cover the names that its members' addresses resolve back to.",
  why:
    "A member accepts a peer only if the peer's address leads to a SAN of its certificate, and every Service on the " +
    'pods adds a reverse name. It is an error if no name matches, or if the certificate lacks client auth. It is a ' +
    'warning if the outcome depends on which name a resolver returns, if a wildcard admits the whole namespace, or ' +
    'if a new Service adds a name that the certificate lacks. It covers Certificates labelled ' +
    '`dnsguard.io/etcd-service` and, in `check` only, the Secrets that a CoreOS EtcdCluster names.',
  fix: 'Add the SANs that the message gives. `dnsguard etcd sans` prints the whole list.',
  matches: { Certificate: WRITES_AND_AUDIT, Service: WRITES, EtcdCluster: WRITES, Secret: WRITES },
  needs(change, { view }) {
    const { namespace } = change.record;
    if (change.kind === 'Certificate') return change.record.etcd ? ['Service', 'Pod'] : [];
    if (change.kind === 'Service') return view.find('Certificate', namespace).length > 0 ? ['Service', 'Pod'] : [];
    const isUnseen =
      change.kind === 'EtcdCluster' && change.record.secrets.some(({ name }) => !view.get('Secret', namespace, name));
    return isUnseen ? ['Secret'] : [];
  },
  check(change, context) {
    const { view } = context;
    switch (change.kind) {
      case 'Certificate':
        return excusingInherited(change, (certificate) => ofCertificate(certificate, context));
      case 'Service':
        return ofService(change, context);
      case 'EtcdCluster':
        return change.record.secrets.flatMap(({ role, name }) =>
          ofSecret(view.get('Secret', change.record.namespace, name), role, change.record, context).map((problem) => ({
            ...problem,
            field: `spec.TLS.static.member.${role}Secret`,
          })),
        );
      case 'Secret': {
        const { namespace, name } = change.record;
        return view
          .find('EtcdCluster', `${namespace}/${name}`)
          .flatMap((cluster) =>
            cluster.secrets.flatMap((one) =>
              one.name === name ? ofSecret(change.record, one.role, cluster, context) : [],
            ),
          );
      }
    }
  },
};

function ofCertificate({ etcd, namespace }: CertificateRecord, context: Context): Problem[] {
  if (!etcd || etcd.role === 'server') return [];
  const peer = context.view.get('Service', namespace, etcd.service) ?? {
    namespace,
    name: etcd.service,
    selector: undefined,
  };
  return peerProblems(etcd, peer, membersOf(peer, context), context).map((problem) =>
    // Without a role it may be meant for the client port alone.
    etcd.role === 'peer' ? problem : { ...problem, severity: 'warning' },
  );
}

function ofService({ record, previous }: Change<'Service'>, context: Context): Problem[] {
  const { view } = context;
  const certificates = record.selector ? view.find('Certificate', record.namespace) : [];
  return certificates.flatMap((certificate): Problem | [] => {
    const { etcd } = certificate;
    if (!etcd || etcd.role === 'server') return [];
    const missingWith = (service: typeof record): string | undefined => {
      const after = { ...context, view: withRecord(view, service) };
      const peer = after.view.get('Service', record.namespace, etcd.service);
      return (peer ? membersOf(peer, after) : [])
        .flatMap((member) => judgeMember(etcd, member, record.namespace, context.policy.clusterDomain))
        .find((verdict) => verdict.service === record.name && verdict.missing)?.missing;
    };
    const missing = missingWith(record);
    if (missing === undefined || (previous && missingWith(previous))) return [];
    return {
      severity: 'warning',
      field: 'spec.selector',
      harm: `This Service gives etcd's members a reverse name that ${formatRef(certificate)} lacks; peers that get only that name fail with ${ETCD_ERROR}.`,
      fix: `Add ${missing} to the Certificate first, or list this Service in its dnsguard.io/etcd-services annotation.`,
      other: refOf(certificate),
    };
  });
}

function ofSecret(
  secret: SecretRecord | undefined,
  role: 'peer' | 'server',
  cluster: EtcdClusterRecord,
  context: Context,
): Problem[] {
  if (!secret) return [];
  const { namespace, name } = cluster;
  const inSecret = (problem: Omit<Problem, 'field'>): Problem => ({
    ...problem,
    field: `data[${role}.crt]`,
    harm: `${role}.crt of ${formatRef(secret)}: ${problem.harm}`,
  });
  const certificate = secret[role];
  if (!certificate) {
    return [
      inSecret({
        severity: 'warning',
        harm: 'It is missing, or is no PEM certificate.',
        fix: 'Put the certificate under that key.',
      }),
    ];
  }
  if (role === 'server') {
    const wanted = `*.${name}.${namespace}.svc`;
    if (certificate.dnsNames.some((san) => sanMatches(san, `MEMBER${wanted.slice(1)}`))) return [];
    return [
      inSecret({
        severity: 'warning',
        harm: 'It does not cover the names by which the operator calls the members.',
        fix: `Add ${wanted}.`,
      }),
    ];
  }
  // The operator makes these two Services itself.
  const peer = { namespace, name, selector: { app: 'etcd', etcd_cluster: name } };
  return peerProblems(certificate, peer, membersOf(peer, context, [`${name}-client`]), context).map(inSecret);
}

function peerProblems(
  certificate: CertificateNames,
  { namespace }: PeerService,
  members: readonly Member[],
  { policy }: Context,
): Problem[] {
  const problems: Problem[] = [];
  const field = 'spec.dnsNames';
  const judged = members.map((member) =>
    // Another namespace's name for a member is a ptr-takeover, and no SAN should make room for it.
    judgeMember(certificate, member, namespace, policy.clusterDomain).filter((ptr) => ptr.namespace === namespace),
  );
  const missing = [...new Set(judged.flat().flatMap((verdict) => verdict.missing ?? []))];
  if (missing.length > 0) {
    const hopeless = judged.some((verdicts) => verdicts.length > 0 && verdicts.every(({ acceptedBy }) => !acceptedBy));
    const names = listed(missing.map((san) => san.slice(2)));
    problems.push({
      severity: hopeless ? 'error' : 'warning',
      field,
      harm: hopeless
        ? `Members resolve back to names under ${names}, and no SAN matches; their peers reject them with ${ETCD_ERROR}.`
        : `Members also resolve back to names under ${names}; where a resolver returns only that name, their peers reject them with ${ETCD_ERROR}.`,
      fix: `Add ${missing.join(', ')}.`,
    });
  }
  if (!certificate.clientAuth) {
    const harm = 'A member calls its peers with this certificate, which is not valid for client auth.';
    problems.push({ severity: 'error', field: 'spec.usages', harm, fix: 'Add the usage "client auth".' });
  }
  for (const san of wideWildcards(certificate, namespace, policy.clusterDomain)) {
    const harm = `To etcd, ${san} matches names of any depth, so any pod behind a Service in ${namespace} passes the check of a peer's address.`;
    problems.push({ severity: 'warning', field, harm, fix: 'Use one wildcard for each Service on the members.' });
  }
  return problems;
}
