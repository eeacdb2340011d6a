import { describe, expect, test } from 'vitest';
import { world } from '../../support/engine.js';
import { balanced, dnsEndpoint, gateway, ingress, IP1, IP2, lastOf, latest, NAME, outcomes, route } from './support.js';

const INVALID = ['deny record-invalid'];
const DOUBTFUL = ['warn record-invalid'];
const IGNORED = ['warn record-ignored'];
const CLASSIC = 'a1-2.eu-west-1.elb.amazonaws.com';
const NETWORK = 'a1-2.elb.eu-west-1.amazonaws.com';

const TARGETED = {
  Service: (target, at = undefined) => balanced('a/x', NAME, { annotations: { target }, at }),
  Ingress: (target, at = undefined) => ingress('a/x', NAME, { annotations: { target }, at }),
  Gateway: (target, at = undefined) => gateway('a/x', undefined, { annotations: { target }, at }),
};

describe.each(Object.entries(TARGETED))('the target of a %s', (_, targeted) => {
  test.each([
    ['edge.example.net.', []],
    [`${IP1}, 2001:db8::1`, []],
    [`edge.example.net,${IP1}`, INVALID],
    ['a.example.net,b.example.net', INVALID],
    [`${IP1}:80`, INVALID],
    ['203.0.113.256', IGNORED],
  ])('%s', (target, expected) => expect(lastOf([targeted(target)])).toEqual(expected));

  test.each([
    [CLASSIC, ['deny record-pinned']],
    [NETWORK, []],
    ['203.0.113.1.nip.io', []],
    [IP2, []],
    ['a1-2.cn-north-1.elb.amazonaws.com.cn', ['deny record-pinned']],
    ['a1-2.elb.us-iso-east-1.c2s.ic.gov', []],
    ['203-0-113-1.lb.fr-par.scw.cloud', []],
    ['nb-203-0-113-1.newark.nodebalancer.linode.com', []],
    ['edge.example.net', ['warn record-pinned']],
    ['edge.elb.example.net', ['warn record-pinned']],
  ])('pinned while the status shows %s', (at, expected) => {
    expect(lastOf([targeted('', at), targeted(IP1, at)])).toEqual(expected);
  });

  test('pinned addresses may be dropped or reordered, and none swapped', () => {
    const nine = Array.from({ length: 9 }, (_, i) => `203.0.113.${i + 1}`);
    const denied = (addresses) =>
      latest([targeted(nine.join(), CLASSIC)])
        .apply(targeted(addresses.join(), CLASSIC))
        .filter(({ action }) => action === 'deny');
    expect(denied(nine.toReversed())).toEqual([]);
    expect(denied(nine.slice(1))).toEqual([]);
    expect(denied(nine.with(8, '203.0.113.77'))).toMatchObject([{ message: expect.stringContaining('203.0.113.77') }]);
  });
});

test("an application load balancer's addresses are not proved to be the pinned ones", () => {
  const pinned = (annotations, at = undefined) =>
    latest([ingress('a/x', NAME, { className: 'alb', at })])
      .apply(ingress('a/x', NAME, { className: 'alb', annotations: { target: IP1, ...annotations } }))
      .map(({ action }) => action);
  const frontend = { 'alb.ingress.kubernetes.io/enable-frontend-nlb': 'true' };
  expect(pinned({})).toEqual(['warn']);
  expect(pinned({}, CLASSIC)).toEqual(['deny']);
  expect(pinned(frontend)).toEqual([]);
  expect(pinned(frontend, CLASSIC)).toEqual([]);
  expect(pinned({}, [CLASSIC, NETWORK])).toEqual([]);
});

