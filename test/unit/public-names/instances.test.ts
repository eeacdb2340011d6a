// What follows from the flags of each instance of external-dns.
import { describe, expect, test } from 'vitest';
import { FIRST_CREATED } from '../../../src/meta/object.js';
import { explainPublicName } from '../../../src/model/public-names/explain.js';
import { externalDnsOf } from '../../../src/model/setup/external-dns.js';
import { describeExternalDns } from '../../../src/model/setup/external-dns-summary.js';
import { deployments } from '../../../src/resources/apps/deployment.js';
import {
  balanced,
  dnsEndpoint,
  externalDns,
  gateway,
  ingress,
  IP1,
  IP2,
  lastOf,
  latest,
  NAME,
  route,
} from './support.js';

const [OLD, NEW] = ['external-dns.alpha.kubernetes.io/', 'external-dns.kubernetes.io/'];
const AWS = '--source=service --source=ingress --source=crd --source=gateway-httproute --provider=aws';
const TAKEOVER = ['warn record-takeover'];
const FLAGS = ['warn external-dns-flags'];
const UNPUBLISHED = ['warn record-unpublished'];
const SHOP = { reservedDomains: [{ domains: ['example.com'], namespaces: ['shop'], reason: 'Theirs.' }] };

const found = (objects, policy = {}) => externalDnsOf({ ...latest(objects, policy).context });
const explained = (objects, name = NAME) => explainPublicName(name, latest(objects).context);
const annotated = (path, annotations, spec = { type: 'LoadBalancer' }) => {
  const [namespace, name] = path.split('/');
  return { apiVersion: 'v1', kind: 'Service', metadata: { namespace, name, annotations }, spec };
};
const site = (path, at, options = {}) => ingress(path, NAME, { at, className: path, ...options });
const rivals = [site('a/x', IP1, { labels: { zone: 'lan' } }), site('b/x', IP2, { labels: { zone: 'wan' } })];

describe('finding an instance', () => {
  test('reads arguments in both forms, and variables that no argument hides', () => {
    const env = [
      { name: 'ZONE', value: 'example.com' },
      { name: 'EXTERNAL_DNS_SOURCE', value: 'ingress\ncrd' },
      { name: 'EXTERNAL_DNS_PROVIDER', value: 'google' },
      { name: 'EXTERNAL_DNS_TXT_PREFIX', valueFrom: { secretKeyRef: { name: 'dns', key: 'prefix' } } },
    ];
    const deployment = externalDns('--provider aws --domain-filter=$(ZONE) --no-dry-run', {
      env,
      tag: '0.15.1-debian-12-r1',
    });
    expect(found([deployment]).map(describeExternalDns)).toEqual([
      `Deployment kube-system/external-dns: version 0.15.1; provider aws; sources ingress, crd; annotation prefix ${OLD}; ` +
        'record types A, AAAA, CNAME; --domain-filter example.com; --txt-prefix unknown',
    ]);
  });

  test('keeps no credentials', () => {
    const record = deployments.read(externalDns(`${AWS} --rfc2136-tsig-secret=hunter2`));
    expect(JSON.stringify(record.externalDns)).not.toContain('hunter2');
  });

  test.each([
    [{ tag: 'v0.21.0' }, '', OLD],
    [{ tag: 'v0.22.0@sha256:0' }, '', NEW],
    [{ tag: 'latest' }, '', undefined],
    [{ envFrom: [{ configMapRef: { name: 'flags' } }] }, '', undefined],
    [{ envFrom: [{ secretRef: { name: 'keys' } }] }, '', NEW],
    [{}, '--annotation-prefix=${PREFIX}', undefined],
    [{}, '--annotation-prefix=lan.example.com/', 'lan.example.com/'],
  ])('with %j and %j, its prefix is %s', (options, flag, prefix) => {
    expect(found([externalDns(`${AWS} ${flag}`, options)])).toMatchObject([{ prefix }]);
  });

  test('a provider or an operator is none', () => {
    for (const name of ['external-dns-unifi-webhook', 'external-dns-operator'])
      expect(found([externalDns(AWS, { image: `example.invalid/${name}:v0.1.0` })])).toEqual([]);
  });

  test("a tenant's counts only where the policy names its namespace, or in manifests", () => {
    const imitation = externalDns('--source=crd', { path: 'b/external-dns' });
    expect(lastOf([imitation, ...rivals])).toEqual(TAKEOVER);
    expect(lastOf([imitation, ...rivals], { externalDns: { namespaces: ['b'] } })).toEqual([]);
    const { cache, context } = latest([]);
    cache.put(deployments, { ...deployments.read(imitation), created: FIRST_CREATED });
    expect(externalDnsOf(context)).toHaveLength(1);
  });

  test("the policy's take the place of those that are found", () => {
    const instances = [{ name: 'hub', version: '0.22.0', args: AWS.split(' ') }];
    expect(lastOf([externalDns('--source=crd'), ...rivals], { externalDns: { instances } })).toEqual(TAKEOVER);
  });
});

