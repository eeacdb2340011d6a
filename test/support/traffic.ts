// Builders for each kind of network policy, and a way to ask the model about any one connection.
import { parse } from 'yaml';
import { addressNumbers, familyOf } from '../../src/model/traffic/peer.js';
import { Network } from '../../src/model/traffic/network.js';
import { world } from './engine.js';

/** `path` is `namespace/name`, or a bare name for the cluster-wide kind. */
const builder = (apiVersion, namespacedKind, clusterKind) => (path, spec) => {
  const [name, namespace] = path.split('/').reverse();
  return { apiVersion, kind: namespace ? namespacedKind : clusterKind, metadata: { name, namespace }, spec };
};

export const core = builder('networking.k8s.io/v1', 'NetworkPolicy');
export const cilium = builder('cilium.io/v2', 'CiliumNetworkPolicy', 'CiliumClusterwideNetworkPolicy');
export const calico = builder('projectcalico.org/v3', 'NetworkPolicy', 'GlobalNetworkPolicy');
export const storedCalico = builder('crd.projectcalico.org/v1', 'NetworkPolicy', 'GlobalNetworkPolicy');
export const tier = builder('projectcalico.org/v3', undefined, 'Tier');
export const storedTier = builder('crd.projectcalico.org/v1', undefined, 'Tier');
export const admin = builder('policy.networking.k8s.io/v1alpha1', undefined, 'AdminNetworkPolicy');
export const baseline = builder('policy.networking.k8s.io/v1alpha1', undefined, 'BaselineAdminNetworkPolicy');
export const cluster = builder('policy.networking.k8s.io/v1alpha2', undefined, 'ClusterNetworkPolicy');
export const antrea = builder('crd.antrea.io/v1beta1', 'NetworkPolicy', 'ClusterNetworkPolicy');
export const eks = builder('networking.k8s.aws/v1alpha1', 'ApplicationNetworkPolicy', 'ClusterNetworkPolicy');
export const gke = builder('networking.gke.io/v1alpha1', 'FQDNNetworkPolicy');
export const kubeOvn = builder('kubeovn.io/v1', undefined, 'SecurityGroup');

export const named = (name) => ({ matchLabels: { 'kubernetes.io/metadata.name': name } });

/** An endpoint of which everything is known. */
export function podIn(namespace, labels = {}, { address = '10.0.0.1', namespaceLabels = {}, ...more } = {}) {
  return {
    ...at(address, 'pod'),
    namespace,
    labels,
    namespaceLabels: { ...namespaceLabels, 'kubernetes.io/metadata.name': namespace },
    serviceAccount: 'default',
    ...more,
  };
}

export function at(address, role = 'outside') {
  const family = familyOf(address);
  return { role, family, addresses: addressNumbers([address], family), services: [] };
}

/** Tells what the policies of both ends make of a connection: `allowed`, `dropped` or `unknown`. */
export function connections(...objects) {
  const network = new Network(world(objects).context);
  return (from, to, target = 'TCP/80', { names = [], queryName = undefined } = {}) => {
    const [protocol, number] = target.split('/');
    const port = { protocol, port: Number(number), names };
    const outcomes = [
      network.policiesOn(from, 'egress').verdict({ direction: 'egress', peer: to, port, queryName }),
      network.policiesOn(to, 'ingress').verdict({ direction: 'ingress', peer: from, port }),
    ].map(({ outcome }) => outcome);
    return ['dropped', 'unknown', 'allowed'].find((outcome) => outcomes.includes(outcome));
  };
}

const ADDITION = /[Aa]dd (to|at the top of) (\S+) of (this policy|\S+ \S+): (\[.*\])$/;
const REMOVAL = /[Rr]emove or narrow (\S+)\[(\d+)\],/;

/** Does what a finding's fix says, from its text alone. Returns a changed copy of the policy that it names. */
export function followFix(finding, policies) {
  const [, place, field, target, rules] = ADDITION.exec(finding.fix);
  const [kind, path] =
    target === 'this policy' ? [finding.kind, `${finding.namespace}/${finding.name}`] : target.split(' ');
  const isNamed = (policy) =>
    [policy.kind, `${policy.kind}.${policy.apiVersion.split('/')[0]}`].includes(kind) &&
    `${policy.metadata.namespace ?? ''}/${policy.metadata.name}` === (path.includes('/') ? path : `/${path}`);
  const policy = structuredClone(policies.find(isNamed));
  const listAt = (fieldPath) =>
    fieldPath
      .match(/\w+/g)
      .reduce((parent, key, index, keys) => (parent[key] ??= index < keys.length - 1 ? {} : []), policy);
  const [, denyRules, index] = REMOVAL.exec(finding.fix) ?? [];
  if (denyRules) listAt(denyRules).splice(Number(index), 1);
  listAt(field)[place === 'to' ? 'push' : 'unshift'](...parse(rules, { version: '1.1' }));
  return policy;
}
