// policies/default.yaml and the table of the policy's keys, from the descriptions in its schema.
import { join } from 'node:path';
import { format, resolveConfig } from 'prettier';
import { stringify } from 'yaml';
import { projectRoot } from '../tools/find.js';
import { policyJsonSchema } from './policy-schema.js';

const PAGE = 'docs/policy-keys.md';
const WIDTH = 120;

const inline = (value) =>
  stringify(value, { collectionStyle: 'flow', flowCollectionPadding: false, lineWidth: 0, singleQuote: true }).trim();

const isSection = ({ properties = {} }) => Object.values(properties).some(({ description }) => description);

function explain({ description, items }) {
  const keys = Object.keys(items?.properties ?? {}).map(
    (key) => `\`${key}\`${items.required?.includes(key) ? '' : '?'}`,
  );
  return keys.length > 0 ? `${description} Each entry has ${keys.join(', ')}.` : description;
}

function yamlLines({ properties }, indent = '') {
  return Object.entries(properties).flatMap(([key, schema]) => {
    const wrapped = explain(schema)
      .replaceAll('`', '')
      .match(new RegExp(`\\S.{0,${WIDTH - indent.length - 3}}(?=\\s|$)`, 'g'));
    const lines = [...(indent === '' ? [''] : []), ...wrapped.map((line) => `${indent}# ${line}`)];
    if (isSection(schema)) {
      const isEmpty = Object.values(schema.properties).every((one) => one.default === undefined);
      return [...lines, `${indent}${isEmpty ? '# ' : ''}${key}:`, ...yamlLines(schema, `${indent}  `)];
    }
    const value = schema.default ?? schema.enum?.[0];
    if (value === undefined) return [...lines, `${indent}# ${key}:`];
    const isLong = Array.isArray(value) && inline(value).length > WIDTH / 2;
    return [
      ...lines,
      `${indent}${key}:${isLong ? value.map((item) => `\n${indent}  - ${inline(item)}`).join('') : ` ${inline(value)}`}`,
    ];
  });
}

function rows({ properties }, prefix = '') {
  return Object.entries(properties).flatMap(([key, schema]) => {
    if (isSection(schema))
      return [`| \`${prefix}${key}\` | | ${schema.description} |`, ...rows(schema, `${prefix}${key}.`)];
    const value = schema.default ?? schema.enum?.[0];
    const text = value === undefined ? '' : inline(value);
    const shown = text.length > 45 ? '[A list](../policies/default.yaml)' : text && `\`${text}\``;
    return `| \`${prefix}${key}\` | ${shown} | ${explain(schema)} |`;
  });
}

export default async function generate() {
  const schema = policyJsonSchema();
  const page = [
    '<!-- Written by `make generate` from src/policy. Do not edit. -->',
    '# Policy keys',
    'Only `version` is required. A `?` marks a key that an entry may leave out. [The policy](policy.md) has examples.',
    'A wrong key or value is reported with its line:',
    '```console\n$ dnsguard audit --policy policy.yaml\ndnsguard: policy.yaml:2:1: mode: must be one of strict, enforce, warn, audit, off\n```',
    ['| Key | Default | |', '|-|-|-|', ...rows(schema)].join('\n'),
  ].join('\n\n');
  const policy = [
    '# yaml-language-server: $schema=schema.json',
    '# The built-in policy, with every key spelt out. A policy file needs only `version` and the keys that it changes.',
    '# Written by `make generate` from src/policy. Do not edit.',
    ...yamlLines(schema),
  ];
  return {
    'policies/default.yaml': `${policy.join('\n')}\n`,
    [PAGE]: await format(page, { ...(await resolveConfig(join(projectRoot, PAGE))), parser: 'markdown' }),
  };
}
