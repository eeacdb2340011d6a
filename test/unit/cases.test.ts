import { expect, test } from 'vitest';
import { cases, verdictOf, world } from '../support/engine.js';

test.each(cases)('$name', ({ objects, verdict, rule }) => {
  const cluster = world();
  const findings = objects.flatMap((object) => cluster.apply(object));
  expect(verdictOf(findings)).toBe(verdict);
  expect([...new Set(findings.map((finding) => finding.rule))]).toEqual(rule ? [rule] : []);
});
