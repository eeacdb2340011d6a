// Plays the kubelet, and tells when the controllers have nothing left to do.
import { isDeepStrictEqual } from 'node:util';
import { waitFor } from './wait.js';

const COLLECTIONS = [
  '/api/v1/pods',
  '/api/v1/services',
  '/apis/discovery.k8s.io/v1/endpointslices',
  '/apis/apps/v1/deployments',
  '/apis/apps/v1/statefulsets',
];

let addresses = 0;

const isSelected = ({ metadata }, namespace, labels) =>
  metadata.namespace === namespace && Object.entries(labels).every(([key, value]) => metadata.labels?.[key] === value);
const isSameSet = (a, b) => isDeepStrictEqual(new Set(a), new Set(b));
const pathOf = ({ metadata }) => `${metadata.namespace}/${metadata.name}`;

/** Waits until each workload has just its pods, all ready, each Service's slices list them, and `emptied` have no Services. */
export function settle(api, emptied = []) {
  const hasSettled = async () => {
    const lists = await Promise.all(COLLECTIONS.map(async (path) => (await api.get(path)).items));
    const [pods, services, slices, deployments, statefulSets] = lists;
    const pending = pods.filter(({ status }) => !status.podIP);
    await Promise.all(pending.map((pod) => start(api, pod)));

    const owned = pods.filter(({ metadata }) => metadata.ownerReferences);
    const workloads = [...deployments, ...statefulSets];
    const [behind] = [
      ...pending,
      ...owned.filter((pod) => !workloads.some((workload) => isPodOf(pod, workload))),
      ...workloads.filter((workload) => !hasItsPods(workload, owned)),
      ...services.filter((one) => emptied.includes(one.metadata.namespace) || !hasItsSlices(one, pods, slices)),
    ];
    if (behind) throw new Error(`${pathOf(behind)} is behind`);
    return true;
  };
  return waitFor('the controllers to catch up', hasSettled, { interval: 200 });
}

function start(api, pod) {
  const ip = `10.244.${++addresses >> 7}.${(addresses & 127) + 1}`;
  const status = { phase: 'Running', podIP: ip, podIPs: [{ ip }], conditions: [{ type: 'Ready', status: 'True' }] };
  return api.patchStatus({ apiVersion: 'v1', kind: 'Pod', ...pod }, status);
}

function isPodOf(pod, { metadata, spec }) {
  if (pod.metadata.deletionTimestamp || !isSelected(pod, metadata.namespace, spec.template.metadata.labels))
    return false;
  if (!spec.serviceName) return true;
  const index = Number(pod.metadata.name.split('-').at(-1)) - (spec.ordinals?.start ?? 0);
  return index >= 0 && index < spec.replicas;
}

function hasItsPods(workload, pods) {
  return pods.filter((pod) => isPodOf(pod, workload)).length === workload.spec.replicas;
}

function hasItsSlices({ metadata: { namespace, name }, spec }, pods, slices) {
  if (!spec.selector) return true;
  const own = slices.filter(
    (slice) => isSelected(slice, namespace, { 'kubernetes.io/service-name': name }) && slice.endpoints?.length,
  );
  const listed = own.flatMap(({ endpoints }) => endpoints.map((one) => one.conditions.ready && one.addresses[0]));
  const selected = pods.filter((pod) => isSelected(pod, namespace, spec.selector)).map(({ status }) => status.podIP);
  const portsOf = ({ ports }) => ports.map((port) => `${port.name ?? ''} ${port.protocol}`);
  return isSameSet(listed, selected) && own.every((slice) => isSameSet(portsOf(slice), portsOf(spec)));
}
