// What the engine does for every rule, shown on rules that are made up for the purpose.
import { spawnSync } from 'node:child_process';
import { describe, expect, test } from 'vitest';
import { Catalog, watchedResources } from '../../src/engine/catalog.js';
import { changesOf } from '../../src/engine/request.js';
import { validate } from '../../src/engine/validate.js';
import { memoize } from '../../src/model/memoize.js';
import { buildPolicy } from '../../src/policy/policy.js';
import { namespaces } from '../../src/resources/core/namespace.js';
import { nodes } from '../../src/resources/core/node.js';
import { services } from '../../src/resources/core/service.js';
import { serviceCidrs } from '../../src/resources/networking/service-cidr.js';
import { rules } from '../../src/rules/index.js';
import { caseCluster, outcomes, world } from '../support/engine.js';
import { networkPolicy, service } from '../support/objects.js';

const violation = (more = {}) => ({
  key: 'k',
  severity: 'error',
  field: ['spec'],
  message: 'Bad.',
  fix: 'Mend it.',
  ...more,
});
const ruleWith = (more) => ({
  id: 'made-up',
  ruleset: 1,
  subjects: [services],
  operations: ['CREATE', 'UPDATE'],
  inputs: { required: [] },
  check: () => [violation()],
  ...more,
});

function judge(rule, { policy = {}, unknown = [], object = service('tenant/x'), oldObject = undefined } = {}) {
  const { cache, context } = world([], { ruleset: 1, ...policy });
  for (const [resource, why] of unknown) cache.unknown.set(resource, why);
  const changes = changesOf({ operation: oldObject ? 'UPDATE' : 'CREATE', object, oldObject }, context.policy);
  return validate(changes, context, { catalog: new Catalog([rule]) });
}
const actionOf = ({ findings }) => findings[0]?.action ?? 'none';

describe('rulesets', () => {
  const newRule = ruleWith({ ruleset: 2 });
  const newError = ruleWith({ check: () => [violation({ ruleset: 2 })] });
  const named = { rules: { 'made-up': 'enforce' } };

  test.each([
    [{}, 'warn', 'warn'],
    [{ mode: 'strict' }, 'warn', 'warn'],
    [{ ruleset: 2 }, 'deny', 'deny'],
    [{ ruleset: 'latest' }, 'deny', 'deny'],
    [{ ruleset: undefined }, 'deny', 'deny'],
    [named, 'deny', 'warn'],
    [{ overrides: [{ namespaces: ['tenant'], ...named }] }, 'deny', 'warn'],
    [{ overrides: [{ namespaces: ['shop'], ...named }] }, 'warn', 'warn'],
    [{ overrides: [{ namespaces: ['tenant'], mode: 'strict' }] }, 'warn', 'warn'],
  ])('under %j a new rule gives %s, and a new error of an old rule %s', (policy, ...expected) => {
    expect([newRule, newError].map((rule) => actionOf(judge(rule, { policy })))).toEqual(expected);
  });

  test('a finding says what the latest would deny', () => {
    expect(judge(newRule).findings).toMatchObject([
      { severity: 'warning', description: 'Bad. Ruleset latest would deny this.' },
    ]);
    expect(judge(newRule, { policy: { mode: 'warn' } }).findings[0].description).toBe('Bad.');
  });
});

