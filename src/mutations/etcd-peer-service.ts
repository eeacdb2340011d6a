import { annotationsOf, LAST_APPLIED } from '../meta/object.js';
import { isPeerService, listingWarnings, otherServices, type Role, sansFor } from '../model/etcd/sans.js';
import { pods } from '../resources/core/pod.js';
import { services } from '../resources/core/service.js';
import { defaultAnnotation, defineMutation, type Edit } from './mutation.js';

const TOLERATE_UNREADY = 'service.alpha.kubernetes.io/tolerate-unready-endpoints';

export const etcdPeerService = defineMutation({
  id: 'etcd-peer-service',
  docs: {
    summary: 'Annotates a new headless Service on port 2380 with the SANs that its etcd members need.',
    why:
      'The annotations `dnsguard.io/etcd-peer-sans` and `dnsguard.io/etcd-server-sans` are for those who sign ' +
      'certificates themselves. If the Service carries `tolerate-unready-endpoints: "true"`, which has done nothing ' +
      'since Kubernetes 1.24, it also gets `publishNotReadyAddresses: true`: members wait for their own name before they turn ready.',
  },
  subjects: [services],
  operations: ['CREATE'],
  inputs: { required: [services], optional: [pods] },
  edits({ record, object }, { cache, policy }) {
    if (!isPeerService(record)) return [];
    const annotations = annotationsOf(object);
    // The API server drops a false, so only kubectl's record of the manifest shows that the user chose it.
    const declined = annotations[LAST_APPLIED]?.includes('"publishNotReadyAddresses":false');
    const publish: Edit[] =
      annotations[TOLERATE_UNREADY] === 'true' && !declined
        ? [{ default: ['spec', 'publishNotReadyAddresses'], value: true }]
        : [];
    if (record.name === '')
      return [...publish, { warn: "No SANs were listed: they need the Service's name, which is yet to be generated." }];

    const others = otherServices(record, cache);
    const annotate = (role: Role): Edit => {
      const { dnsNames, ipAddresses } = sansFor(role, record, others, policy.clusterDomain);
      return defaultAnnotation(`dnsguard.io/etcd-${role}-sans`, [...dnsNames, ...ipAddresses].join(','));
    };
    return [annotate('peer'), annotate('server'), ...publish, ...listingWarnings(record.etcdServices)];
  },
});
