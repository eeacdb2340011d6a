import type { Logger } from 'pino';
import type { Store } from '../../cache/store.js';
import type { Finding } from '../../engine/finding.js';
import type { ApiClient } from '../../kube/index.js';
import { formatRef, keyOf, type ObjectRecord, type ObjectRef } from '../../meta/object.js';
import type { AddressSource } from '../../model/addresses/holders.js';
import type { Policy } from '../../policy/policy.js';
import { endpoints } from '../../resources/core/endpoints.js';
import { nodes } from '../../resources/core/node.js';
import { type PodRecord, pods } from '../../resources/core/pod.js';
import { endpointSlices } from '../../resources/discovery/endpoint-slice.js';
import { ptrTakeover } from '../../rules/ptr/ptr-takeover.js';
import type { Metrics } from '../../telemetry/metrics.js';
import { identityOf, postEvent } from '../events.js';
import { AddressHistory } from './history.js';
import { patchOut } from './patch.js';

/** Fewer come of another replica's patch, or of chance. */
const CONFLICTS_TO_HOLD = 3;
/** Long enough for the next attempt, by this replica or another. */
const HOLD_MS = 10_000;
const SOURCES = [endpoints, endpointSlices];

export interface QuarantineSetup {
  readonly api: ApiClient;
  readonly cluster: { cache(): Store; staleness(): string | undefined };
  readonly policy: () => Policy;
  readonly metrics: Pick<Metrics, 'quarantined' | 'quarantineConflicts'>;
  readonly log: Logger;
  /** Whether the pod surely got its address after the object listed it, and while no replica was watching. Undefined if that can't be told yet. */
  readonly wasReusedUnseen: (source: AddressSource, pod: PodRecord) => boolean | undefined;
}

/** Turns a listed address not-ready once it has passed to another namespace's pod. */
export class Quarantine {
  readonly #history: AddressHistory;
  /** Until when, for each object whose rewrites have outrun a patch. */
  readonly #held = new Map<string, number>();
  #policy: Policy;

  constructor(private readonly setup: QuarantineSetup) {
    const store = setup.cluster.cache();
    this.#history = new AddressHistory(store);
    this.#policy = setup.policy();
    let hasListed = false;
    store.onChange((resource, before, after) => {
      // The first lists come in no order.
      hasListed ||= setup.cluster.staleness() === undefined;
      if (!hasListed) return;
      this.#currentPolicy();
      if (resource === pods) this.#history.notePod(before as PodRecord | undefined, after as PodRecord | undefined);
      else if (SOURCES.some((one) => one === resource))
        this.#history.noteSource(before as AddressSource | undefined, after as AddressSource | undefined);
    });
  }

  /**
   * A ready address of another namespace's pod, where the rule is enforced. Grants and exemptions leave no finding. A free
   * address is left alone, as the policy may be wrong about the pod network, and so is a clash over an outside one.
   */
  covers({ rule, action, kind, namespace, name, address = '', other }: Finding): boolean {
    const resource = SOURCES.find(({ id }) => id === kind);
    if (rule !== ptrTakeover.id || !resource || other?.kind !== 'Pod') return false;
    const { enabled } = this.#currentPolicy().quarantine;
    if (enabled !== undefined) return enabled && action === 'deny';

    const cache = this.setup.cluster.cache();
    const [source, pod] = [cache.get(resource, namespace, name), cache.get(pods, other.namespace, other.name)];
    if (action !== 'deny' || !source || !pod) return false;
    // On Fargate and Liqo a Node has its pod's address, and monitoring lists a Node before its pod shows that.
    const isNamed = cache.byIndex(resource, 'named', address).includes(source);
    if (!isNamed && cache.byIndex(nodes, 'address', address).length > 0) return false;
    return this.#history.isReuse(source, address, pod, () => {
      const isReused = this.setup.wasReusedUnseen(source, pod);
      // A Service may have published older Endpoints only after the pod came.
      const isMirrored = source.kind === 'EndpointSlice' && source.mirrored;
      const original = isMirrored && cache.get(endpoints, namespace, source.service);
      return isReused === false && original ? this.setup.wasReusedUnseen(original, pod) : isReused;
    });
  }

  noteAdmitted(source: AddressSource): void {
    this.#history.noteAdmitted(source);
  }

  /** Whether changes to the object's addresses have to wait until a patch has got through. */
  holds(object: ObjectRef): boolean {
    return this.#held.size > 0 && (this.#held.get(keyOf(object)) ?? 0) > performance.now();
  }

  /** `judge` gives the findings that are covered, on a version of the object and on pods that it reads afresh. */
  async apply(record: ObjectRecord, judge: (stored: ObjectRecord) => Promise<readonly Finding[]>): Promise<void> {
    const { api, metrics, log } = this.setup;
    const resource = SOURCES.find(({ id }) => id === record.kind);
    if (!resource) return;
    const object = formatRef(record);
    for (const [key, until] of this.#held) if (until < performance.now()) this.#held.delete(key);
    const withdrawn = await patchOut(api, resource, record, judge, (count) => {
      metrics.quarantineConflicts.inc();
      if (count < CONFLICTS_TO_HOLD) return;
      if (!this.holds(record)) log.warn({ object }, 'the object keeps changing while it is being quarantined');
      this.#held.set(keyOf(record), performance.now() + HOLD_MS);
    });
    this.#held.delete(keyOf(record));
    const [first] = withdrawn;
    if (!first) return;
    metrics.quarantined.inc(withdrawn.length);
    log.warn({ object, addresses: withdrawn.slice(0, 20).map(({ address }) => address) }, 'quarantined');
    const message = `dnsguard: turned not-ready: ${first.description}`;
    await postEvent(api, resource, record, 'Quarantined', identityOf(first), message);
  }

  /** What an earlier policy let be may carry live traffic by now. */
  #currentPolicy(): Policy {
    const policy = this.setup.policy();
    if (policy !== this.#policy) this.#history.forgetPods();
    return (this.#policy = policy);
  }
}