describe('who publishes a name', () => {
  test.each([
    ['--source=service', 'has no --source=ingress'],
    [`${AWS} --namespace=b`, 'leaves it out by --namespace=b'],
    [`${AWS} --label-filter=zone!=lan`, 'leaves it out by --label-filter=zone!=lan'],
    [`${AWS} --annotation-filter=public`, 'leaves it out by --annotation-filter=public'],
    [`${AWS} --ingress-class=edge`, 'leaves it out by --ingress-class=edge'],
    [`${AWS} --domain-filter=ample.com`, 'leaves it out by --domain-filter=ample.com'],
    [`${AWS} --exclude-domains=.example.com`, 'leaves it out by --exclude-domains=.example.com'],
    [`${AWS} --exclude-record-types=A`, 'does not have A among its --managed-record-types'],
    [`${AWS} --dry-run`, 'runs with --dry-run'],
  ])('not an instance with %s, which lifts no reserved domain', (args, why) => {
    const instance = externalDns(args);
    expect(explained([instance, rivals[0]]).outcome).toEqual([
      'external-dns makes no record of it.',
      `Ingress a/x: external-dns (Deployment kube-system/external-dns) ${why}.`,
    ]);
    expect(lastOf([instance, ...rivals])).toEqual([]);
    expect(lastOf([instance, rivals[0]], SHOP)).toEqual(['deny record-delegation']);
  });

  test.each([
    '--domain-filter=Example.com.',
    '--domain-filter=.',
    '--domain-filter=$(UNSET)',
    '--domain-filter=example.org --regex-domain-filter=com$',
    '--label-filter=zone',
  ])('an instance with %s', (flags) => {
    expect(lastOf([externalDns(`${AWS} ${flags}`), ...rivals])).toEqual(TAKEOVER);
  });

  test('labels that are too many to keep pass every filter', () => {
    const labels = Object.fromEntries(Array.from({ length: 65 }, (_, index) => [`l${index}`, '']));
    const objects = [externalDns(`${AWS} --label-filter=zone`), rivals[0], site('b/x', IP2, { labels })];
    expect(lastOf(objects)).toEqual(TAKEOVER);
  });

  test.each([
    ['--provider=aws', '--provider=rfc2136', []],
    ['--provider=aws --aws-zone-type=private', '--provider=aws --aws-zone-type=public', []],
    ['--provider=aws --aws-zone-type=private', '--provider=aws', TAKEOVER],
    ['--provider=aws --txt-owner-id=a', '--provider=aws --txt-owner-id=b', TAKEOVER],
  ])('two instances with %s and %s', (lan, wan, expected) => {
    const instances = Object.entries({ lan, wan }).map(([zone, flags]) =>
      externalDns(`--source=ingress --label-filter=zone=${zone} ${flags}`, { path: `external-dns/${zone}` }),
    );
    expect(lastOf([...instances, ...rivals])).toEqual(expected);
    expect(explained([...instances, ...rivals]).outcome).toHaveLength(expected.length > 0 ? 1 : 2);
    const horizons = [{ name: 'one', classes: ['*'] }];
    expect(lastOf([...instances, ...rivals], { horizons })).toEqual(TAKEOVER);
  });

  test("under another prefix, an instance still sees an object's hosts, but not its target", () => {
    const objects = [externalDns(AWS), site('a/x', IP1, { annotations: { [`${OLD}target`]: IP2 } })];
    expect(explained(objects).publishers).toMatchObject([{ published: true, records: [{ targets: [IP1] }] }]);
  });

  test('a custom prefix counts only where an instance reads it, and from ruleset 3', () => {
    const service = annotated('a/x', { 'lan.example.com/hostname': NAME });
    const instance = externalDns(`${AWS} --annotation-prefix=lan.example.com/ --namespace=b`);
    expect(lastOf([service], SHOP)).toEqual([]);
    expect(lastOf([instance, service], SHOP)).toEqual(['deny record-delegation']);
    expect(lastOf([instance, service], { ...SHOP, ruleset: 2 })).toEqual(['warn record-delegation']);
  });

  test('a cluster IP needs its flag', () => {
    const service = annotated('a/x', { [`${NEW}hostname`]: NAME }, { clusterIP: '10.96.0.9' });
    expect(explained([externalDns(AWS), service]).outcome[1]).toContain('has no --publish-internal-services');
    expect(explained([externalDns(`${AWS} --publish-internal-services`), service]).publishers[0].published).toBe(true);
  });

  test('what only that flag publishes is not denied under an earlier ruleset', () => {
    const service = annotated('a/x', { [`${NEW}hostname`]: NAME, [`${NEW}ttl`]: '60' }, { clusterIP: '10.96.0.9' });
    const objects = [externalDns(`${AWS} --publish-internal-services`), ingress('b/x', NAME, { at: IP1 }), service];
    const rules = { 'record-takeover': 'strict' };
    expect(lastOf(objects, { rules })).toEqual(['deny record-takeover']);
    expect(lastOf(objects, { rules, ruleset: 2 })).toEqual(TAKEOVER);
  });

  test('addresses merge only where their TTLs agree', () => {
    const outcome = (ttl) =>
      explained([
        balanced('a/x', NAME, { at: IP1, annotations: { ttl: '60' } }),
        balanced('b/x', NAME, { at: IP2, annotations: { ttl } }),
      ]).outcome[0];
    expect(outcome('1m')).toContain('merges');
    expect(outcome('300')).toContain('Whichever holds the record keeps it');
  });
});

