import { annotationsOf } from '../meta/object.js';
import { CLIENT_PORT, PEER_PORT } from '../model/etcd/sans.js';
import { podsOf, targetPortOn } from '../model/pods.js';
import { pods } from '../resources/core/pod.js';
import { type ServicePort, services } from '../resources/core/service.js';
import { defaultAnnotation, defineMutation } from './mutation.js';

export const etcdMetrics = defineMutation({
  id: 'etcd-metrics',
  docs: {
    summary: "Points `prometheus.io/*` annotations at a Service's plain etcd metrics port.",
    why:
      "The port is one of the policy's `etcd.metricsPorts`, or else one named `metrics` or `http-metrics`. Such " +
      "annotations can't supply a client certificate, so they are never pointed at the client or the peer port.",
  },
  subjects: [services],
  operations: ['CREATE', 'UPDATE'],
  optIn: { label: 'dnsguard.io/etcd-metrics', value: 'true' },
  inputs: { required: [], optional: [pods] },
  edits({ record, object }, { cache, policy }) {
    if (annotationsOf(object)['prometheus.io/scrape'] === 'false') return [];
    // Prometheus calls the pods, so it needs their port and not the Service's.
    const [pod = { namedPorts: [] }] = podsOf(record, cache);
    const targetOf = (port: ServicePort): number => targetPortOn(pod, port) ?? port.port;
    const plain = record.ports.filter(
      (port) => port.protocol === 'TCP' && ![CLIENT_PORT, PEER_PORT].includes(targetOf(port)),
    );
    const port =
      plain.find((one) => policy.etcd.metricsPorts.includes(targetOf(one))) ??
      plain.find(({ name }) => name === 'metrics' || name === 'http-metrics');
    if (!port)
      return [
        {
          warn: 'No annotations were added: the Service has no plain metrics port. See --listen-metrics-urls of etcd.',
        },
      ];
    const values = { scrape: 'true', port: String(targetOf(port)), scheme: 'http', path: '/metrics' };
    return Object.entries(values).map(([key, value]) => defaultAnnotation(`prometheus.io/${key}`, value));
  },
});
