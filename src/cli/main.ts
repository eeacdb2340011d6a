#!/usr/bin/env node
import { readFileSync } from 'node:fs';
import { Command, CommanderError } from 'commander';
import { messageOf } from '../text/error.js';
import { addEtcdCommands } from './etcd.js';
import { addServeCommand } from './serve.js';

const { version } = JSON.parse(readFileSync(new URL('../../package.json', import.meta.url), 'utf8')) as {
  version: string;
};

const program = new Command('dnsguard')
  .description('Keeps Kubernetes resources DNS-safe: as a webhook, an audit and a dry run.')
  .version(version)
  .exitOverride();

// Each command imports its heavy parts only when it runs, so that `check` starts quickly.
addServeCommand(program);
addEtcdCommands(program);

try {
  await program.parseAsync();
} catch (error) {
  // Status 1 means "denied", so whatever kept a command from its job, usage errors included, is 2.
  const helpOrVersion = error instanceof CommanderError && error.exitCode === 0;
  if (!(error instanceof CommanderError))
    console.error(`dnsguard: ${messageOf(error)}`);
  process.exitCode = helpOrVersion ? 0 : 2;
}
