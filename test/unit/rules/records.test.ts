import { describe, expect, test } from 'vitest';
import { namesToResolve } from '../../../src/model/public-names/public-records.js';
import { buildPolicy } from '../../../src/policy/policy.js';
import { outcomes, world } from '../../support/engine.js';
import { dnsEndpoint, loadBalancer } from '../../support/objects.js';

const NAME = 'api.example.com';
const BALANCER = 'lb.example.net';
const OWN_NAME = 'service.beta.kubernetes.io/do-loadbalancer-hostname';
const aws = (key) => `service.beta.kubernetes.io/aws-load-balancer-${key}`;

describe('record-pinned', () => {
  const pinned = { hostname: NAME, target: '203.0.113.4' };

  const [DENY, WARN] = [['deny record-pinned'], ['warn record-pinned']];
  const classic = { ingress: [{ hostname: 'a1-2.eu-west-1.elb.amazonaws.com' }] };

  test.each([
    ["a classic one's hostname", {}, classic, DENY],
    ['an unknown hostname', {}, { ingress: [{ hostname: BALANCER }] }, WARN],
    ['a hostname and an address', {}, { ingress: [{ hostname: BALANCER, ip: '203.0.113.4' }] }, []],
    ['nothing known yet', {}, {}, []],
    ['the class of a network load balancer', {}, { loadBalancerClass: 'eks.amazonaws.com/nlb' }, []],
    ['the annotation for one', { [aws('type')]: 'nlb' }, { ingress: [{ hostname: BALANCER }] }, []],
    ["a name of the user's", { [OWN_NAME]: BALANCER }, { ingress: [{ hostname: BALANCER }] }, []],
    ['an AWS annotation', { [aws('internal')]: 'true' }, {}, WARN],
    ["the AWS controller's annotation", { [aws('scheme')]: 'internet-facing' }, {}, []],
    ['that annotation, but a classic one', { [aws('scheme')]: 'internet-facing' }, classic, DENY],
    ['an AWS annotation, but an address', { [aws('internal')]: 'true' }, { ingress: [{ ip: '203.0.113.4' }] }, []],
    ['an AWS annotation, but another class', { [aws('internal')]: 'true' }, { loadBalancerClass: 'a.io/metal' }, []],
    ['an AWS annotation, but another type', { [aws('internal')]: 'true' }, { type: 'NodePort' }, []],
    ['elastic addresses', { [aws('eip-allocations')]: 'eipalloc-1' }, { ingress: [{ hostname: BALANCER }] }, []],
  ])('IP targets on a load balancer with %s', (_, annotations, spec, expected) => {
    const findings = world([loadBalancer('a/x', annotations, spec)]).apply(
      loadBalancer('a/x', { ...annotations, ...pinned }, spec),
    );
    expect(outcomes(findings)).toEqual(expected);
  });

  test('an old pin stays editable, and a new address does not', () => {
    const cluster = world([loadBalancer('a/x', pinned, classic)]);
    expect(outcomes(cluster.apply(loadBalancer('a/x', pinned)))).toEqual(['warn record-pinned']);
    const [finding] = cluster.apply(loadBalancer('a/x', { ...pinned, target: '2001:db8::1' }));
    expect(finding.action).toBe('deny');
    expect(finding.fix).toMatch(/CNAME.*alias.*each sync/);
  });
});

describe('record-invalid', () => {
  const DENY = ['deny record-invalid'];
  const judge = (object) => outcomes(world([]).apply(object));

  test.each([
    'API.Example.com.',
    '*.example.com',
    '_sip._tcp.example.com',
    'bücher.example',
    'a.example.com, b.example.com,',
    '',
    '0/26.2.0.192.in-addr.arpa',
  ])('the name "%s" is fine', (hostname) => expect(judge(loadBalancer('a/x', { hostname }))).toEqual([]));

  test.each([
    ['a..example.com', 'empty label'],
    ['-a.example.com', 'hyphen'],
    ['a-.example.com', 'hyphen'],
    ['a.*.example.com', '"*"'],
    ['https://example.com', '":"'],
    ['a/b.example.com', '"/"'],
    ['a.example.com,\nb.example.com', '"\\n"'],
    [`${'a'.repeat(64)}.com`, 'more than 63'],
    [`${'a.'.repeat(126)}com`, 'longer than 253'],
  ])('the name %j is malformed', (hostname, cause) => {
    for (const key of ['hostname', 'internal-hostname', 'external-dns.alpha.kubernetes.io/hostname', 'target']) {
      expect(world([]).apply(loadBalancer('a/x', { [key]: hostname }))[0]).toMatchObject({
        action: 'deny',
        description: expect.stringContaining(cause),
      });
    }
  });

  const cname = (target, extra = {}) => [NAME, 'CNAME', [target], extra];
  const alias = { providerSpecific: [{ name: 'alias', value: 'true' }] };
  test.each([
    ['a CNAME with two targets', [[NAME, 'CNAME', ['a.example.net', 'b.example.net']]], DENY],
    ['two CNAMEs', [cname('a.example.net'), cname('b.example.net')], DENY],
    ['one target spelt twice', [cname('a.example.net'), cname('A.example.net.')], []],
    ['two CNAMEs with identifiers', ['a', 'b'].map((id) => cname(`${id}.example.net`, { setIdentifier: id })), []],
    ['a CNAME beside TXT', [cname(BALANCER), [`${NAME}.`, 'TXT', ['text']]], DENY],
    ['an alias beside TXT', [cname(BALANCER, alias), [NAME, 'TXT', ['text']]], []],
    ['an alias beside AAAA', [cname(BALANCER, alias), [NAME, 'AAAA', ['2001:db8::1']]], DENY],
    [
      'A beside TXT',
      [
        [NAME, 'A', ['192.0.2.1', '192.0.2.2']],
        [NAME, 'TXT', ['any text']],
      ],
      [],
    ],
    ['no name', [[undefined, 'A', ['192.0.2.1']]], DENY],
  ])('a DNSEndpoint with %s', (_, records, expected) => {
    expect(judge(dnsEndpoint('a/x', ...records))).toEqual(expected);
  });

  test('the two prefixes do not clash, and targets need no name', () => {
    const old = {
      'external-dns.alpha.kubernetes.io/hostname': NAME,
      'external-dns.alpha.kubernetes.io/target': '192.0.2.1',
    };
    expect(judge(loadBalancer('a/x', { ...old, hostname: NAME, target: BALANCER }))).toEqual([]);
    expect(judge(loadBalancer('a/x', { target: 'a.example.net,b.example.net' }))).toEqual(DENY);
  });

  test('a clash with another object of the namespace is a warning, and not one with its former self', () => {
    const cluster = () => world([dnsEndpoint('a/old', [NAME, 'A', ['192.0.2.1']])]);
    expect(outcomes(cluster().apply(dnsEndpoint('a/new', cname(BALANCER))))).toEqual(['warn record-invalid']);
    expect(cluster().apply(dnsEndpoint('a/new', cname(BALANCER, { setIdentifier: 'new' })))).toEqual([]);
    expect(cluster().apply(dnsEndpoint('a/old', cname(BALANCER)))).toEqual([]);
  });
});

