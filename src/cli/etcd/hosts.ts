import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { canonicalAddress } from '../../dns/address.js';
import { toYaml, toYamlDocument } from '../../manifest/write.js';
import { configFor } from '../../model/etcd/host-config.js';
import { type Host, hostObjects, hostOf, requireDistinct, scrapeConfig } from '../../model/etcd/hosts.js';
import { KubeadmConfigError } from '../../model/etcd/kubeadm-config.js';
import { nodes } from '../../resources/core/node.js';
import { warn } from '../../telemetry/warn.js';
import { escapeText } from '../../text/escape.js';
import { decodeWhole, readSmallFile } from '../../text/files.js';
import type { CommonOptions } from '../options.js';
import { choosePolicy } from '../policy.js';
import { loadState } from '../state.js';

export interface HostsOptions extends CommonOptions {
  readonly host?: readonly string[];
  readonly domain?: string;
  readonly config?: string;
  readonly kubeadmApi: string;
  readonly tlsDir: string;
  readonly out: string;
  readonly force?: true;
}

export async function writeHosts(options: HostsOptions): Promise<void> {
  const hosts = await findHosts(options);
  requireDistinct(hosts);
  for (const { nodeName, fqdn } of hosts)
    if (!fqdn) warn(`the FQDN of ${nodeName} is unknown; give --domain to add it`);
  const shared =
    options.config === undefined
      ? `apiVersion: kubeadm.k8s.io/${options.kubeadmApi}\nkind: ClusterConfiguration\n`
      : decodeWhole(await readSmallFile(options.config, 'kubeadm configuration'));

  const files = new Map<string, string>();
  try {
    for (const host of hosts)
      files.set(join(options.out, `kubeadm-${host.shortName}.yaml`), configFor(host, hosts, shared));
  } catch (error) {
    throw error instanceof KubeadmConfigError ? new Error(`${options.config ?? ''}: ${error.message}`) : error;
  }
  files.set(join(options.out, 'service.yaml'), hostObjects(hosts).map(toYamlDocument).join(''));
  files.set(join(options.out, 'prometheus.yaml'), toYaml(scrapeConfig(hosts, options.tlsDir)));

  for (const [file, content] of options.force ? [] : files) {
    const existing = await readFile(file, 'utf8').catch(() => content);
    if (existing !== content)
      throw new Error(`${file} exists and differs, so nothing was written; give --force to replace it`);
  }
  await mkdir(options.out, { recursive: true });
  for (const [file, content] of files) {
    // A kubeadm configuration may hold a bootstrap token.
    await writeFile(file, content, { mode: 0o600 });
    console.log(`wrote ${escapeText(file)}`);
  }
}

async function findHosts(options: HostsOptions): Promise<Host[]> {
  const policy = await choosePolicy(options);
  const toHost = (names: readonly string[], addresses: readonly string[]): Host =>
    hostOf(names, addresses, options.domain, policy.clusterDomain);
  if (options.host) return options.host.map((flag) => toHost(...parseHostFlag(flag)));
  const found = [...(await loadState(options, policy, { resources: [nodes] })).list(nodes)].filter(
    (node) => node.controlPlane,
  );
  if (found.length === 0)
    throw new Error('no Node is labelled node-role.kubernetes.io/control-plane; name the hosts with --host');
  return found.map((node) => toHost([node.name, ...node.hostNames], node.internalAddresses));
}

function parseHostFlag(flag: string): [names: string[], addresses: string[]] {
  const [, name, list] = /^([^=]+)=(.+)$/.exec(flag) ?? [];
  if (name === undefined || list === undefined) throw new Error(`--host ${flag}: write it as NAME=ADDRESS[,ADDRESS]`);
  const addresses = list.split(',').map((text) => {
    const address = canonicalAddress(text.trim());
    if (address === undefined) throw new Error(`--host ${flag}: "${text}" is not an IP address`);
    return address;
  });
  return [[name.trim()], [...new Set(addresses)]];
}
