import { stat } from 'node:fs/promises';
import type { Logger } from 'pino';
import { knownIds } from '../engine/policy.js';
import { parsePolicy } from '../policy/parse.js';
import { buildPolicy, type Policy } from '../policy/policy.js';
import { messageOf } from '../text/error.js';
import { decodeWhole, readSmallFile } from '../text/files.js';
import type { LastGoodPolicy } from './last-good-policy.js';

const POLL_MS = 1000;
// Makes up for a save that failed, and for a copy that was wiped.
const SAVE_MS = 60_000;

/**
 * The policy in force. Its file is polled, because the kubelet updates a ConfigMap volume by swapping a symbolic link,
 * which file watchers miss.
 */
export class PolicySource {
  current: Policy = buildPolicy();
  /** False while the file can't be used, and the last good policy stands in for it. */
  valid = true;
  #text = '';
  #polling: NodeJS.Timeout | undefined;
  #saving: NodeJS.Timeout | undefined;
  #stopped = false;

  private constructor(
    private readonly log: Logger,
    private readonly lastGood: LastGoodPolicy | undefined,
  ) {}

  /** Throws if the file is invalid and no policy was saved: any other would enforce more, or less, than was meant. */
  static async open(file: string | undefined, log: Logger, lastGood?: LastGoodPolicy): Promise<PolicySource> {
    const source = new PolicySource(log, lastGood);
    if (file === undefined) return source;
    const version = await versionOf(file);
    await source.#load(file).catch((error: unknown) => source.#restore(file, error));
    if (version !== undefined) source.#follow(file, version);
    source.#saving = setInterval(() => source.#save(), SAVE_MS).unref();
    return source;
  }

  stop(): void {
    this.#stopped = true;
    clearTimeout(this.#polling);
    clearInterval(this.#saving);
  }

  async #load(file: string): Promise<void> {
    const text = decodeWhole(await readSmallFile(file, 'policy'));
    this.current = parsePolicy(text, file, knownIds);
    this.valid = true;
    this.#text = text;
    this.#save();
  }

  #save(): void {
    if (this.valid) void this.lastGood?.write(this.#text);
  }

  async #restore(file: string, error: unknown): Promise<void> {
    if (!this.lastGood) throw error;
    this.log.warn({ file, error: messageOf(error) }, `invalid policy; looking for a good one in ${this.lastGood.name}`);
    const text = await this.lastGood.read();
    if (text === undefined) throw error;
    this.#reject(file, error);
    this.current = parsePolicy(text, this.lastGood.name, knownIds);
  }

  #reject(file: string, error: unknown): void {
    this.valid = false;
    this.log.error({ file, error: messageOf(error) }, 'invalid policy; keeping the last good one');
  }

  #follow(file: string, loaded: string | undefined): void {
    let seen = loaded;
    const poll = async (): Promise<void> => {
      const version = await versionOf(file);
      // A file that is being written in place may be valid and yet only half there, so it has to stay still first.
      if (version === seen && version !== loaded) {
        loaded = version;
        await this.#load(file).then(
          () => this.log.info({ file }, 'policy reloaded'),
          (error: unknown) => this.#reject(file, error),
        );
      }
      seen = version;
      if (!this.#stopped) this.#polling?.refresh();
    };
    this.#polling = setTimeout(() => void poll(), POLL_MS).unref();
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
