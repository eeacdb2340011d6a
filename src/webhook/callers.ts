import type { Socket } from 'node:net';
import type { TLSSocket } from 'node:tls';
import type { Cache } from '../cache/cache.js';
import { withReplaced } from '../cache/overlay.js';
import { canonicalAddress } from '../dns/address.js';
import type { APIReader } from '../kube/api-reader.js';
import type { ApiClient } from '../kube/index.js';
import { SharedReads } from '../kube/shared-reads.js';
import { podsAt } from '../model/addresses/holders.js';
import { selectsPod } from '../model/pods.js';
import { matchesAny } from '../policy/matching.js';
import type { Policy } from '../policy/policy.js';
import { nodes } from '../resources/core/node.js';
import { type PodRecord, pods } from '../resources/core/pod.js';
import { services } from '../resources/core/service.js';
import { endpointSlices } from '../resources/discovery/endpoint-slice.js';

/** An answer about a pod is used for this long, so that no caller can turn its calls into the API server's load. */
const REMEMBER_MS = 10_000;
const TIMEOUT_MS = 2000;

interface ApiService {
  readonly spec?: { readonly service?: { readonly namespace: string; readonly name: string } | null };
}

export interface CallersSetup {
  readonly api: ApiClient;
  readonly cluster: { cache(): Cache; readonly reader: Pick<APIReader, 'read'> };
  readonly policy: () => Policy;
  readonly ownNamespace: string;
}

/**
 * Tells the pods of ordinary namespaces, which could send reviews under any user name, from API servers. To refuse an API
 * server would be an outage, so whatever can't be proved to be such a pod is let through.
 */
export class Callers {
  readonly #apiServices: SharedReads<ApiService[]>;
  readonly #proofs = new WeakMap<PodRecord, { readonly at: number; readonly isProved: Promise<boolean> }>();

  constructor(private readonly setup: CallersSetup) {
    const path = '/apis/apiregistration.k8s.io/v1/apiservices';
    const list = async () => (await setup.api.get<{ items: ApiService[] }>(path, { timeoutMs: TIMEOUT_MS })).items;
    this.#apiServices = new SharedReads(list, { concurrent: 1, waiting: 1, spacingMs: 100 });
  }

  /** Undefined for a caller that is plainly no such pod. Otherwise it resolves to the pod, if the caller is to be refused. */
  check(socket: Socket): Promise<PodRecord | undefined> | undefined {
    // It has a certificate of the --client-ca.
    if ((socket as Partial<TLSSocket>).authorized) return undefined;
    const address = canonicalAddress(socket.remoteAddress ?? '') ?? '';
    const pod = this.#untrustedAt(address, this.setup.cluster.cache());
    if (!pod) return undefined;
    let proof = this.#proofs.get(pod);
    if (!proof || performance.now() - proof.at > REMEMBER_MS) {
      proof = { at: performance.now(), isProved: this.#prove(pod, address).catch(() => false) };
      this.#proofs.set(pod, proof);
    }
    return proof.isProved.then((isProved) => (isProved ? pod : undefined));
  }

  #untrustedAt(address: string, cache: Cache): PodRecord | undefined {
    const found = podsAt(address, cache);
    if (found.length === 0 || cache.byIndex(nodes, 'address', address).length > 0) return undefined;
    const { policy, ownNamespace } = this.setup;
    const isTrusted = ({ hostNetwork, namespace }: PodRecord): boolean =>
      hostNetwork || namespace === ownNamespace || matchesAny(policy().trustedNamespaces, namespace);
    return found.some(isTrusted) ? undefined : found[0];
  }

  /** The cache may lag, and the address may have passed to an API server since. */
  async #prove({ namespace, name }: PodRecord, address: string): Promise<boolean> {
    const { cluster } = this.setup;
    const [fresh, apiServices] = await Promise.all([
      cluster.reader.read([{ resource: pods, namespace, name }]),
      this.#apiServices.read('all'),
    ]);
    const cache = withReplaced(cluster.cache(), fresh);
    const isBehind = (pod: PodRecord, { spec }: ApiService): boolean => {
      const service = spec?.service && cache.get(services, spec.service.namespace, spec.service.name);
      if (!service) return spec?.service?.namespace === pod.namespace;
      const slices = cache.byIndex(endpointSlices, 'service', `${service.namespace}/${service.name}`);
      return selectsPod(service, pod) || slices.some((slice) => slice.addresses.some((one) => one.address === address));
    };
    return (
      this.#untrustedAt(address, cache) !== undefined &&
      !podsAt(address, cache).some((pod) => apiServices.some((one) => isBehind(pod, one)))
    );
  }
}
