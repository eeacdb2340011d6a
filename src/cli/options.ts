import { type Command, InvalidArgumentError, Option } from 'commander';
import { isDnsLabel } from '../dns/names.js';

export interface CommonOptions {
  readonly policy?: string;
  readonly state?: readonly string[];
  readonly kubeconfig?: string;
  readonly context?: string;
}

export function addCommonOptions(command: Command): Command {
  const state = new Option(
    '--state <file>',
    'a snapshot: manifests, or the output of kubectl get -o yaml|json (repeatable)',
  );
  return command
    .option('--policy <file>', 'the policy (default: the built-in one)')
    .addOption(state.argParser(repeatable).conflicts(['kubeconfig', 'context']))
    .option('--kubeconfig <file>', 'the kubeconfig (default: as kubectl)')
    .option('--context <name>', "the kubeconfig's context (default: the current one)");
}

/** `-o`, with the first format as its default. */
export function outputOption(formats: readonly string[]): Option {
  return new Option('-o, --output <format>', 'the output format').choices(formats).default(formats[0]);
}

export function repeatable(value: string, earlier: string[] | undefined): string[] {
  return [...(earlier ?? []), value];
}

export function parseNamespace(text: string): string {
  if (!isDnsLabel(text)) throw new InvalidArgumentError('It is not the name of a namespace.');
  return text;
}
