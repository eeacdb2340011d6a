import { Option, type Command } from 'commander';

export interface PolicyOptions {
  readonly policy?: string;
}

export interface ClusterOptions {
  readonly kubeconfig?: string;
  readonly context?: string;
}

export interface StateOptions extends ClusterOptions {
  readonly state?: readonly string[];
}

export function addPolicyOption(command: Command): Command {
  return command.option('--policy <file>', 'the policy (default: the built-in one)');
}

export function addClusterOptions(command: Command): Command {
  return command
    .option('--kubeconfig <file>', 'the kubeconfig (default: as kubectl)')
    .option('--context <name>', "the kubeconfig's context (default: the current one)");
}

/** `--policy`, `--state`, `--kubeconfig` and `--context`. */
export function addCommonOptions(command: Command): Command {
  addPolicyOption(command).option(
    '--state <file>',
    'a snapshot of the cluster: manifests, or the output of kubectl get -o yaml|json (repeatable)',
    (file: string, earlier: string[] | undefined) => [...(earlier ?? []), file],
  );
  return addClusterOptions(command);
}

/** `-o`, with the first format as its default. */
export function outputOption(formats: readonly string[]): Option {
  return new Option('-o, --output <format>', 'the output format').choices(formats).default(formats[0]);
}