describe('a CNAME to itself', () => {
  test.each([
    ['a Service', [TARGETED.Service('WWW.example.com.')]],
    ['an ExternalName Service', [balanced('a/x', NAME, { type: 'ExternalName', externalName: NAME })]],
    ['a DNSEndpoint', [dnsEndpoint('a/x', [NAME, 'CNAME', [NAME]])]],
    ['an Ingress', [TARGETED.Ingress(NAME)]],
    ['a route', [TARGETED.Gateway(NAME), route('b/x', 'a/x', NAME)]],
  ])('on %s is denied from ruleset 2', (_, objects) => {
    expect(lastOf(objects)).toEqual(INVALID);
    expect(outcomes(world(objects.slice(0, -1), { ruleset: 1 }).apply(objects.at(-1)))).toEqual(DOUBTFUL);
  });

  test("is a warning where a load balancer's status implies it", () => {
    const annotations = { 'service.beta.kubernetes.io/do-loadbalancer-hostname': NAME };
    expect(lastOf([balanced('a/x', NAME, { annotations })])).toEqual(DOUBTFUL);
    expect(lastOf([balanced('a/x', NAME, { annotations: { ...annotations, target: IP1 } })])).toEqual([]);
  });

  test('is a warning for a host that only the certificate has', () => {
    const options = { tls: [NAME, 'example.com'], annotations: { target: 'example.com' } };
    expect(lastOf([ingress('a/x', NAME, options)])).toEqual(DOUBTFUL);
  });

  test('is not a wildcard that points at a name under it', () => {
    expect(lastOf([dnsEndpoint('a/x', ['*.example.com', 'CNAME', [NAME]])])).toEqual([]);
  });
});

describe("the record that a load balancer's status implies", () => {
  const beside = (at, type, target) =>
    lastOf([ingress('a/x', NAME, { at }), dnsEndpoint('a/y', [NAME, type, [target]])]);

  test('is a CNAME, which must stand alone', () => {
    expect(beside('edge.example.net', 'A', IP1)).toEqual(DOUBTFUL);
    expect(beside('edge.example.net', 'TXT', 'text')).toEqual(DOUBTFUL);
    expect(beside('edge.example.net', 'CNAME', 'edge.example.net')).toEqual([]);
  });

  test("is an alias for one of AWS's, and an address where it has both", () => {
    expect(beside(NETWORK, 'TXT', 'text')).toEqual([]);
    expect(beside(NETWORK, 'A', IP1)).toEqual(DOUBTFUL);
    expect(beside(['edge.example.net', IP1], 'TXT', 'text')).toEqual([]);
  });

  test('is invalid for two hostnames', () => {
    expect(outcomes(latest([ingress('a/x', NAME, { at: ['a.example.net', 'b.example.net'] })]).audit())).toEqual(
      DOUBTFUL,
    );
  });
});

test.each([
  ['A', 'edge.example.net', 'MX', []],
  ['A', 'edge.example.net', 'AAAA', []],
  ['A', 'edge.example.net', 'A', INVALID],
  ['AAAA', 'edge.example.net', 'A', []],
  [undefined, CLASSIC, 'MX', []],
  [undefined, NETWORK, 'MX', []],
  [undefined, 'd1.cloudfront.net', 'MX', []],
  [undefined, 'bucket.s3.amazonaws.com', 'MX', INVALID],
  ['false', CLASSIC, 'MX', INVALID],
])('a CNAME with alias %s to %s, beside %s', (value, target, type, expected) => {
  const other = { A: IP1, AAAA: '2001:db8::1', MX: '10 mail.example.com' }[type];
  const options = { providerSpecific: value && [{ name: 'alias', value }] };
  expect(lastOf([dnsEndpoint('a/x', [NAME, type, [other]], [NAME, 'CNAME', [target], options])])).toEqual(expected);
});

describe('room for the ownership record', () => {
  const named = (length) => `${'a'.repeat(length)}.example.com`;
  const record = (length, type, target) => dnsEndpoint('a/x', [named(length), type, [target]]);

  test.each([
    ['A', IP1, 61],
    ['AAAA', '2001:db8::1', 58],
    ['CNAME', 'edge.example.net', 57],
  ])('a record of type %s to %s has %i characters', (type, target, room) => {
    expect(lastOf([record(room, type, target)])).toEqual([]);
    expect(latest([]).apply(record(room + 1, type, target))).toMatchObject([
      { action: 'warn', message: expect.stringContaining(`leaves room for ${room}.`) },
    ]);
  });

  test('on other kinds, and in the whole name', () => {
    expect(lastOf([ingress('a/x', named(58))])).toEqual(DOUBTFUL);
    expect(lastOf([route('a/x', 'a/gw', named(58))])).toEqual(DOUBTFUL);
    expect(lastOf([ingress('a/x', `${'a.'.repeat(124)}com`)])).toEqual(DOUBTFUL);
    expect(lastOf([ingress('a/x', named(64))])).toEqual(INVALID);
  });

  test.each([
    ['k8s-', 58, DOUBTFUL],
    ['k8s.', 61, []],
    ['%{record_type}.', 63, []],
  ])('with the prefix %s, and %i characters', (txtPrefix, length, expected) => {
    expect(lastOf([record(length, 'A', IP1)], { externalDns: { txtPrefix } })).toEqual(expected);
  });
});

