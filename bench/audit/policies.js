// Clusters with many small network policies, for the continuous audit. The larger size is near a namespace's limit.
import { cilium, calico, cluster, core, object, tenant, times } from '../worst/network-policies.js';

const app = (index) => ({ matchLabels: { app: `app-${index}` } });
const ALL = { namespaces: {} };
const own = (index) => ({ pods: { namespaceSelector: {}, podSelector: app(index) } });
const admin = (kind, version, spec) => (path, index) =>
  object(`policy.networking.k8s.io/${version}`, kind, path, { priority: 1, ...spec(index) });
const denyAll = (direction, side) => ({ [direction]: [{ action: 'Deny', [side]: [ALL] }] });

/** The larger size, and the policy. One that cuts off a pod of its own has a finding of its own. */
const NAMESPACED = {
  core: [10_000, (path, index) => core(path, { podSelector: app(index), policyTypes: ['Egress'] })],
  Cilium: [10_000, (path, index) => cilium(path, { endpointSelector: app(index), egress: [{}] })],
  Calico: [8000, (path, index) => calico(path, { selector: `app == 'app-${index}'`, types: ['Egress'] })],
  "core beside Antrea's": [
    10_000,
    (path, index) =>
      index % 3
        ? object('crd.antrea.io/v1beta1', 'NetworkPolicy', path, {
            appliedTo: [{ podSelector: app(index) }],
            egress: [{ action: 'Allow' }],
          })
        : core(path, { policyTypes: ['Egress'] }),
  ],
  'core, on every pod': [14_000, (path) => core(path, { policyTypes: ['Egress'] })],
};

const CLUSTER_WIDE = {
  AdminNetworkPolicy: [
    7000,
    admin('AdminNetworkPolicy', 'v1alpha1', (index) => ({ subject: own(index), ...denyAll('egress', 'to') })),
  ],
  'ClusterNetworkPolicy, on the DNS pods': [
    8000,
    admin('ClusterNetworkPolicy', 'v1alpha2', () => ({ tier: 'Admin', subject: ALL, ...denyAll('ingress', 'from') })),
  ],
  CiliumClusterwideNetworkPolicy: [
    10_000,
    (path, index) => ({ ...NAMESPACED.Cilium[1](path, index), kind: 'CiliumClusterwideNetworkPolicy' }),
  ],
  GlobalNetworkPolicy: [8000, (path, index) => ({ ...NAMESPACED.Calico[1](path, index), kind: 'GlobalNetworkPolicy' })],
};

/** A pod for each policy, and ten of them in a namespace unless all are in one. */
function withPolicies(name, [most, make], pathOf, isSpread) {
  return {
    name,
    sizes: [most / 10, most],
    objects(count) {
      const namespaces = isSpread ? count / 10 : 1;
      const policies = times(count, (index) => make(pathOf(tenant(index % namespaces), `policy-${index}`), index));
      return [...cluster(count, { namespaces }), ...policies];
    },
  };
}

export default [
  ...Object.entries(NAMESPACED).flatMap(([kind, policies]) =>
    [false, true].map((isSpread) =>
      withPolicies(
        `${kind}, in ${isSpread ? 'many namespaces' : 'one namespace'}`,
        policies,
        (namespace, name) => `${namespace}/${name}`,
        isSpread,
      ),
    ),
  ),
  withPolicies('core, on the DNS pods', NAMESPACED['core, on every pod'], (_, name) => `kube-system/${name}`, false),
  ...Object.entries(CLUSTER_WIDE).map(([kind, policies]) => withPolicies(kind, policies, (_, name) => name, true)),
];
