import type { Command } from 'commander';
import type { ConnectOptions } from '../../kube/index.js';
import { toJson } from '../../text/escape.js';
import { addClusterOptions, outputOption, parseNamespace } from '../options.js';
import { clientOf } from '../state.js';
import { version } from '../version.js';

interface DoctorOptions extends ConnectOptions {
  readonly namespace: string;
  readonly output: 'text' | 'json';
}

export function addDoctorCommand(program: Command): void {
  addClusterOptions(program.command('doctor').description('tell whether the installed webhook works, writing nothing'))
    .option('-n, --namespace <name>', 'where to send the dry runs', parseNamespace, 'default')
    .addOption(outputOption(['text', 'json']))
    .action(doctor);
}

async function doctor(options: DoctorOptions): Promise<void> {
  const { examine } = await import('./examine.js');
  const { isSound, renderDiagnoses } = await import('./diagnosis.js');
  const checks = await examine(await clientOf(options), options.namespace);
  const sound = isSound(checks);
  process.stdout.write(options.output === 'json' ? toJson({ version, sound, checks }) : renderDiagnoses(checks));
  process.exitCode = sound === null ? 2 : Number(!sound);
}
