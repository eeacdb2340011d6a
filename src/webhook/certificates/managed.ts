import { X509Certificate } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { type ApiClient, hasStatus } from '../../kube/index.js';
import { INSTALL_NAME } from '../../kube/installation.js';
import { messageOf } from '../../text/error.js';
import { readRegistrations, type RegisteredWebhook, writeBundles } from '../registration.js';
import { issue, type Issued } from './issue.js';
import { readSecret, SECRET_NAME, writeSecret } from './secret.js';
import { type Log, ServedCertificate } from './source.js';
import { covers, whyUnusable } from './usable.js';

export interface Timing {
  /** Between looks at the Secret and the webhook configurations. */
  readonly intervalMs: number;
  /** How long a new authority is in `caBundle` before its certificate is served, so that every API server has it. */
  readonly settleMs: number;
  /** How long the authorities before it stay, so that every replica has moved on. */
  readonly overlapMs: number;
}

export interface ManagedOptions {
  readonly api: ApiClient;
  /** Where the Secret lives. */
  readonly namespace: string;
  readonly log: Log;
  readonly timing?: Timing;
}

const TIMING: Timing = { intervalMs: 3000, settleMs: 10_000, overlapMs: 600_000 };
const RENEW_AT_SHARE_OF_LIFETIME = 2 / 3;
const CONFLICT_RETRIES = 5;

/**
 * A certificate that the replicas share through a Secret, renew themselves, and publish in `caBundle`.
 * It waits out an API server that is away, and rejects if it is refused.
 */
export async function managedCertificate({ timing = TIMING, ...options }: ManagedOptions): Promise<ServedCertificate> {
  const rotation = new Rotation({ ...options, timing });
  for (;;) {
    try {
      return new ServedCertificate(await rotation.next()).follow(() => rotation.next(), timing.intervalMs, options.log);
    } catch (error) {
      if (hasStatus(error, 401, 403, 404, 422)) {
        const secret = `Secret ${options.namespace}/${SECRET_NAME}`;
        throw new Error(`cannot keep a certificate in ${secret}: ${error.message}`, { cause: error });
      }
      options.log.warn({ error: messageOf(error) }, 'waiting for a certificate');
      await sleep(timing.intervalMs);
    }
  }
}

/** No replica leads: each takes the same steps, and every write is a compare-and-swap. */
class Rotation {
  readonly #options: Required<ManagedOptions>;
  #serving: Issued | undefined;
  #published: { readonly ca: string; readonly since: number } | undefined;

  constructor(options: Required<ManagedOptions>) {
    this.#options = options;
  }

  /** Repairs the Secret and the bundles, and gives the certificate to serve now. */
  async next(retries = CONFLICT_RETRIES): Promise<Issued> {
    try {
      this.#serving = await this.#reconcile();
      return this.#serving;
    } catch (error) {
      if (retries > 0 && hasStatus(error, 409)) return this.next(retries - 1);
      throw error;
    }
  }

  async #reconcile(): Promise<Issued> {
    const { api, namespace, log, timing } = this.#options;
    // Read before the Secret: a bundle then holds no authority newer than the Secret's, which pruning would drop.
    const registrations = await readRegistrations(api, namespace);
    const webhooks = registrations.flatMap((registration) => registration.webhooks);
    const latest = await this.#latest([...new Set(webhooks.map(({ host }) => host))]);

    const publishedEverywhere = webhooks.every(({ authorities }) => authorities.includes(latest.ca));
    const since = publishedEverywhere && this.#published?.ca === latest.ca ? this.#published.since : undefined;
    const publishedMs = since === undefined ? 0 : performance.now() - since;
    const bundleFor = ({ authorities }: RegisteredWebhook): string[] =>
      publishedMs < timing.overlapMs ? [...new Set([...authorities, latest.ca])] : [latest.ca];
    for (const registration of registrations) {
      if (await writeBundles(api, registration, bundleFor)) log.info({ path: registration.path }, 'updated caBundle');
    }
    this.#published = { ca: latest.ca, since: since ?? performance.now() };

    const serving = this.#serving;
    if (!serving || publishedMs >= timing.settleMs) return latest;
    const stillWorks = webhooks.every(
      (hook) => hook.authorities.includes(serving.ca) && covers(new X509Certificate(serving.cert), hook.host),
    );
    return stillWorks && whyUnusable(serving) === undefined ? serving : latest;
  }

  async #latest(hosts: readonly string[]): Promise<Issued> {
    const { api, namespace, log } = this.#options;
    const { resourceVersion, issued } = await readSecret(api, namespace);
    const usable = issued && hosts.every((host) => covers(new X509Certificate(issued.cert), host)) ? issued : undefined;
    if (usable && !isDue(usable)) return usable;

    const fresh = await issue(hosts.length > 0 ? hosts : [`${INSTALL_NAME}.${namespace}.svc`]);
    try {
      await writeSecret(api, namespace, resourceVersion, fresh);
    } catch (error) {
      // A renewal that fails must not also stop the bundles from healing, or a replica from starting.
      if (!usable || hasStatus(error, 409)) throw error;
      log.warn({ error: messageOf(error) }, 'cannot renew the certificate');
      return usable;
    }
    log.info({ hosts }, 'issued a certificate');
    return fresh;
  }
}

function isDue({ ca, cert }: Issued): boolean {
  return [ca, cert].some((pem) => {
    const { validFrom, validTo } = new X509Certificate(pem);
    const [from, to] = [Date.parse(validFrom), Date.parse(validTo)];
    return Date.now() > from + (to - from) * RENEW_AT_SHARE_OF_LIFETIME;
  });
}
