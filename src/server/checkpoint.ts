import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import { type ApiClient, hasStatus } from '../kube/index.js';
import type { AddressSource } from '../model/addresses/holders.js';
import { exemptsSomeWriter } from '../policy/exemptions.js';
import { type Policy, settingsOf } from '../policy/policy.js';
import type { PodRecord } from '../resources/core/pod.js';
import { ptrTakeover } from '../rules/ptr/ptr-takeover.js';
import { digestOf } from '../text/digest.js';
import { messageOf } from '../text/error.js';
import { ADDRESS_WEBHOOK, type Configuration, readConfiguration, skippedNamespaces } from '../webhook/registration.js';

const CHECKPOINT_NAME = 'dnsguard-quarantine';
const TICK_MS = 1000;
const SAVE_MS = 30_000;
/** By then a pod's address has reached the cache, and the audit has looked at it. */
const LAG_MS = 60_000;

interface Saved {
  readonly checkedUntil?: string;
  readonly policyDigest?: string;
}

/**
 * Carries quarantine across a restart. A ConfigMap of the chart's says until when every reuse of an address was dealt
 * with, and under which policy. A pod that got its address since then did so while no replica was watching.
 */
export class Checkpoint {
  readonly #path: string;
  readonly #startedAt = performance.now();
  #isLoaded = false;
  readonly #stopping = new AbortController();
  /** Unset if there is no checkpoint under this policy: what is so at an install or an upgrade is only reported. */
  #found: { readonly policy: Policy; readonly until: number; readonly configuration: Configuration } | undefined;

  constructor(
    private readonly api: ApiClient,
    namespace: string,
    private readonly policy: () => Policy,
    /** Whether the cache is current, and no quarantine is due. */
    private readonly isCaughtUp: () => boolean,
    private readonly log: Logger,
  ) {
    this.#path = `/api/v1/namespaces/${namespace}/configmaps/${CHECKPOINT_NAME}`;
    void this.#run();
  }

  /** Where the webhook fails closed for every writer, nobody could list the pod's address once it had it. */
  wasReusedUnseen(source: AddressSource, pod: PodRecord): boolean | undefined {
    if (!this.#isLoaded) return undefined;
    if (this.#found?.policy !== this.policy()) return false;
    const { policy, until, configuration } = this.#found;
    const webhook = configuration.webhooks?.find(({ name }) => name === ADDRESS_WEBHOOK);
    const acquiredAt = pod.created + pod.networkDelay;
    // Timestamps have whole seconds.
    const wasThere = source.created === acquiredAt ? source.version < pod.version : source.created < acquiredAt;
    return (
      wasThere &&
      acquiredAt * 1000 >= until &&
      acquiredAt * 1000 >= Date.parse(configuration.metadata.creationTimestamp ?? '') &&
      webhook?.failurePolicy === 'Fail' &&
      !skippedNamespaces(webhook).includes(source.namespace) &&
      !exemptsSomeWriter(policy, ptrTakeover.id, source, Date.now())
    );
  }

  stop(): void {
    this.#stopping.abort();
  }

  async #run(): Promise<void> {
    const pause = () => sleep(TICK_MS, true, { signal: this.#stopping.signal }).catch(() => false);
    while (!(await this.#load()) && (await pause()));
    this.#isLoaded = true;
    const startedAt = this.api.now() - (performance.now() - this.#startedAt);
    let saved = this.#found ?? (await this.#save(startedAt));
    while (await pause()) {
      const checkedUntil = this.api.now() - LAG_MS;
      if (saved.policy !== this.policy()) saved = await this.#save(this.api.now());
      else if (checkedUntil - saved.until > SAVE_MS && this.isCaughtUp()) saved = await this.#save(checkedUntil);
    }
  }

  /** False if the API server is away. */
  async #load(): Promise<boolean> {
    try {
      const { data = {} } = await this.api.get<{ data?: Saved }>(this.#path);
      const configuration = await readConfiguration(this.api, 'validating');
      const [policy, until] = [this.policy(), Date.parse(data.checkedUntil ?? '')];
      if (configuration && until && data.policyDigest === digestOf(settingsOf(policy)))
        this.#found = { policy, until, configuration };
      return true;
    } catch (error) {
      return hasStatus(error, 403, 404);
    }
  }

  async #save(time: number): Promise<{ readonly policy: Policy; readonly until: number }> {
    // The API server's clock is known to the second, so this is the latest that the time can be.
    const [policy, until] = [this.policy(), Math.ceil(time / 1000) * 1000];
    const data: Saved = { checkedUntil: new Date(until).toISOString(), policyDigest: digestOf(settingsOf(policy)) };
    await this.api.mergePatch(this.#path, { data }).catch((error: unknown) => {
      this.log.warn({ error: messageOf(error) }, "cannot save the quarantine's checkpoint");
    });
    return { policy, until };
  }
}