describe('external-dns-flags', () => {
  test.each([
    '--domain-filter=*.example.com',
    '--domain-filter=https://example.com',
    '--domain-filter=a.example.com --exclude-domains=example.com',
    '--regex-domain-filter="example"',
    '--ingress-class=a,b',
    '--namespace=a,b',
    '--gateway-name=infra/edge',
    '--managed-record-types=A,TXT',
    '--label-filter=zone=a,zone=b',
    '--label-filter=zone,!zone',
    '--annotation-filter="zone=a"',
    '--annotation-prefix=lan.example.com',
  ])('%s can match nothing', (flags) => {
    expect(lastOf([externalDns(`${AWS} ${flags}`)])).toEqual(FLAGS);
  });

  test.each([
    '--domain-filter=.example.com',
    '--domain-filter=',
    '--namespace=',
    '--label-filter=zone in (a, b),zone!=a,!old',
    '--label-filter=size>1',
  ])('%s is fine', (flag) => expect(lastOf([externalDns([...AWS.split(' '), flag])])).toEqual([]));

  const upgraded = (objects, flags = '') =>
    lastOf([externalDns(AWS, { tag: 'v0.21.0' }), ...objects, externalDns(`${AWS} ${flags}`)]);
  const old = annotated('a/x', { [`${OLD}hostname`]: NAME });

  test('an upgrade past annotations that are in use', () => {
    expect(upgraded([old])).toEqual(FLAGS);
    expect(
      upgraded([gateway('a/gw', [{}], { annotations: { [`${OLD}target`]: IP1 } }), route('a/x', 'a/gw', NAME)]),
    ).toEqual(FLAGS);
    expect(upgraded([annotated('a/x', { [`${OLD}hostname`]: NAME, [`${NEW}ttl`]: '60' })])).toEqual(FLAGS);
    expect(upgraded([annotated('a/x', { [`${OLD}hostname`]: NAME, [`${NEW}hostname`]: NAME })])).toEqual([]);
    expect(upgraded([old], `--annotation-prefix=${OLD}`)).toEqual([]);
    expect(upgraded([old], '--annotation-prefix=lan.example.com/')).toEqual(FLAGS);
  });

  test('a second instance may read another prefix than the first', () => {
    const first = externalDns(AWS, { tag: 'v0.21.0', path: 'kube-system/first' });
    expect(lastOf([first, old, externalDns(AWS)])).toEqual([]);
    expect(lastOf([old, externalDns(`${AWS} --annotation-prefix=lan.example.com/`)])).toEqual([]);
  });

  test('an update that drops a name, unless another instance has it', () => {
    const objects = [externalDns(AWS), rivals[0], externalDns(`${AWS} --ingress-class=edge`)];
    expect(lastOf(objects)).toEqual(FLAGS);
    expect(lastOf([externalDns(AWS, { path: 'kube-system/other' }), ...objects])).toEqual([]);
  });

  test("a tenant's instance learns nothing of other objects", () => {
    expect(lastOf([old, externalDns(AWS, { path: 'b/external-dns' })])).toEqual([]);
  });
});

