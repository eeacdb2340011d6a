import { expect, test } from 'vitest';
import { world } from '../../support/engine.js';
import { balanced, dnsEndpoint, gateway, ingress, IP1, lastOf, latest, outcomes, route } from './support.js';

const DENY = ['deny record-delegation'];
const reserve = (domain, namespace, more = {}) => ({
  domains: [domain],
  namespaces: [namespace],
  reason: 'Theirs.',
  ...more,
});
const reservedDomains = [
  reserve('example.com', 'platform'),
  reserve('shop.example.com', 'shop'),
  reserve('{namespace}.apps.example.com', 'team-*'),
  reserve('old.example.org', 'shop', { expires: '2030-01-01' }),
];
const policy = { reservedDomains };
const SHOP = 'www.shop.example.com';

test.each([
  ['shop', 'shop.example.com', []],
  ['shop', 'A.B.Shop.example.com.', []],
  ['shop', '*.shop.example.com', []],
  ['shop', 'workshop.example.com', DENY],
  ['shop', '*.example.com', DENY],
  ['shop', 'example.net', DENY],
  ['platform', 'www.example.com', []],
  ['platform', '*.apps.example.com', []],
  ['platform', 'tools.apps.example.com', []],
  ['platform', SHOP, DENY],
  ['platform', 'team-a.apps.example.com', DENY],
  ['team-a', 'www.team-a.apps.example.com', []],
  ['team-a', 'www.team-b.apps.example.com', DENY],
  ['other', SHOP, DENY],
  ['other', 'other.apps.example.com', DENY],
  ['other', 'example.net', []],
  ['other', 'old.example.org', []],
])('namespace %s and the name %s', (namespace, name, expected) => {
  expect(lastOf([balanced(`${namespace}/x`, name)], policy)).toEqual(expected);
});

test('* stands for every name that is not reserved otherwise', () => {
  const withRest = (namespace) => ({ reservedDomains: [...reservedDomains, reserve('*', namespace)] });
  expect(lastOf([balanced('shop/x', 'example.net')], withRest('*'))).toEqual([]);
  expect(lastOf([balanced('other/x', SHOP)], withRest('*'))).toEqual(DENY);
  expect(lastOf([balanced('other/x', 'example.net')], withRest('platform'))).toEqual(DENY);
});

test.each([
  ['an internal hostname', [balanced('b/x', '', { annotations: { 'internal-hostname': SHOP } })]],
  ['a TXT record', [dnsEndpoint('b/x', [`_acme-challenge.${SHOP}`, 'TXT', ['token']])]],
  ['a host', [ingress('b/x', SHOP)]],
  ['a host that is kept from external-dns', [ingress('b/x', SHOP, { annotations: { controller: 'other' } })]],
  ['a TLS host', [ingress('b/x', 'example.net', { tls: [SHOP] })]],
  [
    'a wildcard TLS host with a target',
    [ingress('b/x', 'example.net', { tls: ['*.example.com'], annotations: { target: IP1 } })],
  ],
  ['a route whose Gateway is yet to come', [route('b/x', 'b/gw', SHOP)]],
  ['a route that no listener takes yet', [gateway('b/gw', [{ hostname: 'example.net' }]), route('b/x', 'b/gw', SHOP)]],
  ["a listener's hostname", [gateway('b/gw', [{ hostname: SHOP }]), route('b/x', 'b/gw', [])]],
  ["a listener's hostname, written last", [route('b/x', 'b/gw', []), gateway('b/gw', [{ hostname: SHOP }])]],
])('%s counts', (_, objects) => expect(lastOf(objects, policy)).toEqual(DENY));

test("a shared Gateway may listen for its tenants' names, and narrows their wildcards", () => {
  const objects = [route('shop/x', 'platform/gw', '*.example.com'), gateway('platform/gw', [{ hostname: SHOP }])];
  expect(lastOf(objects, policy)).toEqual([]);
  expect(lastOf(objects.toReversed(), policy)).toEqual([]);
});

test("a shared certificate's wildcard is a warning, which doesn't excuse serving it later", () => {
  const cluster = latest([], policy);
  expect(outcomes(cluster.apply(ingress('shop/x', SHOP, { tls: ['*.example.com'] })))).toEqual([
    'warn record-delegation',
  ]);
  expect(outcomes(cluster.apply(ingress('shop/x', [SHOP, '*.example.com'])))).toEqual(DENY);
});

test('the owner is not blamed for a squatter who came first, and the squatter can still be edited', () => {
  const cluster = latest([ingress('b/x', SHOP)], policy);
  expect(cluster.apply(ingress('shop/x', SHOP))).toEqual([]);
  expect(cluster.audit()).toMatchObject([{ rule: 'record-delegation', namespace: 'b', severity: 'error' }]);
  expect(cluster.apply(ingress('b/x', SHOP)).map(({ action }) => action)).not.toContain('deny');
});

test("the owner of a subdomain is not under its parent's wildcard", () => {
  expect(lastOf([ingress('platform/x', '*.example.com'), ingress('shop/x', SHOP)], policy)).toEqual([]);
});

test("a namespace's own names in cluster DNS need no domain", () => {
  const local = (name, domain = 'cluster.local') => [name, `${name}.svc`, `${name}.svc.${domain}`];
  const closed = { reservedDomains: [...reservedDomains, reserve('*', 'platform')] };
  for (const one of [policy, closed]) {
    expect(lastOf([route('shop/x', 'infra/gw', local('hello.shop'))], one)).toEqual([]);
    expect(lastOf([ingress('shop/x', local('hello.shop', 'k8s.test'))], { ...one, clusterDomain: 'k8s.test' })).toEqual(
      [],
    );
    expect(lastOf([ingress('shop/x', 'web-0.web.shop.svc.cluster.local')], one)).toEqual([]);
    expect(lastOf([ingress('shop/x', local('hello.bank'))], one)).toEqual([...DENY, ...DENY, ...DENY]);
    expect(lastOf([ingress('shop/x', 'hello.shop')], one)).toEqual(DENY);
    expect(lastOf([ingress('shop/x', local('www.hello.shop'))], one)).toEqual(DENY);
    expect(lastOf([ingress('com/x', local('example.com'))], one)).toEqual(DENY);
  }
});

test('a record grant opens a name', () => {
  const recordGrants = [{ names: [SHOP], namespaces: ['b'], reason: 'A migration.' }];
  expect(lastOf([ingress('b/x', SHOP)], { ...policy, recordGrants })).toEqual([]);
});

test('the message names the owner unless tenants are hidden, and ruleset 1 only warns', () => {
  const [finding] = world([], { ...policy, ruleset: 1 }).apply(ingress('team-a/x', SHOP));
  expect(finding.action).toBe('warn');
  expect(finding.message).toMatch(
    /is in shop.example.com, which the policy reserves for shop\..*Choose a name in team-a.apps.example.com/,
  );
  expect(latest([], { ...policy, hideOtherTenants: true }).apply(ingress('b/x', SHOP))[0].message).toContain(
    'for other namespaces.',
  );
});
