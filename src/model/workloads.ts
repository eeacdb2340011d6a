// The pods that a workload will make, before any of them exists.
import { refOf } from '../meta/object.js';
import type { Labels } from '../meta/selectors.js';
import { podIPsOf, type PodRecord } from '../resources/core/pod.js';
import type { ServiceRecord } from '../resources/core/service.js';
import type { PodIdentity } from '../resources/pod-template.js';
import type { WorkloadRecord } from '../resources/workload.js';
import { workloads } from '../resources/workloads.js';
import type { Context } from './context.js';
import type { ClientPod } from './resolver/kubelet.js';

/** A Pod counts as a workload of its own only if no controller made it, so that a template is judged once. */
export function asWorkload(record: WorkloadRecord | PodRecord): WorkloadRecord | undefined {
  if (!('finished' in record)) return record.isSettled || record.deleting ? undefined : record;
  const { settings, finished, deleting } = record;
  if (!settings || finished || deleting) return undefined;
  const { uid, created, version } = record;
  const template = { ...identityOf(record), ...settings, field: ['spec'] };
  return { ...refOf(record), uid, created, deleting, version, template };
}

/** Field by field, since a pod of the server's cache has most of them on its prototype. */
function identityOf({
  labels,
  serviceAccount,
  hostNetwork,
  hostname,
  subdomain,
  namedPorts,
  dns,
}: PodRecord): PodIdentity {
  return { labels, serviceAccount, hostNetwork, hostname, subdomain, namedPorts, dns };
}

export function workloadsIn(namespace: string, { cache }: Context<(typeof workloads)[number]>): WorkloadRecord[] {
  return workloads.flatMap((resource): WorkloadRecord[] => [...cache.list(resource, namespace)]);
}

/** Controllers add these to each pod, so a template can't be expected to have them. */
const ADDED_LABEL =
  /^((statefulset|apps|batch)\.kubernetes\.io\/.*|pod-template-hash|controller-revision-hash|job-name|controller-uid)$/;

export function selectsTemplate({ namespace, selector }: ServiceRecord, workload: WorkloadRecord): boolean {
  if (selector === undefined || namespace !== workload.namespace) return false;
  const { labels } = workload.template;
  return Object.entries(selector).every(([key, value]) => labels[key] === value || ADDED_LABEL.test(key));
}

export function formatSelector(selector: Labels): string {
  const pairs = Object.entries(selector).map(([key, value]) => `${key}=${value}`);
  return pairs.length > 5 ? `${pairs.slice(0, 5).join(',')},…` : pairs.join(',');
}

export function clientOfPod(pod: PodRecord): ClientPod & PodIdentity {
  return { ...identityOf(pod), namespace: pod.namespace, hostname: pod.hostname ?? pod.name, addresses: podIPsOf(pod) };
}

/** Any one of its pods. Where they have different hostnames it has none, since no name can rely on being its own. */
export function clientOfWorkload({
  kind,
  namespace,
  name,
  template,
  ordinals,
}: WorkloadRecord): ClientPod & PodIdentity {
  const only =
    ordinals && kind === 'StatefulSet' && (ordinals.count ?? 1) <= 1 ? `${name}-${ordinals.start}` : undefined;
  const hostname = ordinals ? only : (template.hostname ?? (kind === 'Pod' ? name : undefined));
  return { ...template, namespace, hostname, addresses: [] };
}
