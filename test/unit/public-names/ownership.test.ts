import { describe, expect, test } from 'vitest';
import { world } from '../../support/engine.js';
import {
  balanced,
  dnsEndpoint,
  gateway,
  ingress,
  IP1,
  IP2,
  lastOf,
  latest,
  NAME,
  outcomes,
  prefixes,
  route,
} from './support.js';

const TAKEOVER = ['warn record-takeover'];
const CONFLICT = ['warn record-conflict'];
const WILDCARD = '*.example.com';
const SOLVER = { 'acme.cert-manager.io/http01-solver': 'true' };
const CANARY = { 'nginx.ingress.kubernetes.io/canary': 'true' };
const CHALLENGE = `${NAME}/.well-known/acme-challenge/token`;

describe('Ingresses', () => {
  const owner = ingress('a/x', NAME, { at: IP1 });
  const elsewhere = (options = {}) => ingress('b/x', 'b.example.net', { className: 'second', ...options });
  const source = (value, more = {}) => ({ 'ingress-hostname-source': value, ...more });

  test.each([
    ['the same path', ingress('b/x', NAME), TAKEOVER],
    ['the same path, and no class', ingress('b/x', NAME, { className: null }), TAKEOVER],
    ['the same path, kept from external-dns', ingress('b/x', NAME, { annotations: { controller: 'other' } }), TAKEOVER],
    ['another path', ingress('b/x', `${NAME}/api`), []],
    ['another path, and a target', ingress('b/x', `${NAME}/api`, { annotations: { target: IP2 } }), TAKEOVER],
    [
      "another path, and the class's address as target",
      ingress('b/x', `${NAME}/api`, { annotations: { target: IP1 } }),
      [],
    ],
    ['a canary', ingress('b/x', NAME, { annotations: CANARY }), []],
    ['a canary with a target', ingress('b/x', NAME, { annotations: { ...CANARY, target: IP2 } }), TAKEOVER],
    ['a solver on another class', ingress('b/x', CHALLENGE, { className: 'second', labels: SOLVER }), []],
    ["a solver's label on another path", ingress('b/x', NAME, { labels: SOLVER }), TAKEOVER],
    ['a solver with a target', ingress('b/x', CHALLENGE, { labels: SOLVER, annotations: { target: IP2 } }), TAKEOVER],
    ['a TLS host', elsewhere({ tls: [NAME] }), TAKEOVER],
    ['a hostname annotation', elsewhere({ annotations: { hostname: NAME } }), TAKEOVER],
    [
      'an annotation that is switched off',
      elsewhere({ annotations: source('defined-hosts-only', { hostname: NAME }) }),
      [],
    ],
    ['hosts that are switched off', elsewhere({ tls: [NAME], annotations: source('Annotation-Only') }), []],
    ['another controller', ingress('b/x', NAME, { className: 'second', annotations: { controller: 'other' } }), []],
  ])('%s', (_, newcomer, expected) => expect(lastOf([owner, newcomer])).toEqual(expected));

  test('the class may be an annotation, and a final slash makes no other path', () => {
    const annotated = ingress('b/x', `${NAME}/api/`, {
      className: null,
      annotations: { 'kubernetes.io/ingress.class': 'public' },
    });
    expect(latest([ingress('a/x', `${NAME}/api`)]).apply(annotated)).toMatchObject([
      {
        field: 'spec.rules[0].http.paths[0]',
        message: expect.stringContaining('"www.example.com/api/" on ingress class public'),
      },
    ]);
  });

  test('one class with a load balancer for each Ingress or group', () => {
    const group = (name) => ({ className: 'alb', annotations: { 'alb.ingress.kubernetes.io/group.name': name } });
    const pair = (a, b) => [ingress('a/x', NAME, a), ingress('b/x', `${NAME}/api`, b)];
    expect(lastOf(pair(group('one'), group('one')))).toEqual([]);
    expect(lastOf(pair(group('one'), group('two')))).toEqual(TAKEOVER);
    expect(lastOf(pair({ className: 'gce' }, { className: 'gce' }))).toEqual(TAKEOVER);
    expect(outcomes(latest(pair({ at: IP1 }, { at: IP2 })).audit())).toEqual(TAKEOVER);
    expect(latest(pair({ at: IP1 }, { at: [IP2, IP1] })).audit()).toEqual([]);
  });

  test('a path is found beyond the oldest publishers of its host', () => {
    const crowd = Array.from({ length: 200 }, (_, i) => ingress(`team-${i}/x`, `${NAME}/${i}`));
    expect(latest(crowd).apply(ingress('b/x', `${NAME}/199`))).toMatchObject([{ other: { namespace: 'team-199' } }]);
    expect(latest(crowd).audit()).toEqual([]);
  });
});

