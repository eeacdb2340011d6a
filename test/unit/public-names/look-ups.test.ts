import { describe, expect, test } from 'vitest';
import { namesToResolve } from '../../../src/model/public-names/public-records.js';
import { buildPolicy } from '../../../src/policy/policy.js';
import { world } from '../../support/engine.js';
import { balanced, dnsEndpoint, gateway, ingress, IP1, IP2, latest, NAME, route } from './support.js';

const EDGE = 'edge.example.net';
const BEHIND_EDGE = [
  ['an Ingress', [ingress('a/x', NAME, { at: EDGE })]],
  ['a route', [gateway('infra/gw', undefined, { at: EDGE }), route('a/x', 'infra/gw', NAME)]],
  ['an ExternalName Service', [balanced('a/x', NAME, { type: 'ExternalName', externalName: EDGE })]],
];

describe.each(BEHIND_EDGE)('the name of %s', (_, objects) => {
  test('is looked up, with its target', () => {
    expect(namesToResolve(latest(objects).cache, buildPolicy())).toEqual([NAME, EDGE]);
  });

  test('is stale if its target lacks one of its addresses, which is an error from ruleset 2', () => {
    const answers = { [NAME]: [IP1, IP2], [EDGE]: [IP1] };
    expect(latest(objects).audit(answers)).toMatchObject([{ rule: 'record-stale', address: IP2, severity: 'error' }]);
    expect(world(objects, { ruleset: 1 }).audit(answers)).toMatchObject([{ severity: 'warning' }]);
  });

  test('dangles if its target does not exist, and not if that has no address or could not be looked up', () => {
    expect(latest(objects).audit({ [NAME]: null, [EDGE]: null })).toMatchObject([
      { rule: 'record-dangling', name: 'x' },
    ]);
    expect(latest(objects).audit({ [NAME]: [], [EDGE]: [] })).toEqual([]);
    expect(latest(objects).audit({ [NAME]: null })).toEqual([]);
  });
});

test.each(['db.shop.svc.cluster.local', 'db.corp.internal', '1234.cfargotunnel.com'])(
  'nobody can claim %s',
  (target) => {
    expect(latest([dnsEndpoint('a/x', [NAME, 'CNAME', [target]])]).audit({ [NAME]: null, [target]: null })).toEqual([]);
  },
);

test("a name behind Cloudflare's proxy is not stale, but can dangle", () => {
  const cluster = latest([ingress('a/x', NAME, { at: EDGE, annotations: { 'cloudflare-proxied': 'true' } })]);
  expect(namesToResolve(cluster.cache, buildPolicy())).toEqual([EDGE]);
  expect(cluster.audit({ [NAME]: [IP1], [EDGE]: [IP2] })).toEqual([]);
  expect(cluster.audit({ [NAME]: [IP1], [EDGE]: null })).toMatchObject([{ rule: 'record-dangling' }]);
});

test('the address of any publisher is current, however many there are', () => {
  const weighted = (i) =>
    balanced(`a/x-${i}`, NAME, { at: `203.0.113.${i}`, annotations: { 'set-identifier': `${i}` } });
  expect(latest(Array.from({ length: 200 }, (_, i) => weighted(i))).audit({ [NAME]: ['203.0.113.199'] })).toEqual([]);
});
