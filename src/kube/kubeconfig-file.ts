import { readFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { parse, YAMLParseError } from 'yaml';
import * as S from '../meta/schema.js';
import { messageOf } from '../text/error.js';
import { decodeWhole } from '../text/files.js';

// The fields that dnsguard reads, under kubectl's names. kubectl writes `null` for what is empty.
const { keys, list, nullable } = S;
const or = <T>(schema: S.Schema<T>, fallback: unknown): S.Schema<T> => ({ ...nullable(schema), default: fallback });
const text = nullable(S.text);
const texts: S.Schema<string[]> = { type: 'array', items: S.text };
const flag = nullable(S.flag);

const cluster = keys({
  server: or(S.text, ''),
  'certificate-authority': text,
  'certificate-authority-data': text,
  'insecure-skip-tls-verify': flag,
  'tls-server-name': text,
  'proxy-url': text,
  'disable-compression': flag,
  extensions: nullable(list(keys({ name: text, extension: nullable(S.anything) }))),
});
const exec = keys({
  apiVersion: text,
  command: S.text,
  args: nullable(texts),
  env: nullable(list(keys({ name: S.text, value: or(S.text, '') }))),
  installHint: text,
  interactiveMode: text,
  provideClusterInfo: flag,
});
const user = keys({
  'client-certificate': text,
  'client-certificate-data': text,
  'client-key': text,
  'client-key-data': text,
  token: text,
  tokenFile: text,
  username: text,
  password: text,
  as: text,
  'as-uid': text,
  'as-groups': nullable(texts),
  'as-user-extra': nullable<Record<string, string[]>>({ type: 'object', additionalProperties: texts }),
  'auth-provider': nullable(keys({ name: text, config: nullable<Record<string, unknown>>({ type: 'object' }) })),
  exec: nullable(exec),
});
const context = keys({ cluster: text, user: text, namespace: text });
const schema = S.compiled(
  keys({
    'current-context': text,
    clusters: or(list(keys({ name: text, cluster: or(cluster, {}) })), []),
    users: or(list(keys({ name: text, user: or(user, {}) })), []),
    contexts: or(list(keys({ name: text, context: or(context, {}) })), []),
  }),
);

export type Kubeconfig = S.Parsed<typeof schema>;
export type Cluster = Kubeconfig['clusters'][number]['cluster'] & { readonly name: string };
export type User = Kubeconfig['users'][number]['user'] & { readonly name: string };

/** No error quotes the file, which holds credentials. */
export function readKubeconfig(file: string): Kubeconfig {
  try {
    const content: unknown = parse(decodeWhole(readFileSync(file)), { logLevel: 'error', merge: true });
    const wrong = ({ path }: S.Fault): Error =>
      new Error(`${path.join('.') || 'its content'} is missing or has the wrong type`);
    return withPathsIn(dirname(file), S.read(content ?? {}, schema, wrong));
  } catch (error) {
    throw new Error(`cannot read kubeconfig ${file}: ${reasonOf(error)}`, { cause: error });
  }
}

/** Paths are relative to the file's folder. */
function withPathsIn(folder: string, config: Kubeconfig): Kubeconfig {
  const anchor = <Key extends string>(entry: { [K in Key]?: string }, ...paths: Key[]): void => {
    for (const key of paths) entry[key] &&= resolve(folder, entry[key]);
  };
  for (const { cluster } of config.clusters) anchor(cluster, 'certificate-authority');
  for (const { user } of config.users) {
    anchor(user, 'client-certificate', 'client-key', 'tokenFile');
    if (user.exec?.command.includes('/')) anchor(user.exec, 'command');
  }
  return config;
}

/** The YAML library's own messages quote the text, and a password without quotes may look like an alias. */
function reasonOf(error: unknown): string {
  if (error instanceof YAMLParseError) {
    const kind = error.code.toLowerCase().replaceAll('_', ' ');
    return `line ${error.linePos?.[0].line ?? 1} is not valid YAML (${kind})`;
  }
  return messageOf(error).replace(
    /^Unresolved alias.*/s,
    'an alias without its anchor; quote a value that starts with *',
  );
}
