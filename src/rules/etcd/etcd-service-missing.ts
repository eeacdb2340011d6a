import { peerServicesIn } from '../../model/etcd/sans.js';
import { certificates, ETCD_SERVICE_LABEL } from '../../resources/cert-manager/certificate.js';
import { services } from '../../resources/core/service.js';
import { defineRule, WRITES_AND_AUDIT } from '../rule.js';

export const etcdServiceMissing = defineRule({
  id: 'etcd-service-missing',
  ruleset: 2,
  docs: {
    summary: `A Certificate's \`${ETCD_SERVICE_LABEL}\` label names no Service.`,
    why:
      'dnsguard makes the SANs from that name. With a wrong one the certificate is issued for members that will never ' +
      'exist, and the real ones reject each other. It is a warning, since the Service may come later.',
    fix: "Set the label to the name of etcd's headless peer Service.",
  },
  subjects: [certificates],
  operations: WRITES_AND_AUDIT,
  inputs: { required: [services] },
  check({ record: { etcd, namespace } }, { cache }) {
    if (!etcd || cache.get(services, namespace, etcd.service)) return [];
    const peers = peerServicesIn(namespace, cache)
      .slice(0, 3)
      .map(({ name }) => name);
    if (peers.length === 0 && !cache.knows(services)) return [];
    return [
      {
        key: etcd.service,
        severity: 'warning',
        field: ['metadata', 'labels', { key: ETCD_SERVICE_LABEL }],
        message: `There is no Service ${etcd.service} in ${namespace}, so the SANs that are made from this label match no member.`,
        fix:
          peers.length > 0 ? `Did you mean ${peers.join(' or ')}?` : "Name etcd's headless peer Service, or create it.",
      },
    ];
  },
});
