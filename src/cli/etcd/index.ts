import { type Command, InvalidArgumentError, Option } from 'commander';
import { isDnsLabel } from '../../dns/names.js';
import type { ObjectRef } from '../../meta/object.js';
import { addCommonOptions, outputOption, repeatable } from '../options.js';
import type { HostsOptions } from './hosts.js';
import type { SansOptions } from './sans.js';
import type { VerifyOptions } from './verify.js';

const PEER_SERVICE = ['<namespace/service>', "etcd's headless peer Service"] as const;

export function addEtcdCommands(program: Command): void {
  const etcd = program.command('etcd').description('make etcd certificates match what DNS says');

  addCommonOptions(etcd.command('sans').description("print the SANs that an etcd cluster's certificates need"))
    .argument(...PEER_SERVICE, parseServiceName)
    .addOption(
      new Option('--role <role>', "the certificate's use; server includes peer")
        .choices(['server', 'peer'])
        .default('server'),
    )
    .option('--services <names>', 'further Services that will select the members, separated by commas', parseNames)
    .addOption(outputOption(['list', 'openssl', 'cfssl', 'cert-manager']))
    .action(async (service: Omit<ObjectRef, 'kind'>, options: SansOptions) =>
      (await import('./sans.js')).printSans(service, options),
    );

  addCommonOptions(etcd.command('verify').description("say whether each member's peers will accept a certificate"))
    .argument('<certificate>', 'the peer certificate, as PEM or DER, or - for standard input')
    .argument(...PEER_SERVICE, parseServiceName)
    .addOption(outputOption(['text', 'json']))
    .action(async (file: string, service: Omit<ObjectRef, 'kind'>, options: VerifyOptions) =>
      (await import('./verify.js')).verify(file, service, options),
    );

  const kubeadmApi = new Option('--kubeadm-api <version>', 'without --config; kubeadm 1.30 needs v1beta3');
  addCommonOptions(
    etcd.command('hosts').description('write each control-plane host a kubeadm configuration with its own names'),
  )
    .option(
      '--host <name=addresses>',
      'such as cp-1.example.com=192.0.2.1,2001:db8::1 (repeatable; default: the Nodes)',
      repeatable,
    )
    .option('--domain <domain>', 'the domain of hosts whose name has none')
    .option('--config <file>', 'a kubeadm configuration, whose other settings are kept')
    .addOption(kubeadmApi.choices(['v1beta4', 'v1beta3']).default('v1beta4').conflicts('config'))
    .option(
      '--tls-dir <folder>',
      'where Prometheus has ca.crt, tls.crt and tls.key',
      '/etc/prometheus/secrets/etcd-client',
    )
    .option('--out <folder>', 'where to write the files', 'etcd-hosts')
    .option('--force', 'replace files that differ')
    .action(async (options: HostsOptions) => (await import('./hosts.js')).writeHosts(options));
}

function parseServiceName(text: string): Omit<ObjectRef, 'kind'> {
  const [namespace = '', name = '', ...extra] = text.split('/');
  if (extra.length > 0 || !isDnsLabel(namespace) || !isDnsLabel(name))
    throw new InvalidArgumentError('Write it as NAMESPACE/SERVICE.');
  return { namespace, name };
}

function parseNames(text: string): string[] {
  const names = text.split(',').map((name) => name.trim());
  if (!names.every(isDnsLabel)) throw new InvalidArgumentError('Give plain names of Services in the same namespace.');
  return names;
}