test("a template's placeholder in a host is left to whatever fills it in", () => {
  expect(lastOf([ingress('a/x', 'www.${DOMAIN}')])).toEqual([]);
});

describe('what external-dns ignores', () => {
  const withTtl = (ttl) => [
    balanced('a/x', NAME, { annotations: { ttl } }),
    ingress('a/x', NAME, { annotations: { ttl } }),
    route('a/x', 'a/gw', NAME, { annotations: { ttl } }),
  ];

  test.each(['60', '+60', '1m', '1h30m', '1.5s', '2147483647', ''])('the TTL %j is fine', (ttl) => {
    for (const object of withTtl(ttl)) expect(lastOf([object])).toEqual([]);
  });

  test.each(['0', '-5', '-1m', '500ms', '1d', '60 ', '1.5', '1m30', 'auto', '2147483648'])(
    'the TTL %j is not',
    (ttl) => {
      for (const object of withTtl(ttl)) expect(lastOf([object])).toEqual(IGNORED);
    },
  );

  test.each([
    ['A', IP1, ['edge.example.net', '2001:db8::1', '203.0.113.01', `${IP1}.`]],
    ['AAAA', '2001:db8::1', [IP1]],
    ['CNAME', 'edge.example.net.', [IP1]],
    ['MX', '10 mail.example.com.', ['mail.example.com', '65536 mail.example.com']],
    ['SRV', '10 5 5060 sip.example.com.', ['10 5 5060 sip.example.com', '10 5060 sip.example.com.']],
    ['NS', 'ns.example.net', ['ns.example.net.']],
    ['NAPTR', '1 1 "S" "SIP+D2U" "" _sip._udp.example.com.', ['1 1 "S" "SIP+D2U" "" _sip._udp.example.com']],
  ])('targets of type %s', (type, good, bad) => {
    expect(lastOf([dnsEndpoint('a/x', [NAME, type, [good]])])).toEqual([]);
    for (const target of bad) expect(lastOf([dnsEndpoint('a/x', [NAME, type, [target]])])).toEqual(IGNORED);
  });

  const alias = { providerSpecific: [{ name: 'alias', value: 'true' }] };
  test.each([
    [[NAME, 'a', [IP1]], 'recordType'],
    [[NAME, undefined, [IP1]], 'recordType'],
    [[NAME, 'TXT', ['text'], alias], 'providerSpecific'],
    [[NAME, 'PTR', ['host.example.com']], 'dnsName'],
    [[NAME, 'A', [IP1], { recordTTL: -1 }], 'recordTTL'],
    [[NAME, 'A', [IP1, 'x']], 'targets[1]'],
  ])('the endpoint %j', (endpoint, field) => {
    expect(latest([]).apply(dnsEndpoint('a/x', endpoint))).toMatchObject([
      { rule: 'record-ignored', field: `spec.endpoints[0].${field}` },
    ]);
  });

  test('an alias of type A has a name for its target', () => {
    expect(lastOf([dnsEndpoint('a/x', [NAME, 'A', [CLASSIC], alias])])).toEqual([]);
  });

  test("a route's target, unless it repeats the Gateway's", () => {
    const objects = (target) => [TARGETED.Gateway(IP1), route('a/x', 'a/x', NAME, { annotations: { target } })];
    expect(lastOf(objects(IP2))).toEqual(IGNORED);
    expect(lastOf(objects(IP1))).toEqual([]);
  });

  test('an unknown ingress-hostname-source', () => {
    expect(lastOf([ingress('a/x', NAME, { annotations: { 'ingress-hostname-source': 'annotations-only' } })])).toEqual(
      IGNORED,
    );
  });
});
