// docs/rules.md, from what each rule and mutation says of itself.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { format, resolveConfig } from 'prettier';
import { kinds } from '../../dist/resources/index.js';
import { mutations } from '../../dist/mutations/index.js';
import { rules } from '../../dist/rules/index.js';
import { projectRoot } from '../tools/find.js';

const PAGE = 'docs/rules.md';

const INTRODUCTION = `<!-- Written by \`make generate\` from src/rules and src/mutations. Do not edit. -->

# Rules and mutations

A finding is an error or a warning, and the rule's [mode](policy.md#modes) decides what follows. A problem that an
object already had is only a warning when the object is updated, in every mode. Examples are judged against
[this cluster](../test/fixtures/cases/cluster.yaml).`;

export default async function generate() {
  const page = [
    INTRODUCTION,
    table('Rule', rules),
    table('Mutation', mutations),
    '## Rules',
    ...rules.map((rule) => section(rule, `**Fix.** ${rule.fix}`, example(rule))),
    '## Mutations',
    'A mutation never overwrites what the user set. Switch one off under `mutations` in the policy.',
    ...mutations.map((mutation) => section(mutation)),
  ].join('\n\n');
  const options = await resolveConfig(join(projectRoot, PAGE));
  return { [PAGE]: await format(page, { ...options, parser: 'markdown', proseWrap: 'always' }) };
}

function table(heading, members) {
  return [`| ${heading} | |`, '|-|-|', ...members.map(({ id, summary }) => `| [${id}](#${id}) | ${summary} |`)].join(
    '\n',
  );
}

function section({ id, summary, why, matches, optIn, failClosed }, ...more) {
  const scope = Object.entries(matches).map(
    ([kind, operations]) => `${kind} (${kinds[kind].checkOnly ? '`check` only' : operations.join(', ').toLowerCase()})`,
  );
  const label = optIn ? `, labelled \`${optIn.label}${optIn.value ? `: "${optIn.value}"` : ''}\`` : '';
  const outage = failClosed ? ` ${optIn ? 'An update fails' : 'It fails'} closed.` : '';
  return [`### ${id}`, `${summary} ${why}`, `**Applies to** ${scope.join(', ')}${label}.${outage}`, ...more].join(
    '\n\n',
  );
}

function example({ id }) {
  const folder = join(projectRoot, 'test/fixtures/rules', id);
  const file = readdirSync(folder).find((name) => name.startsWith('fail-'));
  return `<details><summary>An example</summary>\n\n\`\`\`yml\n${readFileSync(join(folder, file), 'utf8')}\`\`\`\n\n</details>`;
}
