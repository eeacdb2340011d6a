import type { Command } from 'commander';
import { canonicalAddress } from '../dns/address.js';
import { canonicalName, isDnsLabel, whyMalformed } from '../dns/names.js';
import { hasPublicSuffix } from '../dns/public-suffixes.js';
import { documentedRules } from '../engine/catalog.js';
import type { ObjectRef } from '../meta/object.js';
import { ADDRESS_INPUTS } from '../model/addresses/holders.js';
import type { Context } from '../model/context.js';
import { mutations } from '../mutations/index.js';
import type { Resource } from '../resources/resource.js';
import { toJson } from '../text/escape.js';
import { addCommonOptions, type CommonOptions, outputOption } from './options.js';
import { findOrigin, parseFrom } from './origin.js';
import { choosePolicy } from './policy.js';
import { loadState } from './state.js';

interface ExplainOptions extends CommonOptions {
  readonly output: 'text' | 'json';
  readonly from?: ObjectRef;
}

const DOCUMENTED = [...documentedRules, ...mutations];

export function addExplainCommand(program: Command): void {
  const command = program
    .command('explain')
    .description("say what a name resolves to from a pod, what an address's reverse look-up is, or what a rule is for")
    .argument('<name-address-or-rule>', 'a DNS name, an IP address, or the id of a rule or a mutation')
    .option(
      '--from <pod>',
      'who looks the name up: NAMESPACE, NAMESPACE/POD or KIND/NAMESPACE/NAME (default: a pod in default)',
      parseFrom,
    );
  addCommonOptions(command)
    .addOption(outputOption(['text', 'json']))
    .action(async (subject: string, options: ExplainOptions) => {
      process.stdout.write(await explain(subject, options));
    });
}

async function explain(subject: string, options: ExplainOptions): Promise<string> {
  const address = canonicalAddress(subject);
  if (address !== undefined) return ofAddress(address, options);
  const found = DOCUMENTED.find(({ id }) => id === subject);
  if (found) return ofRule(found, options);
  if (subject.includes('.') || options.from) return ofName(subject, options);
  const ids = DOCUMENTED.map(({ id }) => id).join(', ');
  throw new Error(
    `"${subject}" is neither an IP address nor one of: ${ids}\nTo look it up as a name, add --from NAMESPACE.`,
  );
}

function ofRule(found: (typeof DOCUMENTED)[number], { output }: ExplainOptions): string {
  const { id, docs } = found;
  const { summary, why } = docs;
  const fix = 'fix' in docs ? docs.fix : undefined;
  return output === 'json'
    ? toJson({ id, summary, why, fix })
    : `${id}: ${summary}\n\n${why}\n${fix ? `\nFix: ${fix}\n` : ''}`;
}

async function ofAddress(address: string, options: ExplainOptions): Promise<string> {
  const { explainAddress, renderExplanation } = await import('../report/address.js');
  const explanation = explainAddress(address, await contextFor(options, ADDRESS_INPUTS));
  return options.output === 'json' ? toJson(explanation) : renderExplanation(explanation);
}

async function ofName(name: string, options: ExplainOptions): Promise<string> {
  const problem = name.includes('*') ? 'is a wildcard' : whyMalformed(canonicalName(name));
  if (problem !== undefined) throw new Error(`"${name}" is no host name: it ${problem}`);
  if (/^[\d.]+$/.test(name)) throw new Error(`"${name}" is no valid IP address`);
  const { explainName, NAME_INPUTS } = await import('../report/name.js');
  const { renderName } = await import('../report/name-text.js');
  const from = options.from ?? parseFrom('default');
  const context = await contextFor(options, NAME_INPUTS, namespacesFor(canonicalName(name), from));
  const explanation = explainName(name.toLowerCase(), findOrigin(from, context.cache), context);
  return options.output === 'json' ? toJson(explanation) : renderName(explanation);
}

/** Without the right to list a resource everywhere, it reads the namespaces in `fallBackTo`. */
async function contextFor(
  options: ExplainOptions,
  resources: readonly Resource[],
  fallBackTo?: readonly string[],
): Promise<Context> {
  // Whoever can read the objects may be told of them.
  const policy = { ...(await choosePolicy(options, { judgesCluster: !options.state })), hideOtherTenants: false };
  return { cache: await loadState(options, policy, { resources, fallBackTo }), policy, now: Date.now() };
}

/** The pod's own, those that the name may lie in, and cluster DNS's. */
function namespacesFor(name: string, from: ObjectRef): string[] {
  const labels = hasPublicSuffix(name)
    ? []
    : name
        .replace(/\.svc(\..*)?$/, '')
        .split('.')
        .slice(1);
  return [...new Set([from.namespace || from.name, ...labels.slice(-1).filter(isDnsLabel), 'kube-system'])];
}