describe('routes', () => {
  const shared = (listeners = undefined, options = {}) => gateway('infra/gw', listeners, { at: IP1, ...options });
  const pair = (a, b) => [shared(), route('a/x', 'infra/gw', NAME, a), route('b/x', 'infra/gw', NAME, b)];
  const header = { headers: [{ name: 'x-canary', value: 'yes' }] };
  const grpc = (service) => ({ kind: 'GRPCRoute', matches: [{ method: { service } }] });

  test.each([
    ['no matches', {}, { matches: prefixes('/') }, TAKEOVER],
    ['disjoint paths', { matches: prefixes('/a') }, { matches: prefixes('/b') }, []],
    ['one path in common', { matches: prefixes('/a', '/c') }, { matches: prefixes('/b', '/c') }, TAKEOVER],
    ['a canary by header', {}, { matches: [header] }, []],
    ['the same header', { matches: [header] }, { matches: [header] }, TAKEOVER],
    ['another method', { matches: [{ method: 'GET' }] }, { matches: [{ method: 'POST' }] }, []],
    ['the same gRPC service', grpc('a.A'), grpc('a.A'), TAKEOVER],
    ['another gRPC service', grpc('a.A'), grpc('b.B'), []],
    ['the beta version', {}, { apiVersion: 'gateway.networking.k8s.io/v1beta1' }, TAKEOVER],
  ])('on one Gateway with %s', (_, a, b, expected) => expect(lastOf(pair(a, b))).toEqual(expected));

  test('on different listeners of one Gateway they do not meet', () => {
    const objects = (section) => [
      shared([{}, { port: 443 }]),
      route('a/x', 'infra/gw/l0', NAME),
      route('b/x', section, NAME),
    ];
    expect(lastOf(objects('infra/gw/l1'))).toEqual([]);
    expect(lastOf(objects({ namespace: 'infra', name: 'gw', port: 443 }))).toEqual([]);
    expect(lastOf(objects('infra/gw'))).toEqual(TAKEOVER);
  });

  const selecting = (team) => ({
    allowedRoutes: { namespaces: { from: 'Selector', selector: { matchLabels: { team } } } },
  });
  test.each([
    ['any hostname', {}, TAKEOVER],
    ['a wildcard over it', { hostname: '*.com' }, TAKEOVER],
    ['another hostname', { hostname: '*.example.net' }, []],
    ['another protocol', { protocol: 'TLS' }, []],
    ['only its own namespace', { allowedRoutes: {} }, []],
    ['only other kinds', { allowedRoutes: { namespaces: { from: 'All' }, kinds: [{ kind: 'GRPCRoute' }] } }, []],
    ['a selector that matches', selecting('b'), TAKEOVER],
    ['a selector that does not', selecting('c'), []],
  ])('a listener that takes %s', (_, listener, expected) => {
    const namespace = { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'b', labels: { team: 'b' } } };
    const [service, attached] = [balanced('a/x', NAME), route('b/x', 'infra/gw', NAME)];
    expect(lastOf([namespace, shared([listener]), service, attached])).toEqual(expected);
    expect(lastOf([namespace, shared([listener]), attached, service])).toEqual(expected);
  });

  test.each([[[]], [[WILDCARD]]])("a route with the hostnames %j publishes its listener's", (hostnames) => {
    const objects = [shared([{ hostname: NAME }]), route('a/x', 'infra/gw', hostnames)];
    expect(lastOf([...objects, balanced('b/x', NAME)])).toEqual(TAKEOVER);
    expect(lastOf([balanced('b/x', NAME), ...objects])).toEqual(TAKEOVER);
    expect(lastOf([...objects, balanced('b/x', 'other.example.com')])).toEqual([]);
  });

  test("a route that names a listener's hostname takes it from one that inherits it", () => {
    const objects = [shared([{ hostname: NAME }, {}]), route('a/x', 'infra/gw/l0', [])];
    expect(lastOf([...objects, route('b/x', 'infra/gw', NAME)])).toEqual(TAKEOVER);
    expect(lastOf([...objects, route('b/x', 'infra/gw', [])])).toEqual(TAKEOVER);
    expect(lastOf([...objects, route('b/x', 'infra/gw/l1', NAME)])).toEqual([]);
  });

  test("a write to a Gateway that hands another's name to its own route", () => {
    const cluster = latest([balanced('a/x', NAME), gateway('b/gw'), route('b/x', 'b/gw', [])]);
    expect(cluster.apply(gateway('b/gw', [{ hostname: NAME }]))).toMatchObject([
      { rule: 'record-takeover', field: 'spec.listeners[0].hostname' },
    ]);
    expect(cluster.audit()).toMatchObject([{ kind: 'HTTPRoute', namespace: 'b' }]);
  });

  test("a place on the owner's Gateway does not excuse a second Gateway", () => {
    const objects = [shared(), gateway('b/gw', undefined, { at: IP2 }), route('a/x', 'infra/gw', NAME)];
    expect(lastOf([...objects, route('b/x', ['infra/gw', 'b/gw'], NAME, { matches: prefixes('/b') })])).toEqual(
      TAKEOVER,
    );
  });

  test('a Gateway that is hidden from external-dns publishes none of its routes', () => {
    const hidden = shared(undefined, { annotations: { controller: 'other' } });
    expect(lastOf([hidden, balanced('a/x', NAME), route('b/x', 'infra/gw', NAME)])).toEqual([]);
  });

  test("the Gateway's target replaces its addresses", () => {
    const objects = (target) => [
      shared(undefined, { annotations: { target } }),
      route('a/x', 'infra/gw', NAME),
      dnsEndpoint('b/x', [NAME, 'A', [IP2]]),
    ];
    expect(lastOf(objects(IP2))).toEqual([]);
    expect(lastOf(objects(IP1))).toEqual(TAKEOVER);
  });

  test("two routes on the same two Gateways, a mesh's route, and one on a ListenerSet", () => {
    const gateways = [shared(), gateway('infra/inner', undefined, { at: IP2 })];
    const owner = route('a/x', ['infra/gw', 'infra/inner'], NAME);
    const others = [
      ['infra/gw', 'infra/inner'],
      { group: '', kind: 'Service', name: 'web' },
      { kind: 'ListenerSet', name: 'own' },
    ];
    for (const parents of others) {
      expect(lastOf([...gateways, owner, route('b/x', parents, NAME, { matches: prefixes('/b') })])).toEqual([]);
    }
  });
});