describe('records that an instance would not make', () => {
  test('annotations of another release', () => {
    const service = annotated('a/x', { [`${OLD}hostname`]: NAME });
    expect(lastOf([externalDns(AWS), service])).toEqual(UNPUBLISHED);
    expect(lastOf([externalDns(AWS, { tag: 'latest' }), service])).toEqual([]);
    expect(lastOf([externalDns('--source=ingress'), service])).toEqual([]);
  });

  test('with no instance in sight, only explain tells of a type that needs a flag', () => {
    const text = dnsEndpoint('a/x', [NAME, 'TXT', ['hello']]);
    expect(lastOf([text])).toEqual([]);
    expect(explained([text]).outcome[1]).toContain('--managed-record-types');
  });

  const ALIAS = 'a1-2.eu-west-1.elb.amazonaws.com';
  test.each([
    ['', 'v0.22.0', IP1, 61],
    ['--txt-prefix=dns-', 'v0.22.0', IP1, 57],
    ['--txt-suffix=-%{record_type}.own', 'v0.22.0', IP1, 61],
    ['', 'v0.11.0', IP1, 63],
    ['--registry=dynamodb', 'v0.22.0', IP1, 63],
    ['', 'v0.21.0', ALIAS, 57],
    ['', 'v0.22.0', ALIAS, 58],
  ])('with %j, %s leaves a label that points at %s room for %i', (flag, tag, at, room) => {
    const ofLength = (length) =>
      lastOf([externalDns(`${AWS} ${flag}`, { tag }), ingress('a/x', `${'a'.repeat(length)}.example.com`, { at })]);
    expect(ofLength(room)).toEqual([]);
    if (room < 63) expect(ofLength(room + 1)).toEqual(['warn record-invalid']);
  });

  test.each([
    [58, 2, 'warn'],
    [58, 3, 'deny'],
    [62, 2, 'deny'],
  ])("under strict, an instance's prefix and a label of %i with ruleset %i: %s", (length, ruleset, action) => {
    const objects = [
      externalDns(`${AWS} --txt-prefix=dns-`),
      dnsEndpoint('a/x', [`${'a'.repeat(length)}.example.com`, 'A', [IP1]]),
    ];
    expect(lastOf(objects, { ruleset, mode: 'strict' })).toEqual([`${action} record-invalid`]);
  });
});

describe('the TTL by default', () => {
  const ttlWith = (instances, policy = {}) =>
    latest(instances, policy).mutate(balanced('a/x', NAME)).object.metadata.annotations[`${NEW}ttl`];
  const gandi = externalDns('--source=service --provider=gandi', { path: 'kube-system/gandi' });

  test('is 60 only where every provider is known to take it', () => {
    expect(ttlWith([externalDns(AWS)])).toBe('60');
    expect(ttlWith([externalDns(AWS)], { externalDns: { ttl: 120 } })).toBe('120');
    for (const instances of [[], [gandi], [externalDns(AWS), gandi], [externalDns(`${AWS} --min-ttl=5m`)]])
      expect(ttlWith(instances)).toBeUndefined();
  });
});