describe('record-takeover', () => {
  const WARN = ['warn record-takeover'];
  const owner = (keys = {}) => loadBalancer('a/x', { hostname: NAME, ...keys });
  const newcomer = (extra = {}) => dnsEndpoint('b/y', ['API.example.com.', 'A', ['192.0.2.1'], extra]);

  test('only another namespace counts, and only strict mode denies', () => {
    expect(outcomes(world([owner()]).apply(newcomer()))).toEqual(WARN);
    expect(outcomes(world([newcomer()]).apply(owner()))).toEqual(WARN);
    expect(outcomes(world([owner()]).apply(loadBalancer('a/other', { hostname: NAME })))).toEqual([
      'warn record-conflict',
    ]);
    expect(outcomes(world([owner()], { mode: 'strict' }).apply(newcomer()))).toEqual(['deny record-takeover']);
    expect(outcomes(world([owner(), newcomer()], { mode: 'strict' }).apply(owner()))).toEqual(WARN);
  });

  test('both must set an identifier', () => {
    expect(world([owner({ 'set-identifier': 'a' })]).apply(newcomer({ setIdentifier: 'b' }))).toEqual([]);
    expect(outcomes(world([owner()]).apply(newcomer({ setIdentifier: 'b' })))).toEqual(WARN);
    expect(outcomes(world([owner({ 'set-identifier': 'a' })]).apply(newcomer()))).toEqual(WARN);
  });

  test.each([
    [{}, []],
    [{ names: ['www.example.com'] }, WARN],
    [{ namespaces: ['c'] }, WARN],
    [{ expires: '2030-01-01' }, WARN],
  ])('a grant with %j', (change, expected) => {
    const recordGrants = [{ names: ['*.Example.com'], namespaces: ['b'], reason: 'A migration.', ...change }];
    expect(outcomes(world([owner()], { recordGrants }).apply(newcomer()))).toEqual(expected);
  });

  test('an audit blames the younger', () => {
    expect(world([newcomer(), owner()]).audit()).toMatchObject([{ name: 'x', other: { name: 'y' } }]);
  });
});

describe('record-stale', () => {
  const behind = (path, hostname) => loadBalancer(path, { hostname: NAME }, { ingress: [{ hostname }] });
  const stale = (objects, answers) =>
    world(objects)
      .audit(answers)
      .filter(({ rule }) => rule === 'record-stale')
      .map(({ address }) => address);

  test('an address of any of its load balancers is current', () => {
    const objects = [behind('a/x', BALANCER), behind('a/y', 'other.example.net')];
    expect(namesToResolve(world(objects).cache, buildPolicy())).toEqual([NAME, BALANCER, 'other.example.net']);
    expect(
      stale(objects, {
        [NAME]: ['192.0.2.1', '192.0.2.2'],
        [BALANCER]: ['192.0.2.1'],
        'other.example.net': ['192.0.2.2'],
      }),
    ).toEqual([]);
  });

  test('addresses copied from a load balancer do not vouch for themselves', () => {
    const objects = [behind('a/x', BALANCER), dnsEndpoint('a/copy', [NAME, 'A', ['192.0.2.1']])];
    expect(stale(objects, { [NAME]: ['192.0.2.1'], [BALANCER]: ['192.0.2.2'] })).toEqual(['192.0.2.1', '192.0.2.1']);
  });

  test('a public address in front of a fixed one is current', () => {
    const natted = loadBalancer('a/x', { hostname: NAME, target: '203.0.113.4' }, { ingress: [{ ip: '192.168.0.4' }] });
    expect(stale([natted], { [NAME]: ['203.0.113.4'] })).toEqual([]);
  });

  test('nothing is reported where the destination is unknown', () => {
    const answers = { [NAME]: ['192.0.2.1'] };
    expect(stale([behind('a/x', BALANCER)], answers)).toEqual([]);
    expect(stale([loadBalancer('a/x', { hostname: NAME })], answers)).toEqual([]);
    const onNodes = loadBalancer('a/y', { hostname: NAME }, { type: 'NodePort' });
    expect(stale([behind('a/x', BALANCER), onNodes], { ...answers, [BALANCER]: [] })).toEqual([]);
  });
});