describe('wildcards', () => {
  const specific = ingress('b/x', NAME);
  const redirect = { rules: [{ filters: [{ type: 'RequestRedirect' }] }] };
  const onGateway = (hostnames, options = {}) => [
    gateway('infra/gw', [{ hostname: WILDCARD }]),
    route('a/x', 'infra/gw', hostnames, options),
    route('b/x', 'infra/gw', NAME),
  ];

  test.each([
    ['served on the same class', [ingress('a/x', WILDCARD), specific], TAKEOVER],
    ['served on the same Gateway', onGateway(WILDCARD), TAKEOVER],
    ['several labels up', [balanced('a/x', WILDCARD), balanced('b/x', `a.b.${NAME}`)], TAKEOVER],
    ['over a narrower wildcard', [balanced('a/x', WILDCARD), balanced('b/x', `*.${NAME}`)], TAKEOVER],
    [
      "beyond the namespace's own",
      [balanced('a/x', WILDCARD), balanced('b/w', `*.${NAME}`), balanced('b/x', `a.${NAME}`)],
      [],
    ],
    ['beside the bare domain', [balanced('a/x', WILDCARD), balanced('b/x', 'example.com')], []],
    [
      'listed for a certificate',
      [ingress('a/x', 'a.example.com', { className: 'second', tls: [WILDCARD] }), specific],
      [],
    ],
    ['inherited from a listener', onGateway([]), []],
    ['of a redirect to HTTPS', onGateway(WILDCARD, redirect), []],
    ["of the controller's own Service", [balanced('a/ingress-nginx-controller', WILDCARD, { at: IP1 }), specific], []],
    [
      'over a TXT record',
      [balanced('a/x', WILDCARD), dnsEndpoint('b/x', ['_dmarc.example.com', 'TXT', ['v=DMARC1']])],
      [],
    ],
  ])('a wildcard %s', (_, objects, expected) => expect(lastOf(objects)).toEqual(expected));

  test.each([
    ["another namespace's name", [specific, ingress('a/x', WILDCARD)], TAKEOVER],
    ['a name several labels down', [specific, ingress('a/x', '*.com')], TAKEOVER],
    ["its own namespace's", [specific, ingress('b/y', WILDCARD)], []],
    ['the bare domain', [ingress('b/x', 'example.com'), ingress('a/x', WILDCARD)], []],
    ['a name, only for a certificate', [specific, ingress('a/x', 'a.example.com', { tls: [WILDCARD] })], []],
    ["a name, on the controller's own Service", [specific, balanced('a/traefik', WILDCARD)], []],
    ['a TXT record', [dnsEndpoint('b/x', [NAME, 'TXT', ['text']]), balanced('a/x', WILDCARD)], []],
    [
      'a name behind a crowd of its own',
      [
        ...Array.from({ length: 200 }, (_, i) => ingress(`a/x-${i}`, `${i}.example.com`)),
        specific,
        ingress('a/x', WILDCARD),
      ],
      TAKEOVER,
    ],
  ])('a new wildcard over %s', (_, objects, expected) => expect(lastOf(objects)).toEqual(expected));

  test.each([
    ['*.com', NAME, []],
    ['*.shop', 'www.example.shop', []],
    ['*.co.uk', 'www.example.co.uk', []],
    ['*.example.uk', 'www.example.uk', TAKEOVER],
    ['*.example.co.uk', 'www.example.co.uk', TAKEOVER],
  ])('whether %s holds %s', (wildcard, name, expected) => {
    const objects = [ingress('a/x', wildcard), ingress('b/x', name)];
    expect(lastOf(objects)).toEqual(expected);
    expect(outcomes(latest(objects).audit())).toEqual(expected);
  });

  test("a wildcard that came after others' names is the only one blamed", () => {
    const cluster = latest([specific, ingress('a/x', WILDCARD)], { mode: 'strict' });
    expect(cluster.apply(ingress('b/y', 'new.example.com'))).toEqual([]);
    expect(cluster.audit()).toMatchObject([{ namespace: 'a', other: { namespace: 'b', name: 'x' } }]);
    expect(outcomes(cluster.apply(ingress('a/x', WILDCARD)))).toEqual(TAKEOVER);
  });

  test('an old object is blamed for a new wildcard, and not for the names that came after an old one', () => {
    const update = (before) => lastOf([ingress('a/x', before), specific, ingress('a/x', WILDCARD)], { mode: 'strict' });
    expect(update('example.net')).toEqual(['deny record-takeover']);
    expect(update(WILDCARD)).toEqual([]);
  });

  test('a new wildcard is denied only from ruleset 3, and not in its own reserved domain', () => {
    const objects = [specific, ingress('a/x', WILDCARD)];
    const reservedDomains = [{ domains: ['example.com'], namespaces: ['a'], reason: 'Theirs.' }];
    expect(lastOf(objects, { mode: 'strict', ruleset: 2 })).toEqual(TAKEOVER);
    expect(lastOf(objects, { mode: 'strict', reservedDomains })).toEqual([]);
  });

  test("a new wildcard's message shows nothing of a hidden tenant", () => {
    const [{ message }] = latest([ingress('secret/x', 'secret.example.com')], { hideOtherTenants: true }).apply(
      ingress('a/x', '*.com'),
    );
    expect(message).toContain("*.com covers a name of another namespace's Ingress");
    expect(message).not.toContain('secret');
  });

  test("a new Ingress is expected at its class's address", () => {
    const objects = (at) => [
      dnsEndpoint('a/x', [WILDCARD, 'A', [IP1]]),
      ingress('c/x', 'c.example.net', { at }),
      specific,
    ];
    expect(lastOf(objects(IP1))).toEqual([]);
    expect(lastOf(objects(IP2))).toEqual(TAKEOVER);
  });

  test("a CNAME may be a name for the Ingress's own controller", () => {
    const objects = [
      dnsEndpoint('a/x', [WILDCARD, 'CNAME', ['edge.example.net']]),
      ingress('c/x', 'c.example.com', { at: IP1 }),
    ];
    expect(latest(objects).audit()).toEqual([]);
    expect(lastOf([...objects, specific])).toEqual([]);
  });

  test("a Service can't pass for a controller against an Ingress that has an address", () => {
    expect(lastOf([ingress('a/x', NAME, { at: IP1 }), balanced('b/traefik', NAME)])).toEqual(TAKEOVER);
  });
});

