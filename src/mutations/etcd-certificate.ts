import { isDnsLabel } from '../dns/names.js';
import { listingWarnings, otherServices, sansFor, wildcardFor } from '../model/etcd/sans.js';
import {
  type CertificateRecord,
  certificates,
  ETCD_ROLE_LABEL,
  ETCD_SERVICE_LABEL,
} from '../resources/cert-manager/certificate.js';
import { pods } from '../resources/core/pod.js';
import { services } from '../resources/core/service.js';
import { defineMutation } from './mutation.js';

export const etcdCertificate = defineMutation({
  id: 'etcd-certificate',
  docs: {
    summary: "Adds the SANs that etcd's members need to a cert-manager Certificate.",
    why:
      'The label names the peer Service. `dnsguard.io/etcd-role: peer` limits it to the peer SANs; with `server`, or ' +
      'no role, it gets the server SANs, which include them. An UPDATE keeps them, since `kubectl apply` would ' +
      'otherwise strip them and have the certificate issued again.',
  },
  subjects: [certificates],
  operations: ['CREATE', 'UPDATE'],
  optIn: { label: ETCD_SERVICE_LABEL },
  failClosed: true,
  inputs: { required: [services], optional: [pods] },
  edits({ record: { etcd, etcdServices, namespace }, previous }, { cache, policy }) {
    if (!etcd) return [];
    const { service: name, role = 'server' } = etcd;
    if (!isDnsLabel(name))
      return [{ warn: `No SANs were added: ${ETCD_SERVICE_LABEL} must be the name of a Service in this namespace.` }];
    if (role !== 'peer' && role !== 'server')
      return [{ warn: `No SANs were added: ${ETCD_ROLE_LABEL} must be peer or server.` }];

    const peer = cache.get(services, namespace, name);
    // A list of the user's own replaces what was kept, which is how a SAN is removed.
    const kept =
      !etcdServices && previous?.etcd?.service === name ? servicesCoveredBy(previous, policy.clusterDomain) : [];
    const others = [...kept, ...(peer ? otherServices(peer, cache) : []), ...(etcdServices?.names ?? [])];
    const { dnsNames, ipAddresses } = sansFor(role, { namespace, name }, others, policy.clusterDomain);
    return [
      { include: ['spec', 'dnsNames'], values: dnsNames },
      {
        include: ['spec', 'ipAddresses'],
        values: ipAddresses.filter((address) => !etcd.ipAddresses.includes(address)),
      },
      ...listingWarnings(etcdServices),
    ];
  },
});

function servicesCoveredBy({ etcd, namespace }: CertificateRecord, clusterDomain: string): string[] {
  return (etcd?.dnsNames ?? []).flatMap((san) => {
    const [, service = ''] = san.split('.');
    return isDnsLabel(service) && san === wildcardFor(service, namespace, clusterDomain) ? service : [];
  });
}
