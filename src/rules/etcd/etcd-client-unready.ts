import { hasLabels } from '../../meta/selectors.js';
import { CLIENT_PORT, hasPort, PEER_PORT, peerServicesIn } from '../../model/etcd/sans.js';
import { type ServiceRecord, services } from '../../resources/core/service.js';
import { defineRule, WRITES_AND_AUDIT } from '../rule.js';

/** Of a namespace's peer Services. */
const MAX_COMPARED = 100;

export const etcdClientUnready = defineRule({
  id: 'etcd-client-unready',
  ruleset: 2,
  docs: {
    summary: "etcd's client Service sends clients to members that are not ready.",
    why:
      "`publishNotReadyAddresses` belongs on the headless peer Service. On a Service with a cluster IP and etcd's port " +
      `${CLIENT_PORT}, it sends a share of the clients to members that are starting, or have lost the quorum. A Service for ` +
      'one member, or the only one with the peer port, needs the field and passes. It is a warning.',
    fix: 'Remove `publishNotReadyAddresses` from the client Service.',
  },
  subjects: [services],
  operations: WRITES_AND_AUDIT,
  inputs: { required: [], optional: [services] },
  check({ record }, { cache }) {
    const { headless, publishesNotReady, selector, namespace } = record;
    if (headless || !publishesNotReady || !selector || !hasPort(record, CLIENT_PORT)) return [];
    if (Object.keys(selector).some((key) => /\/pod-(name|index)$/.test(key))) return [];
    const servesPeers = (other: ServiceRecord): boolean =>
      other.selector !== undefined && hasLabels(other.selector, selector);
    if (hasPort(record, PEER_PORT) && !peerServicesIn(namespace, cache).slice(0, MAX_COMPARED).some(servesPeers))
      return [];
    return [
      {
        key: 'publishNotReadyAddresses',
        severity: 'warning',
        field: ['spec', 'publishNotReadyAddresses'],
        message:
          "This Service has etcd's client port and publishes unready members, so clients are sent to members that can't serve them.",
        fix: 'Remove publishNotReadyAddresses here. Only the headless peer Service needs it.',
      },
    ];
  },
});