describe('one namespace', () => {
  const pair = (a, b) => [balanced('a/x', NAME, a), balanced('a/y', NAME, b)];
  const sharing = { annotations: { 'metallb.io/allow-shared-ip': 'dns' } };
  const identified = (id) => ({ annotations: { 'set-identifier': id } });
  const records = (a, b) => [dnsEndpoint('a/x', [NAME, ...a]), dnsEndpoint('a/y', [NAME, ...b])];

  test.each([
    ['two load balancers', pair({ at: IP1 }, {}), CONFLICT],
    ['TCP and UDP on one requested address', pair({ at: IP1 }, { loadBalancerIP: IP1 }), []],
    ['TCP and UDP with one sharing key', pair(sharing, sharing), []],
    ['two NodePort Services', pair({ type: 'NodePort' }, { type: 'NodePort' }), []],
    ['two identifiers', pair(identified('a'), identified('b')), []],
    ['one identifier twice', pair(identified('a'), identified('a')), CONFLICT],
    ['two Ingresses of one class', [ingress('a/x', NAME), ingress('a/y', NAME)], []],
    ['two classes', [ingress('a/x', NAME), ingress('a/y', NAME, { className: 'second' })], CONFLICT],
    ['an Ingress and a load balancer', [ingress('a/x', NAME), balanced('a/y', NAME)], CONFLICT],
    [
      "an Ingress and its backend's copy of the annotation",
      [ingress('a/x', NAME), balanced('a/y', NAME, { type: 'ClusterIP' })],
      [],
    ],
    ['two sets of addresses', records(['A', [IP1]], ['A', [IP2]]), CONFLICT],
    ['one set in two orders', records(['A', [IP1, IP2]], ['A', [IP2, IP1]]), []],
    ['one object for each family', records(['A', [IP1]], ['AAAA', ['2001:db8::1']]), []],
    ['two TXT values', records(['TXT', ['a']], ['TXT', ['b']]), []],
  ])('%s', (_, objects, expected) => expect(lastOf(objects)).toEqual(expected));

  test('an audit blames the younger', () => {
    expect(latest(pair({ at: IP1 }, { at: IP2 })).audit()).toMatchObject([{ rule: 'record-conflict', name: 'y' }]);
  });
});

