// Corefiles with any mix of faults, of which the greater hide the lesser.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { configMap, deployment, dnsWorld } from '../../support/coredns.js';
import { verdictOf } from '../../support/engine.js';

/** For each fault, the text with it and the text without it. */
const FAULTS = {
  'a duration without a unit': ['reload 30', 'reload 30s'],
  'hosts without fallthrough': ['hosts {\n192.0.2.7 db.example\n}', 'hosts {\n192.0.2.7 db.example\nfallthrough\n}'],
  'an option of a later release': ['errors {\nstacktrace\n}', 'errors'],
  'another option of a later release': ['minimal\nheader {\nresponse set ra\n}', ''],
  'no ready': ['', 'ready'],
  'no forward': ['', 'forward . /etc/resolv.conf'],
  'an acl that may block some pods': ['acl {\nblock\n}', ''],
  'a zone for a TTL': ['cache 30s', 'cache 30'],
  'no reverse zones': ['kubernetes cluster.local {', 'kubernetes cluster.local in-addr.arpa ip6.arpa {'],
  'no reverse fallthrough': ['}', 'fallthrough in-addr.arpa ip6.arpa\n}'],
};
const NAMES = Object.keys(FAULTS);
const CERTAIN = NAMES.slice(0, 2);
const LESSER = ['no forward', 'a zone for a TTL', 'no reverse zones', 'no reverse fallthrough'];

const corefileWith = (faults) =>
  configMap(`.:53 {\n${NAMES.map((name) => FAULTS[name][faults.includes(name) ? 0 : 1]).join('\n')}\n}\n`);

const probed = { readinessProbe: { httpGet: { path: '/ready', port: 8181 } } };
const STOCK = [deployment('1.8.4', probed)];
const workloads = fc.constantFrom(
  STOCK,
  [deployment('1.8.4', { ...probed, image: 'registry.example/dns:v1.8.4' })],
  [],
);
const mode = fc.constantFrom('strict', 'strict', 'enforce', 'warn', 'audit', 'off');
const options = { numRuns: 400, seed: 7 };

const update = (objects, policy, from, to) =>
  dnsWorld([...objects, corefileWith(from)], policy).apply(corefileWith(to));

test('taking a fault out of a Corefile is never denied', () => {
  const shown = new Set();
  fc.assert(
    fc.property(
      workloads,
      mode,
      fc.shuffledSubarray(NAMES, { minLength: 1, maxLength: 6 }),
      (objects, mode, faults) => {
        const findings = update(objects, { mode }, faults, faults.slice(1));
        expect(findings.filter(({ action }) => action === 'deny')).toEqual([]);
        if (mode === 'strict') for (const { rule } of findings) shown.add(rule);
      },
    ),
    options,
  );
  expect([...shown].sort()).toEqual(
    ['ineffective', 'invalid', 'loses-names', 'probe-unanswered'].map((name) => `corefile-${name}`),
  );
});

test('a repair that takes DNS down for certain is denied', () => {
  const enforcing = fc.constantFrom('strict', 'enforce');
  const lesser = fc.shuffledSubarray(LESSER, { minLength: 1 });
  fc.assert(
    fc.property(enforcing, lesser, fc.constantFrom(...CERTAIN), (mode, faults, added) => {
      expect(verdictOf(update(STOCK, { mode }, faults, [...faults.slice(1), added]))).toBe('deny');
    }),
    { ...options, numRuns: 50 },
  );
});

test.each([
  ['no reverse zones', 'no reverse fallthrough'],
  ['no forward', 'no reverse fallthrough'],
  ['hosts without fallthrough', 'no forward'],
  ['a duration without a unit', 'no ready'],
])('strict mode admits the repair of %s, and then tells of %s', (greater, lesser) => {
  expect(verdictOf(update(STOCK, { mode: 'strict' }, [greater, lesser], [lesser]))).toBe('warn');
});

test('strict mode denies a greater fault in place of a lesser one', () => {
  expect(verdictOf(update(STOCK, { mode: 'strict' }, ['no reverse fallthrough'], ['no forward']))).toBe('deny');
});
