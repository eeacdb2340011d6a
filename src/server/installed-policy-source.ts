import type { Logger } from 'pino';
import type { InstalledPolicy } from '../kube/installation.js';
import type { Policy } from '../policy/policy.js';
import { messageOf } from '../text/error.js';
import type { LastGoodPolicy } from './last-good-policy.js';

const POLL_MS = 5000;

/** The policy in force, read from its ConfigMap. It is for a server outside the cluster, which can't mount that. */
export class InstalledPolicySource {
  /** False while the ConfigMap is broken or gone, and the last good policy stands in for it. */
  valid = true;
  #text: string | undefined;
  readonly #timer = setInterval(() => void this.#reload(), POLL_MS).unref();

  private constructor(
    public current: Policy,
    private readonly installed: InstalledPolicy,
    private readonly lastGood: LastGoodPolicy,
    private readonly log: Logger,
  ) {}

  /** Throws if the ConfigMap can't be used and no policy was saved. */
  static async open(installed: InstalledPolicy, lastGood: LastGoodPolicy, log: Logger): Promise<InstalledPolicySource> {
    const policy = await installed.load().catch(async (error: unknown) => {
      const saved = await lastGood.read();
      if (saved === undefined) throw error;
      return installed.parse(saved);
    });
    const source = new InstalledPolicySource(policy, installed, lastGood, log);
    await source.#reload();
    return source;
  }

  stop(): void {
    clearInterval(this.#timer);
  }

  async #reload(): Promise<void> {
    const fields = { configMap: this.installed.name };
    const text = await this.installed.read().then(
      (found) => found ?? '',
      (error: unknown) => this.log.warn({ ...fields, error: messageOf(error) }, 'cannot read the policy'),
    );
    if (typeof text !== 'string' || text === this.#text) return;
    this.#text = text;
    try {
      this.current = this.installed.parse(text);
      this.valid = true;
      this.log.info(fields, 'policy loaded');
      await this.lastGood.write(text);
    } catch (error) {
      this.valid = false;
      this.log.error({ ...fields, error: messageOf(error) }, 'invalid policy; keeping the last good one');
    }
  }
}
