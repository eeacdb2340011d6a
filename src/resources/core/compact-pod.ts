// Pods are most of the server's memory. The replicas of a workload differ in a few fields, and share all the others.
import type { ObjectRecord } from '../../meta/object.js';

interface Pod extends ObjectRecord {
  readonly labels: object;
  readonly podIP: string | undefined;
  readonly otherIPs: readonly string[];
  readonly networkDelay: number;
}

type Shared = Readonly<Record<string, unknown>>;

class CompactPod {
  constructor(
    readonly namespace: string,
    readonly name: string,
    readonly created: number,
    public version: number,
    readonly podIP: string | undefined,
    readonly otherIPs: readonly string[],
    readonly networkDelay: number,
    readonly shared: Shared,
  ) {}
}

const sharedFieldsOf = (pod: Shared): Shared => ({
  kind: pod.kind,
  // Only an Event needs it, and looks it up.
  uid: '',
  deleting: pod.deleting,
  size: pod.size,
  leftOut: pod.leftOut,
  labels: pod.labels,
  serviceAccount: pod.serviceAccount,
  hostNetwork: pod.hostNetwork,
  hostname: pod.hostname,
  subdomain: pod.subdomain,
  namedPorts: pod.namedPorts,
  dns: pod.dns,
  finished: pod.finished,
  ready: pod.ready,
  settings: pod.settings,
});

const SHARED_FIELDS = Object.keys(sharedFieldsOf({}));
for (const field of SHARED_FIELDS) {
  Object.defineProperty(CompactPod.prototype, field, {
    get(this: CompactPod) {
      return this.shared[field];
    },
  });
}

/** By a pod's labels, which are one copy for all its replicas. */
let latest = { byLabels: new WeakMap<object, Shared>(), count: 0 };
/** A full collection goes through a WeakMap while it holds up the server, and only recent labels are shared anyway. */
const MAX_LATEST = 4096;

export function compactPod<R extends Pod>(pod: R): R {
  const [fields, known] = [sharedFieldsOf(pod as unknown as Shared), latest.byLabels.get(pod.labels)];
  const shared = known && SHARED_FIELDS.every((field) => known[field] === fields[field]) ? known : fields;
  if (!known && ++latest.count > MAX_LATEST) latest = { byLabels: new WeakMap(), count: 1 };
  if (shared !== known) latest.byLabels.set(pod.labels, shared);
  const { namespace, name, created, version, podIP, otherIPs, networkDelay } = pod;
  return new CompactPod(namespace, name, created, version, podIP, otherIPs, networkDelay, shared) as unknown as R;
}
