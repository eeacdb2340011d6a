// `--from`: the pod from which `explain` looks a name up.
import { InvalidArgumentError } from 'commander';
import type { Cache } from '../cache/cache.js';
import { isDnsLabel } from '../dns/names.js';
import { formatRef, type ObjectRef } from '../meta/object.js';
import { clientOfPod, clientOfWorkload } from '../model/workloads.js';
import type { Origin } from '../report/origin.js';
import { pods } from '../resources/core/pod.js';
import { DEFAULT_POD_DNS } from '../resources/pod-dns.js';
import { podSources, workloads } from '../resources/workloads.js';
import { mostSimilar } from '../text/similar.js';

const SHORT_NAMES = new Map(
  Object.entries({ po: 'pods', deploy: 'deployments', sts: 'statefulsets', ds: 'daemonsets', cj: 'cronjobs' }),
);

/** Reads NAMESPACE, NAMESPACE/POD or KIND/NAMESPACE/NAME. A kind may be spelt in any way that kubectl takes. */
export function parseFrom(text: string): ObjectRef {
  const parts = text.split('/');
  const [namespace = '', name] = parts.slice(-2);
  if (parts.length > 3 || !isDnsLabel(namespace) || name === '')
    throw new InvalidArgumentError('Give NAMESPACE, NAMESPACE/POD or KIND/NAMESPACE/NAME.');
  if (name === undefined) return { kind: 'Namespace', namespace: '', name: namespace };
  const [written = ''] = (parts.length === 3 ? text.toLowerCase() : 'pod').split(/[./]/);
  const resource = podSources.find(({ plural }) => [written, `${written}s`, SHORT_NAMES.get(written)].includes(plural));
  if (!resource) throw new InvalidArgumentError(`KIND is one of ${podSources.map(({ kind }) => kind).join(', ')}.`);
  return { kind: resource.kind, namespace, name };
}

export function findOrigin(ref: ObjectRef, cache: Cache): Origin {
  const { kind, namespace, name } = ref;
  if (kind === 'Namespace') {
    const anonymous = { hostname: undefined, subdomain: undefined, addresses: [], labels: {} };
    return { ref, pod: { ...anonymous, namespace: name, hostNetwork: false, dns: DEFAULT_POD_DNS } };
  }
  const pod = kind === 'Pod' ? cache.get(pods, namespace, name) : undefined;
  if (pod) return { ref, pod: clientOfPod(pod) };
  const resource = workloads.find((one) => one.kind === kind);
  const workload = resource && cache.get(resource, namespace, name);
  if (workload) return { ref, pod: clientOfWorkload(workload) };

  if (cache.whyUnknown(resource ?? pods) === 'forbidden')
    throw new Error(`missing permission to read ${formatRef(ref)}`);
  if (cache.whyUnknown(resource ?? pods) === 'stale') throw new Error(`could not read ${formatRef(ref)}`);
  const candidates = podSources.flatMap((one): ObjectRef[] => [...cache.list(one, namespace)]);
  const names = candidates.map((one) => one.name);
  const meant = names.includes(name) ? name : mostSimilar(name, names);
  const near = candidates.find((one) => one.name === meant);
  const hint = near ? `; did you mean ${near.kind.toLowerCase()}/${namespace}/${near.name}?` : '';
  throw new Error(`there is no ${formatRef(ref)}${hint}`);
}
