import { expect, test } from 'vitest';
import { rules } from '../../src/rules/index.js';
import { cases, verdictOf, world } from '../support/engine.js';

const registered = cases.filter(({ rule }) => !rule || rules.some(({ id }) => id === rule));

test.each(registered)('$name', ({ objects, verdict, rule }) => {
  const cluster = world();
  const findings = objects.flatMap((object) => cluster.apply(object));
  expect(verdictOf(findings)).toBe(verdict);
  expect([...new Set(findings.map((finding) => finding.rule))]).toEqual(rule ? [rule] : []);
});
