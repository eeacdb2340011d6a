import { stat } from 'node:fs/promises';
import type { Logger } from 'pino';
import { loadPolicy } from '../engine/policy.js';
import type { Policy } from '../policy/policy.js';
import { messageOf } from '../text/error.js';

const POLL_MS = 1000;

/**
 * The policy in force. Its file is polled, because the kubelet updates a ConfigMap volume by swapping a symbolic link,
 * which file watchers miss.
 */
export class PolicySource {
  /** False while the file can't be used, and the last good policy stands in for it. */
  valid = true;
  #timer: NodeJS.Timeout | undefined;
  #stopped = false;

  private constructor(public current: Policy) {}

  /** Throws if the policy is invalid: at the start there is no good one to fall back on. */
  static async open(file: string | undefined, log: Logger, pollMs = POLL_MS): Promise<PolicySource> {
    const version = file === undefined ? undefined : await versionOf(file);
    const source = new PolicySource(await loadPolicy(file));
    if (file !== undefined && version !== undefined) source.#follow(file, version, log, pollMs);
    return source;
  }

  stop(): void {
    this.#stopped = true;
    clearTimeout(this.#timer);
  }

  #follow(file: string, loaded: string | undefined, log: Logger, pollMs: number): void {
    let seen = loaded;
    const poll = async (): Promise<void> => {
      const version = await versionOf(file);
      // A file that is being written in place may be valid and yet only half there, so it has to stay still first.
      if (version === seen && version !== loaded) {
        loaded = version;
        await this.#reload(file, log);
      }
      seen = version;
      if (!this.#stopped) this.#timer?.refresh();
    };
    this.#timer = setTimeout(() => void poll(), pollMs).unref();
  }

  async #reload(file: string, log: Logger): Promise<void> {
    try {
      this.current = await loadPolicy(file);
      this.valid = true;
      log.info({ file }, 'policy reloaded');
    } catch (error) {
      this.valid = false;
      log.error({ file, error: messageOf(error) }, 'invalid policy; keeping the last good one');
    }
  }
}

/** Undefined for a pipe, which can be read only once. */
async function versionOf(file: string): Promise<string | undefined> {
  try {
    const stats = await stat(file, { bigint: true });
    return stats.isFile() ? `${stats.ino} ${stats.size} ${stats.ctimeNs}` : undefined;
  } catch (error) {
    return messageOf(error);
  }
}
