import type { Command } from 'commander';

export function addEtcdCommands(program: Command): void {
  program.command('etcd').description('make etcd certificates match what DNS says');
}
