import { describe, expect, test } from 'vitest';
import { caseCluster, outcomes, world } from '../../support/engine.js';
import { endpoints, pod, service, slice } from '../../support/objects.js';

describe('dns-service-hijack', () => {
  const DENY = ['deny dns-service-hijack'];
  const WARN = ['warn dns-service-hijack'];
  const kubeDns = (spec = {}) => {
    const stored = caseCluster().find(({ metadata }) => metadata.name === 'kube-dns');
    return { ...stored, spec: { ...stored.spec, ...spec } };
  };
  const withoutResolver = (policy = {}) => {
    const cluster = world(caseCluster(), policy);
    cluster.delete(kubeDns());
    return cluster;
  };
  const joining = (address, options = {}) => slice('kube-system/extra', [address], { service: 'kube-dns', ...options });
  const thief = service('tenant/thief', { clusterIP: '10.96.0.10' });

  test('endpoints of the DNS Service may list only its pods', () => {
    const cluster = () => world().put(pod('kube-system/other', '10.244.1.5'));
    expect(cluster().apply(joining('10.244.1.2'))).toEqual([]);
    expect(outcomes(cluster().apply(joining('10.244.1.5')))).toEqual(DENY);
    expect(outcomes(cluster().apply(endpoints('kube-system/kube-dns', ['203.0.113.53'])))).toEqual(DENY);
    expect(cluster().apply(joining('203.0.113.53', { ready: false }))).toEqual([]);
    expect(cluster().apply(slice('kube-system/extra', ['203.0.113.53']))).toEqual([]);
    expect(cluster().apply(endpoints('tenant/kube-dns', ['203.0.113.53']))).toEqual([]);
  });

  test("other Services' endpoints are free, and a DNS Service without a selector may list its namespace's pods", () => {
    expect(
      world()
        .put(service('kube-system/extra'))
        .apply(slice('kube-system/extra', ['203.0.113.53'])),
    ).toEqual([]);
    const manual = () => world().put(kubeDns({ selector: undefined }));
    expect(manual().apply(joining('10.244.1.2'))).toEqual([]);
    expect(outcomes(manual().apply(joining('203.0.113.53')))).toEqual(DENY);
  });

  test("an externalIP on the resolver's address gets one finding, from any namespace", () => {
    const from = (namespace) => outcomes(world().apply(service(`${namespace}/thief`, { externalIPs: ['10.96.0.10'] })));
    expect([from('kube-system'), from('tenant')]).toEqual([DENY, ['deny ptr-takeover']]);
  });

  test('a granted or an inherited address is not denied', () => {
    const grants = [{ cidrs: ['203.0.113.53'], namespaces: ['kube-system'], reason: 'Our resolver.' }];
    expect(world(caseCluster(), { grants }).apply(joining('203.0.113.53'))).toEqual([]);
    expect(outcomes(world().put(joining('203.0.113.53')).apply(joining('203.0.113.53')))).toEqual(WARN);
  });

  test("the resolver's address is kept for it, as last seen or from the policy", () => {
    expect(outcomes(withoutResolver().apply(thief))).toEqual(DENY);
    expect(outcomes(withoutResolver().apply(service('tenant/thief', { externalIPs: ['10.96.0.10'] })))).toEqual(DENY);
    expect(withoutResolver().apply(kubeDns())).toEqual([]);
    expect(world([]).apply(thief)).toEqual([]);
    expect(outcomes(world([], { dnsService: { clusterIPs: ['10.96.0.10'] } }).apply(thief))).toEqual(DENY);
  });

  test("a tenant can't make its Service the resolver by a label", () => {
    const labelled = service(
      'tenant/thief',
      { clusterIP: '10.96.0.10', ports: [{ port: 53, protocol: 'UDP' }] },
      { labels: { 'k8s-app': 'kube-dns' } },
    );
    expect(outcomes(withoutResolver().apply(labelled))).toEqual(DENY);
  });

  test.each([
    [{ ports: [{ port: 53 }] }, WARN],
    [{ selector: { 'k8s-app': 'typo' } }, WARN],
    [{ selector: undefined }, WARN],
    [{ sessionAffinity: 'None' }, []],
  ])('an edit of the DNS Service to %j', (spec, expected) => {
    expect(outcomes(world().apply(kubeDns(spec)))).toEqual(expected);
  });

  test('a new DNS Service may come before its pods', () => {
    expect(world([]).apply(kubeDns())).toEqual([]);
  });
});

describe('name-shadowing', () => {
  const namespace = (name) => ({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } });

  test.each(['svc', 'com', 'net', 'org', 'io'])(
    'namespace %s is denied, but one that exists stays editable',
    (name) => {
      expect(outcomes(world().apply(namespace(name)))).toEqual(['deny name-shadowing']);
      expect(world().put(namespace(name)).apply(namespace(name))).toEqual([]);
    },
  );

  test.each([
    ['dev/example', 'example.dev', true],
    ['dev/example', 'api.example.dev', true],
    ['internal/anything', 'internal', true],
    ['dev/ample', 'example.dev', false],
    ['example/api', 'api.example.dev', false],
    ['dev/other', 'example.dev', false],
  ])('Service %s against the protected domain %s', (path, domain, denied) => {
    expect(outcomes(world([], { protectedDomains: [domain] }).apply(service(path)))).toEqual(
      denied ? ['deny name-shadowing'] : [],
    );
  });
});

describe('external-name', () => {
  const alias = (path, externalName) => service(path, { type: 'ExternalName', externalName });
  const ring = [
    alias('a/x', 'y.b.svc.cluster.local.'),
    alias('b/y', 'z.c.svc.cluster.local'),
    alias('c/z', 'x.a.svc.cluster.local'),
  ];

  test('the write that closes a ring is denied, and names the others', () => {
    const [finding] = world(ring.slice(0, 2)).apply(ring[2]);
    expect(finding).toMatchObject({ action: 'deny', other: { namespace: 'a', name: 'x' } });
    expect(finding.description).toContain('through Service a/x, Service b/y');
    expect(world(ring.slice(0, 2), { hideOtherTenants: true }).apply(ring[2])[0].description).not.toContain('b/y');
  });

  test("an old ring stays editable, can be opened, and isn't blamed on those who point into it", () => {
    expect(outcomes(world(ring).apply(ring[0]))).toEqual(['warn external-name']);
    expect(world(ring).apply(alias('a/x', 'example.com'))).toEqual([]);
    expect(world(ring).apply(alias('d/w', 'x.a.svc.cluster.local'))).toEqual([]);
  });

  test('only a full name in the cluster domain leads back', () => {
    for (const target of ['x.a', 'x.a.b.svc.cluster.local', 'x.a.svc.other.local'])
      expect(
        world([])
          .apply(alias('a/x', target))
          .map(({ rule }) => rule),
      ).not.toContain('external-name');
    expect(outcomes(world([], { clusterDomain: 'other.local' }).apply(alias('a/x', 'x.a.svc.other.local')))).toEqual([
      'warn external-name',
    ]);
  });
});
