import { readFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import * as v from 'valibot';
import { parse, YAMLParseError } from 'yaml';
import { messageOf } from '../text/error.js';
import { decodeWhole } from '../text/files.js';

/** kubectl writes `null` for what is empty. */
const optional = <S extends v.GenericSchema>(schema: S) =>
  v.optional(
    v.pipe(
      v.nullable(schema),
      v.transform((value) => value ?? undefined),
    ),
  );
const text = optional(v.string());
const flag = optional(v.boolean());
const list = <S extends v.GenericSchema>(item: S) => v.nullish(v.array(item), []);

/** The fields that dnsguard reads, under kubectl's names. Paths are relative to the file's folder. */
function schemaFor(folder: string) {
  const beside = (path: string): string => path && resolve(folder, path);
  const file = optional(v.pipe(v.string(), v.transform(beside)));
  const cluster = v.object({
    server: v.nullish(v.string(), ''),
    'certificate-authority': file,
    'certificate-authority-data': text,
    'insecure-skip-tls-verify': flag,
    'tls-server-name': text,
    'proxy-url': text,
    'disable-compression': flag,
    extensions: optional(v.array(v.object({ name: text, extension: v.optional(v.unknown()) }))),
  });
  const exec = v.object({
    apiVersion: text,
    command: v.pipe(
      v.string(),
      v.transform((command) => (command.includes('/') ? beside(command) : command)),
    ),
    args: optional(v.array(v.string())),
    env: optional(v.array(v.object({ name: v.string(), value: v.nullish(v.string(), '') }))),
    installHint: text,
    interactiveMode: text,
    provideClusterInfo: flag,
  });
  const user = v.object({
    'client-certificate': file,
    'client-certificate-data': text,
    'client-key': file,
    'client-key-data': text,
    token: text,
    tokenFile: file,
    username: text,
    password: text,
    as: text,
    'as-uid': text,
    'as-groups': optional(v.array(v.string())),
    'as-user-extra': optional(v.record(v.string(), v.array(v.string()))),
    'auth-provider': optional(v.object({ name: text, config: optional(v.record(v.string(), v.unknown())) })),
    exec: optional(exec),
  });
  const context = v.object({ cluster: text, user: text, namespace: text });
  return v.object({
    'current-context': text,
    clusters: list(v.object({ name: text, cluster: v.nullish(cluster, {}) })),
    users: list(v.object({ name: text, user: v.nullish(user, {}) })),
    contexts: list(v.object({ name: text, context: v.nullish(context, {}) })),
  });
}

export type Kubeconfig = v.InferOutput<ReturnType<typeof schemaFor>>;
export type Cluster = Kubeconfig['clusters'][number]['cluster'] & { readonly name: string };
export type User = Kubeconfig['users'][number]['user'] & { readonly name: string };

/** No error quotes the file, which holds credentials. */
export function readKubeconfig(file: string): Kubeconfig {
  try {
    const content: unknown = parse(decodeWhole(readFileSync(file)), { logLevel: 'error', merge: true });
    const { success, output, issues } = v.safeParse(schemaFor(dirname(file)), content ?? {});
    if (success) return output;
    throw new Error(`${v.getDotPath(issues[0]) ?? 'its content'} is missing or has the wrong type`);
  } catch (error) {
    throw new Error(`cannot read kubeconfig ${file}: ${reasonOf(error)}`, { cause: error });
  }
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
