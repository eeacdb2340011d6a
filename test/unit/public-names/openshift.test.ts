import { expect, test } from 'vitest';
import { explainPublicName } from '../../../src/model/public-names/explain.js';
import { balanced, dnsEndpoint, ingress, lastOf, latest, NAME, openshiftRoute } from './support.js';

const TAKEOVER = ['warn record-takeover'];
const at = 'router-default.apps.example.net';
const owner = openshiftRoute('a/x', NAME, { at });
const wildcard = openshiftRoute('a/x', 'wildcard.example.com', { at, wildcardPolicy: 'Subdomain' });
const rejected = (object, host = object.spec.host) => ({
  ...object,
  status: { ingress: [{ host, routerName: 'default', conditions: [{ type: 'Admitted', status: 'False' }] }] },
});

test.each([
  ['the same host and path', [owner, openshiftRoute('b/x', NAME)], TAKEOVER],
  ['another path', [owner, openshiftRoute('b/x', `${NAME}/api`)], []],
  ['another path in the same namespace', [owner, openshiftRoute('a/y', `${NAME}/api`)], []],
  ['no host yet', [openshiftRoute('a/x', ''), openshiftRoute('b/x', '')], []],
  ['a host under a served wildcard', [wildcard, openshiftRoute('b/x', NAME)], TAKEOVER],
  ['a record under that wildcard, which is not published', [wildcard, balanced('b/x', NAME)], []],
  [
    "a host under the router's own wildcard record",
    [
      dnsEndpoint('dns/x', ['*.example.com', 'CNAME', [at]]),
      openshiftRoute('a/x', 'a.example.net', { at }),
      openshiftRoute('b/x', NAME),
    ],
    [],
  ],
  ['a host that every router has rejected', [rejected(owner), balanced('b/x', NAME)], []],
  ['a new host after a rejection', [rejected(owner, 'old.example.com'), balanced('b/x', NAME)], TAKEOVER],
  ['a host that the router completed', [{ ...owner, spec: { subdomain: 'www' } }, balanced('b/x', NAME)], TAKEOVER],
])('%s', (_, objects, expected) => expect(lastOf(objects)).toEqual(expected));

test('an Ingress agrees with the Route that OpenShift makes of it, whichever has a status', () => {
  for (const [ingressAt, routeAt] of [[], [undefined, at], [at], [at, at]]) {
    const made = openshiftRoute('a/x-abcde', NAME, { at: routeAt });
    made.metadata.ownerReferences = [{ kind: 'Ingress', name: 'x', controller: true }];
    const objects = [ingress('a/x', NAME, { className: 'openshift-default', at: ingressAt }), made];
    expect(lastOf(objects)).toEqual([]);
    expect(latest(objects).audit()).toEqual([]);
  }
});

test('explain names the router', () => {
  const follows = (router) =>
    explainPublicName(NAME, latest([openshiftRoute('a/x', NAME, { at, router })]).context).publishers[0].follows;
  expect(follows('default')).toBe('the default router');
  expect(follows('inner')).toBe('router inner');
});
