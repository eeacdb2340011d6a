import { stat } from 'node:fs/promises';
import type { Logger } from 'pino';
import type { InstalledPolicy } from '../kube/installation.js';
import { messageOf } from '../text/error.js';
import { decodeWhole, readSmallFile } from '../text/files.js';

/** Where the policy's text is kept. */
export interface PolicyOrigin {
  readonly name: string;
  readonly pollMs: number;
  readonly logFields: object;
  /** What to log of the first policy, and of each later one. */
  readonly messages: { readonly first?: string; readonly next: string };
  first(): Promise<string>;
  /** Undefined while there is nothing new. */
  next(): Promise<string | undefined>;
}

/** It is polled, because the kubelet updates a ConfigMap volume by swapping a symbolic link, which file watchers miss. */
export async function fileOrigin(file: string): Promise<PolicyOrigin> {
  const read = async (): Promise<string> => decodeWhole(await readSmallFile(file, 'policy'));
  let loaded = await versionOf(file);
  let seen = loaded;
  const isPipe = loaded === undefined;
  async function next(): Promise<string | undefined> {
    const before = seen;
    if (!isPipe) seen = await versionOf(file);
    // A file that is being written in place may be valid and yet only half there, so it has to stay still first.
    if (seen !== before || seen === loaded) return undefined;
    loaded = seen;
    return read();
  }
  return { name: file, pollMs: 1000, logFields: { file }, messages: { next: 'policy reloaded' }, first: read, next };
}

/** For a server outside the cluster, which can't mount the ConfigMap. */
export function configMapOrigin(installed: InstalledPolicy, log: Logger): PolicyOrigin {
  const logFields = { configMap: installed.name };
  let last = '';
  async function next(): Promise<string | undefined> {
    const before = last;
    try {
      last = (await installed.read()) ?? '';
    } catch (error) {
      log.warn({ ...logFields, error: messageOf(error) }, 'cannot read the policy');
    }
    return last === before ? undefined : last;
  }
  const first = async (): Promise<string> => (last = await installed.text());
  const messages = { first: 'policy loaded', next: 'policy loaded' };
  return { name: installed.name, pollMs: 5000, logFields, messages, first, next };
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
