import { expect, test } from 'vitest';
import { explainPublicName } from '../../../src/model/public-names/explain.js';
import { publicNameLines } from '../../../src/report/public-name.js';
import { balanced, dnsEndpoint, gateway, ingress, IP1, IP2, latest, NAME, route } from './support.js';

const explain = (objects, policy = {}, name = NAME) => explainPublicName(name, latest(objects, policy).context);

test('lists each publisher with its records, oldest first', () => {
  const objects = [
    gateway('infra/gw', [{ hostname: NAME }], { at: 'edge.example.net' }),
    route('a/x', 'infra/gw', []),
    dnsEndpoint('b/x', [NAME, 'A', [IP1]]),
  ];
  const reservedDomains = [{ domains: ['example.com'], namespaces: ['a'], reason: 'Theirs.' }];
  expect(publicNameLines(explain(objects, { reservedDomains }, 'WWW.example.com.'))).toEqual([
    'www.example.com is a public name of:',
    '  HTTPRoute a/x, in spec.parentRefs',
    '    CNAME edge.example.net (follows Gateway infra/gw)',
    '  DNSEndpoint b/x, in spec.endpoints[0].dnsName',
    '    A 203.0.113.1',
    'The record goes to DNSEndpoint b/x: beside another type, external-dns drops the CNAME of HTTPRoute a/x.',
    'The policy reserves it for a.',
  ]);
});

const weighted = (path, id) => balanced(path, NAME, { annotations: { 'set-identifier': id } });

test.each([
  [[ingress('a/x', NAME)], /^Ingress a\/x has the record to itself\.$/],
  [[ingress('a/x', NAME, { annotations: { controller: 'other' } })], /makes no record/],
  [
    [ingress('a/x', NAME), ingress('b/x', NAME)],
    /^They agree.* Ingress a\/x is older than Ingress b\/x, and so normally gets \/\.$/,
  ],
  [[balanced('a/x', NAME, { at: IP1 }), balanced('b/x', NAME, { at: IP2 })], /merges their targets/],
  [[balanced('a/x', NAME, { at: IP1 }), ingress('b/x', NAME, { at: IP2 })], /normally the oldest, Service a\/x/],
  [[balanced('a/x', NAME, { at: IP1 }), balanced('b/x', NAME)], /No address is known yet for Service b\/x/],
  [[weighted('a/x', 'blue'), weighted('b/x', 'green')], /^Set identifier blue: .*green: .*routing policy/],
  [[weighted('a/x', 'blue'), balanced('b/x', NAME)], /refuses a plain record/],
])('says who wins, case %#', (objects, expected) => expect(explain(objects).outcome.join(' ')).toMatch(expected));

test('judges each horizon by itself', () => {
  const objects = [ingress('a/x', NAME, { at: IP1 }), ingress('a/y', NAME, { className: 'inner', at: IP2 })];
  expect(explain(objects, { horizons: [{ name: 'private', classes: ['inner'] }] }).outcome).toEqual([
    'Ingress a/x has the record to itself.',
    'Horizon private: Ingress a/y has the record to itself.',
  ]);
});

test('falls back on the nearest wildcard, and then on nothing', () => {
  expect(explain([balanced('a/x', '*.com'), balanced('b/x', '*.example.com')])).toMatchObject({
    name: '*.example.com',
    publishers: [{ namespace: 'b' }],
  });
  expect(explain([balanced('a/x', 'example.com')])).toBeUndefined();
  expect(explain([balanced('a/x', '*.com')])).toBeUndefined();
});

test('says how many of a crowd it leaves out', () => {
  const { publishers, omitted } = explain(Array.from({ length: 100 }, (_, i) => balanced(`a/x-${i}`, NAME)));
  expect(omitted).toBeGreaterThan(0);
  expect(publishers.length + omitted).toBe(100);
});