describe('an unknown input', () => {
  const reading = (resource, more) =>
    ruleWith({
      inputs: { required: [resource] },
      check: (_, { cache }) => (cache.list(resource), [violation()]),
      ...more,
    });
  const resultOf = (rule, resource, why) => {
    const result = judge(rule, { unknown: [[resource, why]] });
    return [actionOf(result), ...result.skipped.map(({ beyondRuleset }) => (beyondRuleset ? 'noted' : 'skipped'))];
  };

  test.each([
    ['left out of the files', reading(nodes), nodes, 'omitted', ['warn', 'skipped']],
    ['forbidden', reading(nodes), nodes, 'forbidden', ['none', 'skipped']],
    ['stale', reading(nodes), nodes, 'stale', ['none', 'skipped']],
    ["another rule's", reading(nodes), namespaces, 'forbidden', ['deny']],
    ['not read this time', ruleWith({ inputs: { required: [nodes] } }), nodes, 'forbidden', ['deny']],
    ['optional', reading(nodes, { inputs: { required: [], optional: [nodes] } }), nodes, 'forbidden', ['deny']],
    ["an address rule's", reading(nodes, { failClosed: true }), nodes, 'omitted', ['deny', 'skipped']],
    ["a later rule's, left out", reading(nodes, { ruleset: 2 }), nodes, 'omitted', ['warn', 'noted']],
    ["a later rule's, forbidden", reading(nodes, { ruleset: 2 }), nodes, 'forbidden', ['none', 'noted']],
    ["a later ruleset's, left out", reading(serviceCidrs), serviceCidrs, 'omitted', ['warn', 'skipped']],
    ["a later ruleset's, forbidden", reading(serviceCidrs), serviceCidrs, 'forbidden', ['none', 'skipped']],
  ])('that is %s', (_, rule, resource, why, expected) => expect(resultOf(rule, resource, why)).toEqual(expected));

  test('counts for a rule that only gets a remembered result', () => {
    const count = memoize(({ cache }) => [...cache.list(nodes)].length);
    const rule = reading(nodes, { check: (_, context) => (count(context), [violation()]) });
    const { cache, context } = world([]);
    cache.unknown.set(nodes, 'omitted');
    const changes = changesOf({ operation: 'CREATE', object: service('a/x') }, context.policy);
    expect(outcomes(validate(changes, context, { catalog: new Catalog([rule, rule]) }).findings)).toEqual([
      'warn made-up',
      'warn made-up',
    ]);
  });

  test("turns no warning into a denial: Namespaces' labels", () => {
    const from = [{ namespaceSelector: { matchLabels: { dns: 'true' } } }];
    const object = networkPolicy('kube-system/x', { ingress: [{ from }] });
    const { cache, context } = world(caseCluster().filter(({ kind }) => kind !== 'Namespace'));
    cache.unknown.set(namespaces, 'omitted');
    const { findings, skipped } = validate(changesOf({ operation: 'CREATE', object }, context.policy), context);
    expect(outcomes(findings)).not.toContain('deny dns-unreachable');
    expect(skipped).toContainEqual(expect.objectContaining({ id: 'dns-unreachable', missing: ['Namespace'] }));
  });
});

describe('ratcheting', () => {
  const byLabel = ruleWith({ check: ({ record }) => JSON.parse(record.labels.found).map(violation) });
  const having = (found) => service('tenant/x', {}, { labels: { found: JSON.stringify(found) } });

  test.each([
    ['the same key in other words', [{}], [{ message: 'Worded anew.', field: ['elsewhere'] }], 'warn'],
    ['another key in the same words', [{}], [{ key: 'other' }], 'deny'],
    ['an error that was a warning', [{ severity: 'warning' }], [{}], 'deny'],
    ['a warning that was an error', [{}], [{ severity: 'warning' }], 'warn'],
    ['a higher degree', [{ degree: 1 }], [{ degree: 2 }], 'deny'],
    ['a lower degree', [{ degree: 2 }], [{ degree: 1 }], 'warn'],
    ['a warning in place of an error', [{}], [{ key: 'other', severity: 'warning' }], 'warn'],
    ['a warning beside an error', [{}], [{ key: 'other', severity: 'warning' }, {}], 'deny'],
    ['a warning in place of a warning', [{ severity: 'warning' }], [{ key: 'other', severity: 'warning' }], 'deny'],
    [
      'harm to another namespace in place of an error',
      [{}],
      [{ key: 'other', severity: 'warning', other: { kind: 'Service', namespace: 'shop', name: 'x' } }],
      'deny',
    ],
    ['what had no effect before', [{ severity: 'latent' }], [{}], 'deny'],
  ])('%s', (_, before, after, action) => {
    expect(
      actionOf(judge(byLabel, { policy: { mode: 'strict' }, object: having(after), oldObject: having(before) })),
    ).toBe(action);
  });
});

test('only the inputs of rules that are on are watched', () => {
  const kindsWith = (...ids) =>
    watchedResources(buildPolicy({ mode: 'off', rules: Object.fromEntries(ids.map((id) => [id, 'warn'])) })).map(
      ({ id }) => id,
    );
  const traffic = rules.filter(({ subjects }) => subjects.some(({ id }) => id === 'NetworkPolicy')).map(({ id }) => id);
  expect(kindsWith('ptr-ambiguous')).toContain('EndpointSlice');
  expect(kindsWith('ptr-ambiguous', 'size-limit')).not.toContain('NetworkPolicy');
  expect(kindsWith(...traffic)).toContain('NetworkPolicy');
});

test('an undeclared read does not compile', () => {
  const options = [
    '--ignoreConfig',
    '--noEmit',
    '--strict',
    '--skipLibCheck',
    '--module',
    'nodenext',
    '--types',
    'node',
  ];
  const { stdout } = spawnSync('npx', ['tsc', ...options, 'test/fixtures/types/undeclared-reads.ts'], {
    encoding: 'utf8',
  });
  expect(stdout.match(/^\S+?\(\d+/gm)).toEqual(
    [20, 21, 22, 23].map((line) => `test/fixtures/types/undeclared-reads.ts(${line}`),
  );
});
