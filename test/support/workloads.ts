// Builders for workloads. `path` is `namespace/name`, and the pods are labelled `app: NAME`.
import { metadata, service } from './objects.js';

/** `pod` is laid over the pod's spec, and any other option over the workload's. */
export function workload(kind, path, { env = {}, args = undefined, probe = false, pod = {}, ...spec } = {}) {
  const labels = { app: path.split('/')[1] };
  const container = {
    name: 'main',
    image: 'example.invalid/app',
    env: Object.entries(env).map(([name, value]) => ({ name, value })),
    args,
    ...(probe && { readinessProbe: { tcpSocket: { port: 80 } } }),
  };
  const template = { metadata: { labels }, spec: { containers: [container], ...pod } };
  if (kind === 'Pod') return { apiVersion: 'v1', kind, metadata: metadata(path, { labels }), spec: template.spec };
  const common = { kind, metadata: metadata(path) };
  if (kind === 'Job') return { apiVersion: 'batch/v1', ...common, spec: { template, ...spec } };
  if (kind === 'CronJob')
    return {
      apiVersion: 'batch/v1',
      ...common,
      spec: { schedule: '@daily', jobTemplate: { spec: { template, ...spec } } },
    };
  return { apiVersion: 'apps/v1', ...common, spec: { selector: { matchLabels: labels }, template, ...spec } };
}

export const deployment = (path, options = {}) => workload('Deployment', path, options);

export const statefulSet = (path, options = {}) =>
  workload('StatefulSet', path, { serviceName: path.split('/')[1], replicas: 3, ...options });

export const headless = (path, spec = {}) =>
  service(path, { clusterIP: 'None', selector: { app: path.split('/')[1] }, ...spec });

export const externalName = (path, target) => service(path, { type: 'ExternalName', externalName: target });

export const configMap = (path, data) => ({ apiVersion: 'v1', kind: 'ConfigMap', metadata: metadata(path), data });

/** Cluster DNS's Deployment and ConfigMap. */
export function coreDns(corefile, version = '1.11.3') {
  const object = deployment('kube-system/coredns', {
    args: ['-conf', '/etc/coredns/Corefile'],
    pod: { dnsPolicy: 'Default', volumes: [{ name: 'config', configMap: { name: 'coredns' } }] },
  });
  object.spec.template.metadata.labels['k8s-app'] = 'kube-dns';
  Object.assign(object.spec.template.spec.containers[0], {
    image: `registry.k8s.io/coredns/coredns:v${version}`,
    volumeMounts: [{ name: 'config', mountPath: '/etc/coredns' }],
  });
  return [object, configMap('kube-system/coredns', { Corefile: corefile })];
}

/** The usual Corefile, with `plugins` added to its block, `options` to its kubernetes plugin, and `blocks` after it. */
export const corefile = ({ plugins = '', options = '', blocks = '' } = {}) =>
  `.:53 {\n${plugins}\nkubernetes cluster.local in-addr.arpa ip6.arpa {\n${options}\n}\nforward . /etc/resolv.conf\n}\n${blocks}\n`;
