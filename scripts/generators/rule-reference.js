// docs/rules.md, from what each rule and mutation says of itself.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { format, resolveConfig } from 'prettier';
import { inputsOf, resources } from '../../dist/engine/catalog.js';
import { SIZE_LIMIT } from '../../dist/rules/size-limit.js';
import { mutations } from '../../dist/mutations/index.js';
import { rules } from '../../dist/rules/index.js';
import { projectRoot } from '../tools/find.js';

const PAGE = 'docs/rules.md';

const INTRODUCTION = `<!-- Written by \`make generate\` from src/rules and src/mutations. Do not edit. -->

# Rules and mutations

A finding is an error or a warning, and the rule's [mode](policy.md#modes) decides what follows. A rule from a later
[ruleset](policy.md#rulesets) than the policy's only warns. So does a violation that an object already had before an
update, in every mode. Examples are judged against [this cluster](../test/fixtures/cases/cluster.yaml).`;

export default async function generate() {
  const page = [
    INTRODUCTION,
    table(
      ['Rule', 'Ruleset', ''],
      rules.map(({ id, ruleset, docs }) => [`[${id}](#${id})`, ruleset, docs.summary]),
    ),
    table(
      ['Mutation', ''],
      mutations.map(({ id, docs }) => [`[${id}](#${id})`, docs.summary]),
    ),
    '## Rules',
    ...rules.map((rule) => section(rule, `**Fix.** ${rule.docs.fix}`, example(rule))),
    '## Mutations',
    'A mutation never overwrites what the user set. Switch one off under `mutations` in the policy.',
    ...mutations.map((mutation) => section(mutation)),
  ].join('\n\n');
  const options = await resolveConfig(join(projectRoot, PAGE));
  return { [PAGE]: await format(page, { ...options, parser: 'markdown', proseWrap: 'always' }) };
}

function table(headings, rows) {
  return [headings, headings.map(() => '-'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n');
}

const namesOf = (list) =>
  [...new Set(list.map(({ id, checkOnly }) => (checkOnly ? `${id} (\`check\` only)` : id)))].join(', ');

function section(member, ...more) {
  const { id, docs, subjects, operations, optIn, failClosed } = member;
  const label = optIn ? `, labelled \`${optIn.label}${optIn.value ? `: "${optIn.value}"` : ''}\`` : '';
  const outage = failClosed ? ` ${optIn ? 'An update fails' : 'It fails'} closed.` : '';
  const inputs = inputsOf(member).length > 0 ? ` **Reads** ${namesOf(inputsOf(member))}.` : '';
  const scope = `**Applies to** ${namesOf(subjects)}${label}, on ${operations.join(', ').toLowerCase()}.${outage}${inputs}`;
  return [`### ${id}`, `${docs.summary} ${docs.why}`, id === SIZE_LIMIT ? limits() : scope, ...more].join('\n\n');
}

function limits() {
  const figure = (count) => count.toLocaleString('en-US');
  const rows = resources.flatMap(({ id, limit }) =>
    limit ? [[id, limit.unit, figure(limit.perObject), figure(limit.perNamespace)]] : [],
  );
  return table(['Kind', 'What is counted', 'In one object', 'In one namespace'], rows);
}

function example({ id }) {
  // An object past a limit is too long to show.
  if (id === SIZE_LIMIT) return '';
  const folder = join(projectRoot, 'test/fixtures/rules', id);
  const file = readdirSync(folder).find((name) => name.startsWith('fail-'));
  return `<details><summary>An example</summary>\n\n\`\`\`yml\n${readFileSync(join(folder, file), 'utf8')}\`\`\`\n\n</details>`;
}
