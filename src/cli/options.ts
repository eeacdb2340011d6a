import { type Command, InvalidArgumentError, Option } from 'commander';
import { isDnsLabel } from '../dns/names.js';
import type { Policy } from '../policy/policy.js';
import { RULESETS } from '../policy/rulesets.js';

export interface CommonOptions {
  readonly policy?: string;
  readonly installedPolicy?: true;
  readonly ruleset?: Policy['ruleset'];
  readonly state?: readonly string[];
  readonly kubeconfig?: string;
  readonly context?: string;
}

export function addCommonOptions(command: Command): Command {
  const state = new Option(
    '--state <file>',
    'a snapshot: manifests, or the output of kubectl get -o yaml|json (repeatable)',
  );
  command
    .option('--policy <file>', "a policy, its ConfigMap, or the chart's values (default: the built-in policy)")
    .addOption(new Option('--installed-policy', "use the policy of the cluster's webhook").conflicts('policy'))
    .option(
      '--ruleset <ruleset>',
      `${RULESET_NAMES}: the newest rules that may deny (default: the policy's, or latest)`,
      parseRuleset,
    )
    .addOption(state.argParser(repeatable).conflicts(['kubeconfig', 'context']));
  return addClusterOptions(command);
}

export function addClusterOptions(command: Command): Command {
  return command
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

const RULESET_NAMES = `${RULESETS.join(', ')} or latest`;

function parseRuleset(text: string): Policy['ruleset'] {
  const ruleset = text === 'latest' ? text : RULESETS.find((one) => String(one) === text);
  if (ruleset === undefined) throw new InvalidArgumentError(`A ruleset is ${RULESET_NAMES}.`);
  return ruleset;
}

export function parseNamespace(text: string): string {
  if (!isDnsLabel(text)) throw new InvalidArgumentError('It is not the name of a namespace.');
  return text;
}