describe('between namespaces', () => {
  const owner = dnsEndpoint('a/x', [NAME, 'A', [IP1]], [NAME, 'MX', ['10 mail.example.com']]);

  test.each([
    ['AAAA', ['2001:db8::1'], TAKEOVER],
    ['A', [IP1, IP2], TAKEOVER],
    ['MX', ['10 mail.example.net'], TAKEOVER],
    ['CNAME', ['edge.example.net'], TAKEOVER],
    ['TXT', ['verification'], []],
  ])('a record of type %s, to %j', (type, targets, expected) => {
    expect(lastOf([owner, dnsEndpoint('b/x', [NAME, type, targets])])).toEqual(expected);
  });

  test("another's set identifier is taken, even beyond the oldest publishers, and that is new in ruleset 2", () => {
    const weighted = (path, id) => balanced(path, NAME, { annotations: { 'set-identifier': id } });
    const crowd = Array.from({ length: 200 }, (_, i) => weighted(`team-${i}/x`, `id-${i}`));
    expect(latest(crowd).apply(weighted('b/x', 'id-199'))).toMatchObject([{ other: { namespace: 'team-199' } }]);
    expect(outcomes(world(crowd, { mode: 'strict', ruleset: 1 }).apply(weighted('b/x', 'id-199')))).toEqual(TAKEOVER);
    expect(lastOf([...crowd, weighted('b/x', 'id-200')])).toEqual([]);
  });

  test("a ClusterIP Service's hostname may take a record, but beside a served host it is a chart's copy", () => {
    const inCluster = balanced('b/x', NAME, { type: 'ClusterIP' });
    for (const [other, expected] of [
      [balanced('a/x', NAME, { at: IP1 }), TAKEOVER],
      [ingress('a/x', NAME, { at: IP1 }), []],
    ]) {
      expect(lastOf([other, inCluster])).toEqual(expected);
      expect(lastOf([inCluster, other])).toEqual(expected);
    }
  });

  test("a namespace's own crowd does not hide another's object", () => {
    const crowd = Array.from({ length: 200 }, (_, i) => dnsEndpoint(`b/x-${i}`, [NAME, 'A', [IP2]]));
    expect(lastOf([...crowd, owner, dnsEndpoint('b/last', [NAME, 'A', [IP2]])])).toEqual(TAKEOVER);
  });

  test("externalIPs that include the owner's address do not hide another", () => {
    const withExternal = (externalIPs) => [balanced('a/x', NAME, { at: IP1 }), balanced('b/x', NAME, { externalIPs })];
    expect(lastOf(withExternal([IP1]))).toEqual([]);
    expect(lastOf(withExternal([IP1, IP2]))).toEqual(TAKEOVER);
  });

  test('an object with both prefixes is compared prefix by prefix', () => {
    const annotations = { 'external-dns.alpha.kubernetes.io/target': IP1, target: IP2 };
    expect(lastOf([ingress('a/x', NAME, { annotations }), ingress('b/x', `${NAME}/b`, { annotations })])).toEqual([]);
  });

  test.each([
    [{ classes: ['inner*'] }, []],
    [{ gateways: ['b/gw'] }, []],
    [{ classes: ['inner', 'public'] }, TAKEOVER],
    [{ classes: ['other'] }, TAKEOVER],
  ])('with the horizon %j', (horizon, expected) => {
    const objects = [
      ingress('a/x', NAME),
      gateway('b/gw', undefined, { className: 'inner' }),
      route('b/x', 'b/gw', NAME),
    ];
    expect(lastOf(objects, { horizons: [{ name: 'private', ...horizon }] })).toEqual(expected);
  });

  test('a crowd in one horizon does not hide the owner in another', () => {
    const crowd = Array.from({ length: 40 }, (_, i) => ingress(`team-${i}/x`, `${NAME}/${i}`, { className: 'inner' }));
    const horizons = [{ name: 'private', classes: ['inner'] }];
    expect(lastOf([...crowd, ingress('a/x', NAME), balanced('b/x', NAME)], { horizons })).toEqual(TAKEOVER);
  });

  test('a grant covers paths and wildcards too', () => {
    const recordGrants = [{ names: [NAME], namespaces: ['b'], reason: 'A migration.' }];
    expect(lastOf([ingress('a/x', [NAME, WILDCARD]), ingress('b/x', NAME)], { recordGrants })).toEqual([]);
  });

  test('the other party can be kept out of every message', () => {
    for (const host of [NAME, WILDCARD]) {
      for (const className of ['public', 'second']) {
        const [{ message }] = latest([ingress('secret/x', host)], { hideOtherTenants: true }).apply(
          ingress('b/x', NAME, { className }),
        );
        expect(message).toMatch(/another namespace's Ingress/i);
        expect(message).not.toContain('secret');
      }
    }
  });
});
