// Cluster DNS's own objects, for the cases' cluster.
import { ENV } from '../e2e/corefile/pod.js';
import { caseCluster, world } from './engine.js';

export const STOCK_IMAGE = 'registry.k8s.io/coredns/coredns';

/** A Corefile that works, with `lines` in its block and `blocks` after it. */
export const corefile = (lines = '', blocks = '') => `.:53 {
    kubernetes cluster.local in-addr.arpa ip6.arpa {
        fallthrough in-addr.arpa ip6.arpa
    }
    forward . /etc/resolv.conf
    ${lines}
}
${blocks}`;

export const configMap = (data, name = 'coredns', namespace = 'kube-system') => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { namespace, name },
  data: typeof data === 'string' ? { Corefile: data } : data,
});

/** `container` and `pod` are laid over its own. It mounts `coredns-custom` as AKS and k3s do. */
export const deployment = (version = '1.11.3', container = {}, pod = {}) => ({
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata: { namespace: 'kube-system', name: 'coredns' },
  spec: {
    selector: { matchLabels: { 'k8s-app': 'kube-dns' } },
    template: {
      metadata: { labels: { 'k8s-app': 'kube-dns' } },
      spec: {
        dnsPolicy: 'Default',
        volumes: [
          { name: 'config', configMap: { name: 'coredns' } },
          { name: 'custom', configMap: { name: 'coredns-custom', optional: true } },
        ],
        containers: [
          {
            name: 'coredns',
            image: `${STOCK_IMAGE}:v${version}`,
            args: ['-conf', '/etc/coredns/Corefile'],
            env: Object.entries(ENV).map(([name, value]) => ({ name, value })),
            ports: [
              { name: 'dns', containerPort: 53, protocol: 'UDP' },
              { name: 'dns-tcp', containerPort: 53, protocol: 'TCP' },
            ],
            volumeMounts: [
              { name: 'config', mountPath: '/etc/coredns' },
              { name: 'custom', mountPath: '/etc/coredns/custom' },
            ],
            ...container,
          },
        ],
        ...pod,
      },
    },
  },
});

/** The cases' cluster with a working CoreDNS, under the latest ruleset. */
export const dnsWorld = (objects = [deployment()], policy = {}) =>
  world([...caseCluster(), configMap(corefile()), ...objects], { ruleset: 'latest', ...policy });

/** The findings on an update of the working Corefile to `text`. */
export const judgeCorefile = (text, version?) => dnsWorld([deployment(version)]).apply(configMap(text));

/** What `check` makes of the findings when no other write follows. */
export function finalVerdict(findings) {
  if (findings.some(({ action, errorIfFinal }) => action === 'deny' || errorIfFinal)) return 'deny';
  return findings.length > 0 ? 'warn' : 'allow';
}
