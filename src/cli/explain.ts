import type { Command } from 'commander';
import { canonicalAddress } from '../dns/address.js';
import { loadPolicy } from '../engine/policy.js';
import { ADDRESS_INPUTS } from '../model/addresses/holders.js';
import { mutations } from '../mutations/index.js';
import { rules } from '../rules/index.js';
import { toJson } from '../text/escape.js';
import { addCommonOptions, type CommonOptions, outputOption } from './options.js';
import { loadState } from './state.js';

interface ExplainOptions extends CommonOptions {
  readonly output: 'text' | 'json';
}

export function addExplainCommand(program: Command): void {
  const command = program
    .command('explain')
    .description("say why an address's reverse look-up is what it is, or what a rule is for")
    .argument('<address-or-rule>', 'an IP address, or the id of a rule or a mutation');
  addCommonOptions(command)
    .addOption(outputOption(['text', 'json']))
    .action(explain);
}

async function explain(subject: string, options: ExplainOptions): Promise<void> {
  const address = canonicalAddress(subject);
  process.stdout.write(address === undefined ? ofRule(subject, options) : await ofAddress(address, options));
}

function ofRule(subject: string, { output }: ExplainOptions): string {
  const all = [...rules, ...mutations];
  const found = all.find(({ id }) => id === subject);
  if (!found)
    throw new Error(`"${subject}" is neither an IP address nor one of: ${all.map(({ id }) => id).join(', ')}`);
  const { id, docs } = found;
  const { summary, why } = docs;
  const fix = 'fix' in docs ? docs.fix : undefined;
  return output === 'json'
    ? toJson({ id, summary, why, fix })
    : `${id}: ${summary}\n\n${why}\n${fix ? `\nFix: ${fix}\n` : ''}`;
}

async function ofAddress(address: string, options: ExplainOptions): Promise<string> {
  const { explainAddress, renderExplanation } = await import('../report/address.js');
  const policy = { ...(await loadPolicy(options.policy, options.ruleset)), hideOtherTenants: false };
  const cache = await loadState(options, policy, { resources: ADDRESS_INPUTS });
  const explanation = explainAddress(address, { cache, policy, now: Date.now() });
  return options.output === 'json' ? toJson(explanation) : renderExplanation(explanation);
}
