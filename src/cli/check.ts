import { type Command, Option } from 'commander';
import { DryRun } from '../engine/dry-run.js';
import { loadPolicy } from '../engine/policy.js';
import { StoredObjects } from '../engine/stored-objects.js';
import { readManifests } from '../manifest/read.js';
import type { User } from '../policy/matching.js';
import type { Policy } from '../policy/policy.js';
import { Checker, type Target } from './checker.js';
import { addCommonOptions, type CommonOptions, outputOption, parseNamespace, repeatable } from './options.js';
import { printReport, REPORT_FORMATS, type ReportFormat, warn } from './output.js';
import { loadSnapshot, noState } from './state.js';

interface CheckOptions extends CommonOptions {
  readonly cluster?: true;
  readonly namespace?: string;
  readonly as?: string;
  readonly asGroup?: readonly string[];
  readonly output: ReportFormat | 'yaml';
}

export function addCheckCommand(program: Command): void {
  const command = program
    .command('check')
    .description('judge manifests as the webhook would, before they are applied')
    .argument('<inputs...>', 'files, folders, or - for standard input');
  addCommonOptions(command)
    .addOption(new Option('--cluster', 'judge against the live cluster, writing nothing').conflicts('state'))
    .option('-n, --namespace <name>', "for objects that name none (default: the context's, or default)", parseNamespace)
    .option('--as <user>', 'the user who will apply them, for exemptions and grants')
    .option('--as-group <group>', 'a group of that user (repeatable)', repeatable)
    .addOption(outputOption([...REPORT_FORMATS, 'yaml']))
    .action(check);
}

async function check(inputs: string[], options: CheckOptions): Promise<void> {
  if (!options.cluster && (options.kubeconfig ?? options.context) !== undefined) {
    throw new Error('--kubeconfig and --context need --cluster');
  }
  if ([...inputs, ...(options.state ?? [])].filter((path) => path === '-').length > 1) {
    throw new Error('standard input can be read only once');
  }
  const user = userOf(options);
  const policy = await loadPolicy(options.policy, options.ruleset);
  const stored = new StoredObjects();
  const onObject = stored.remember.bind(stored);
  const judge = (target: Target): Promise<void> => judgeInputs(inputs, target, stored, policy, user, options.output);

  if (options.cluster) {
    // Imported late: most runs need no cluster, and must not pay for its client.
    const { liveTarget, withCluster } = await import('./live-state.js');
    return withCluster(options, async (client) => judge(await liveTarget(client, policy, stored, options.namespace)));
  }
  const namespace = options.namespace ?? 'default';
  const store = options.state ? await loadSnapshot(options.state, policy, { namespace, onObject }) : noState();
  return judge({ store, namespace });
}

async function judgeInputs(
  inputs: readonly string[],
  target: Target,
  stored: StoredObjects,
  policy: Policy,
  user: User | undefined,
  format: CheckOptions['output'],
): Promise<void> {
  const yaml = format === 'yaml' ? await import('../manifest/write.js') : undefined;
  const checker = new Checker(
    new DryRun(target.store, stored, { policy, user }),
    target,
    policy,
    (object, deniedBy) => {
      if (!yaml) return;
      // A denied object is printed too: this output is meant to be committed, and must lose nothing.
      const comment = deniedBy.length > 0 ? `# dnsguard denies this object: ${deniedBy.join(', ')}\n` : '';
      process.stdout.write(yaml.toYamlDocument(object).replace('\n', `\n${comment}`));
    },
  );
  const report = await checker.run(readManifests(inputs));
  if (report.objects + report.errors.length === 0)
    warn('the input holds no objects; did the command that made it fail?');
  await (format === 'yaml' ? printReport(report, 'text', process.stderr) : printReport(report, format));
}

/** With the groups that the API server would add. */
function userOf({ as: username, asGroup = [] }: CheckOptions): User | undefined {
  if (username === undefined) {
    if (asGroup.length > 0) throw new Error('--as-group needs --as');
    return undefined;
  }
  const [, namespace] = /^system:serviceaccount:([^:]+):/.exec(username) ?? [];
  const implied = namespace ? ['system:serviceaccounts', `system:serviceaccounts:${namespace}`] : [];
  return { username, groups: [...asGroup, ...implied, 'system:authenticated'] };
}
