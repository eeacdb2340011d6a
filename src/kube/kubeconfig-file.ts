import { readFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { KubeConfig } from '@kubernetes/client-node/dist/config.js';
import type * as kube from '@kubernetes/client-node/dist/config_types.js';
import { loadAll, YAMLException } from 'js-yaml';
import { anything, fields, flag, list, parse, type Parsed, pruned, text } from '../meta/schema.js';
import { messageOf } from '../text/error.js';
import { decodeWhole } from '../text/files.js';

// What KubeConfig drops, or passes on unchecked.
const cluster = fields({ extensions: list(fields({ name: text, extension: anything })) });
const exec = fields({
  apiVersion: text,
  command: text,
  args: list(text),
  env: list(fields({ name: text, value: text })),
  installHint: text,
  interactiveMode: text,
  provideClusterInfo: flag,
});
const impersonation = { 'as-uid': text, 'as-groups': list(text), 'as-user-extra': anything };
const user = fields({ token: text, tokenFile: text, exec, ...impersonation });
const kubeconfig = fields({
  clusters: list(fields({ name: text, cluster })),
  users: list(fields({ name: text, user })),
});

export type Cluster = kube.Cluster & Parsed<typeof cluster>;
export type User = Omit<kube.User, 'exec'> & Omit<Parsed<typeof user>, 'token'>;

/** No error quotes the file, which holds credentials. */
export function readKubeconfig(file: string): KubeConfig {
  const beside = (path: string): string => resolve(dirname(file), path);
  try {
    // KubeConfig reads only UTF-8, and fails on an empty file.
    const content = loadAll(decodeWhole(readFileSync(file)), null, { json: true })[0] ?? {};
    const { clusters, users } = pruned(parse(content, kubeconfig), kubeconfig);
    const config = new KubeConfig();
    // As in kubectl, an incomplete entry does no harm until it is used.
    config.loadFromString(JSON.stringify(content), { onInvalidEntry: 'filter' });
    config.makePathsAbsolute(dirname(file));
    for (const one of config.clusters) {
      const { extensions } = clusters?.find(({ name }) => name === one.name)?.cluster ?? {};
      // KubeConfig refuses plain HTTP, which `kubectl proxy` serves, unless verification is off.
      Object.assign(one, { extensions, skipTLSVerify: one.skipTLSVerify || one.server.startsWith('http:') });
    }
    for (const one of config.users) {
      const { token, tokenFile, exec, ...rest } = users?.find(({ name }) => name === one.name)?.user ?? {};
      const command = exec?.command?.includes('/') ? beside(exec.command) : exec?.command;
      Object.assign(one, rest, {
        token,
        tokenFile: tokenFile && beside(tokenFile),
        exec: exec && { ...exec, command },
      });
    }
    return config;
  } catch (error) {
    throw new Error(`cannot read kubeconfig ${file}: ${reasonOf(error)}`, { cause: error });
  }
}

/** js-yaml's own messages quote the text, and a password without quotes may look like an alias. */
function reasonOf(error: unknown): string {
  if (!(error instanceof YAMLException)) return messageOf(error);
  const hint = /alias|tag/.test(error.reason)
    ? ': an alias without its anchor, or a tag; quote what starts with * or !'
    : '';
  return `line ${error.mark.line + 1} is not valid YAML${hint}`;
}
