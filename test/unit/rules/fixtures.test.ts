import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { mutations } from '../../../src/mutations/index.js';
import { rules } from '../../../src/rules/index.js';
import { caseCluster, parseObjects, world } from '../../support/engine.js';

const FIXTURES = new URL('../../fixtures/rules/', import.meta.url);
const reference = readFileSync(new URL('../../../docs/rules.md', import.meta.url), 'utf8');

// An object past a limit is too long for a fixture: test/unit/limits.test.ts makes those.

describe.each(rules)('$id', ({ id, operations }) => {
  const folder = new URL(`${id}/`, FIXTURES);
  const files = existsSync(folder) ? readdirSync(folder) : [];
  const isAdmitted = operations.includes('CREATE');

  test('has passing and failing fixtures', () => {
    expect([...new Set(files.map((file) => file.split('-')[0]))].sort()).toEqual(['fail', 'pass']);
  });

  test.each(files)('%s', (file) => {
    const text = readFileSync(new URL(file, folder), 'utf8');
    const objects = parseObjects(text);
    const expected = file.startsWith('fail-') ? [id] : [];
    const rulesIn = (findings) => [...new Set(findings.map(({ rule }) => rule))];

    const policy = { ruleset: 'latest', ...parse(/^# policy: (.+)$/m.exec(text)?.[1] ?? '{}') };
    const cluster = world(caseCluster(), policy);
    expect(rulesIn(objects.flatMap((object) => cluster.apply(object)))).toEqual(isAdmitted ? expected : []);

    const [, name, address] = /^# resolves: (\S+) (\S+)$/m.exec(text) ?? [];
    const stored = world(caseCluster(), policy);
    for (const object of objects) stored.put(stored.mutate(object).object);
    const own = stored
      .audit({ [name]: address === 'NXDOMAIN' ? null : [address] })
      .filter((finding) => objects.some(({ metadata }) => metadata.name === finding.name));
    // What a change has lost, an audit finds missing.
    expect(rulesIn(own)).toEqual(expected.map((rule) => (rule === 'name-lost' ? 'host-unresolvable' : rule)));
  });
});

test.each([...rules, ...mutations])('the reference has a section on $id', ({ id }) => {
  expect(reference).toContain(`\n### ${id}\n`);
});

test('every folder of fixtures belongs to a registered rule', () => {
  expect(readdirSync(FIXTURES).sort()).toEqual(rules.map(({ id }) => id).sort());
});
