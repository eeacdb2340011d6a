import { expect, test } from 'vitest';
import { world } from '../../support/engine.js';
import { balanced, dnsEndpoint, gateway, ingress, IP1, NAME, outcomes, prefixes, route } from './support.js';

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const hosts = (count) => times(count, (index) => `h${index}.example.com`);
const targets = (count) => times(count, (index) => `10.0.${index >> 8}.${index & 255}`).join();
const paths = (count) => ({ matches: prefixes(...times(count, (index) => `/${index}`)) });

test.each([
  ['a Service', balanced('a/x', times(7000, () => NAME).join(), { annotations: { target: targets(7000) } })],
  ['a DNSEndpoint', dnsEndpoint('a/x', ...hosts(4001).map((name) => [name, 'A', [IP1]]))],
  ['a DNSEndpoint with one long value', dnsEndpoint('a/x', [NAME, 'TXT', ['x'.repeat(256 * 8000)]])],
  ['an Ingress', ingress('a/x', hosts(2001))],
  ['a route', route('a/x', ['a/one', 'a/two', 'a/three'], hosts(16), paths(128))],
  ['a Gateway', gateway('a/x', undefined, { annotations: { target: targets(1000) } })],
])('%s past its limit is refused by that rule alone, and can be stored without harm', (_, object) => {
  expect(outcomes(world([]).apply(object))).toEqual(['deny size-limit']);
  expect(world([object]).audit()).toMatchObject([{ rule: 'size-limit' }]);
});

test("the largest routes that Gateway API's schema allows on two Gateways pass", () => {
  expect(world([]).apply(route('a/x', ['a/one', 'a/two'], hosts(16), paths(128)))).toEqual([]);
  expect(world([]).apply(route('a/x', ['a/one', 'a/two'], hosts(1024), { kind: 'TLSRoute' }))).toEqual([]);
});

test('an audit of many Services with one name reports each once, against the oldest', () => {
  const findings = world(times(300, (index) => balanced(`team-${index}/x`, NAME))).audit();
  expect(findings).toHaveLength(299);
  expect(new Set(findings.map(({ other }) => other.namespace))).toEqual(new Set(['team-0']));
});
