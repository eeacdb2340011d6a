import { describe, expect, test } from 'vitest';
import { changesOf, CONTROL_PLANE_WRITERS } from '../../src/engine/request.js';
import { entriesToReserve } from '../../src/webhook/address-admission.js';
import { buildPolicy } from '../../src/policy/policy.js';
import { pods } from '../../src/resources/core/pod.js';
import { caseCluster, outcomes, world } from '../support/engine.js';
import { endpoints, pod, service, slice } from '../support/objects.js';

const TAKEOVER = ['deny ptr-takeover'];
const SQUATTING = ['deny ptr-squatting'];
const AMBIGUOUS = ['warn ptr-ambiguous'];
const UNLABELLED = ['warn slice-without-service'];
const MIRRORED = { 'endpointslice.kubernetes.io/managed-by': 'endpointslicemirroring-controller.k8s.io' };
const SKIP_MIRROR = { 'endpointslice.kubernetes.io/skip-mirror': 'true' };
const reason = 'test';

const cluster = (policy = {}) =>
  world(caseCluster(), { reservedRanges: [{ cidrs: ['172.16.0.0/24'], namespaces: ['shop'], reason }], ...policy }).put(
    slice('shop/hosts', ['192.168.10.1=one']),
    endpoints('shop/kubelet', ['192.168.10.2']),
    endpoints('tenant/mine', ['203.0.113.1=mine']),
    endpoints('shop/waiting', [], { notReady: ['203.0.113.2=later'] }),
    service('shop/exposed', { externalIPs: ['203.0.113.3'] }),
  );

describe('the verdict table', () => {
  describe.each([
    // address, named, unnamed, as an externalIP, in a slice without a service label
    ['its own pod', '10.244.1.40', [], [], [], UNLABELLED],
    ['its own cluster IP', '10.96.0.40', [], [], [], []],
    ["another's pod", '10.244.1.10', TAKEOVER, TAKEOVER, TAKEOVER, TAKEOVER],
    ["another's cluster IP", '10.96.0.20', TAKEOVER, [], TAKEOVER, []],
    ['reserved for another', '172.16.0.9', TAKEOVER, TAKEOVER, TAKEOVER, TAKEOVER],
    ["a Node's that another names", '192.168.10.1', TAKEOVER, [], [], TAKEOVER],
    ["a Node's that another lists", '192.168.10.2', [], [], [], TAKEOVER],
    ['free in the pod network', '10.244.2.77', SQUATTING, SQUATTING, SQUATTING, SQUATTING],
    ['free in the IPv6 pod network', 'fd00:244:2::77', SQUATTING, SQUATTING, SQUATTING, SQUATTING],
    ['named by another', '10.10.10.10', TAKEOVER, AMBIGUOUS, TAKEOVER, TAKEOVER],
    ['named by itself', '203.0.113.1', AMBIGUOUS, [], [], [...AMBIGUOUS, ...UNLABELLED]],
    ['listed by another', '198.51.100.5', AMBIGUOUS, [], [], TAKEOVER],
    ['named by another, not ready', '203.0.113.2', [], [], [], UNLABELLED],
    ["another's externalIP", '203.0.113.3', [], [], [], UNLABELLED],
    ['unused', '203.0.113.4', [], [], [], UNLABELLED],
  ])('%s', (_, address, named, unnamed, external, unlabelled) => {
    test.each([
      ['named in Endpoints', endpoints('tenant/x', [`${address}=a`]), named],
      ['named in a slice', slice('tenant/x', [`${address}=a`]), named],
      ['unnamed in Endpoints', endpoints('tenant/x', [address]), unnamed],
      ['unnamed in a slice', slice('tenant/x', [address], { ready: true }), unnamed],
      ['as an externalIP', service('tenant/x', { externalIPs: [address] }), external],
      ['in an unlabelled slice', slice('tenant/x', [address], { service: null }), unlabelled],
    ])('%s', (_, object, expected) => expect(outcomes(cluster().apply(object))).toEqual(expected));
  });

  test('the message gives the field, the harm, the other party and the way out', () => {
    const [finding] = cluster().apply(endpoints('tenant/x', ['10.244.1.40', '10.244.1.10=evil']));
    expect(finding.message).toBe(
      'dnsguard: [ptr-takeover] subsets[0].addresses[1]: 10.244.1.10 belongs to Pod shop/db-0; its reverse look-up ' +
        "would return evil.x.tenant.svc.cluster.local. Remove it, or point an ExternalName Service at the owner's Service.",
    );
    expect(finding).toMatchObject({
      restsOn: [{ resource: pods, name: 'db-0' }],
      other: { kind: 'Pod', namespace: 'shop', name: 'db-0' },
    });
  });

  test.each(['10.244.1.10', '10.96.0.20=a', '10.10.10.10=a', '10.10.10.10', '198.51.100.5=a'])(
    'hideOtherTenants keeps the owner of %s out of the message',
    (entry) => {
      const [{ message }] = cluster({ hideOtherTenants: true }).apply(endpoints('tenant/x', [entry]));
      expect(message).toContain("another namespace's");
      expect(message).not.toMatch(/shop|db-0|manual-1|warehouse/);
    },
  );

  test('a reserved range is open to its namespace, and its Nodes to no other', () => {
    expect(cluster().apply(endpoints('shop/x', ['172.16.0.9=a']))).toEqual([]);
    const nodes = cluster({ reservedRanges: [{ cidrs: ['192.168.0.0/16'], namespaces: ['kube-*'], reason }] });
    expect(outcomes(nodes.apply(endpoints('tenant/x', ['192.168.10.2'])))).toEqual(TAKEOVER);
  });

  test("a hostNetwork pod lets its namespace name any of its Node's addresses", () => {
    const node = caseCluster().find(({ metadata }) => metadata.name === 'node-1');
    node.status.addresses.push({ type: 'ExternalIP', address: '198.51.100.99' });
    const hosts = cluster().put(node, slice('shop/public', ['198.51.100.99=one']));
    expect(outcomes(hosts.apply(endpoints('tenant/x', ['198.51.100.99=a'])))).toEqual(TAKEOVER);
    expect(hosts.apply(endpoints('monitoring/x', ['192.168.10.1=a', '198.51.100.99=a']))).toEqual([]);
  });

  test("a Node's address inside a pod range is no squatting", () => {
    const wide = cluster({ podNetwork: { cidrs: ['192.168.0.0/16'] } });
    expect(wide.apply(endpoints('tenant/x', ['192.168.10.2']))).toEqual([]);
    expect(outcomes(wide.apply(endpoints('tenant/y', ['192.168.10.3'])))).toEqual(SQUATTING);
  });

  test.each([{ enabled: false }, { nodeCIDRs: false }])('podNetwork %j leaves free addresses open', (podNetwork) => {
    expect(cluster({ podNetwork }).apply(endpoints('tenant/x', ['10.244.2.77']))).toEqual([]);
  });

  test('without pods in the cache, no address counts as free', () => {
    const partial = cluster();
    partial.cache.unknown.set(pods, 'omitted');
    expect(partial.apply(endpoints('tenant/x', ['10.244.2.77']))).toEqual([]);
  });

  test('a pod being deleted holds its address until another has it', () => {
    const leaving = cluster().put(pod('tenant/old', '10.244.2.5', { deletionTimestamp: '2030-01-01T00:00:00Z' }));
    expect(leaving.apply(endpoints('tenant/x', ['10.244.2.5']))).toEqual([]);
    leaving.put(pod('shop/new', '10.244.2.5'));
    expect(outcomes(leaving.apply(endpoints('tenant/y', ['10.244.2.5'])))).toEqual(TAKEOVER);
  });

  test('Endpoints clash neither with their former self nor with their mirror', () => {
    const mirrored = cluster().put(
      slice('tenant/mine-abc', ['203.0.113.1=mine'], { service: 'mine', labels: MIRRORED }),
    );
    expect(mirrored.apply(endpoints('tenant/mine', ['203.0.113.1=renamed']))).toEqual([]);
  });

  test("a mirror label doesn't merge claims across namespaces", () => {
    const forged = slice('tenant/x', ['10.10.10.10=foo'], { service: 'manual-1', labels: MIRRORED });
    expect(outcomes(cluster().apply(forged))).toEqual(TAKEOVER);
  });
});

describe('only new harm is denied', () => {
  const stale = (extra = {}) => endpoints('tenant/stale', ['10.244.1.20=old'], extra);
  const oldSlice = slice('tenant/s', ['10.244.1.10=a']);
  const oldService = service('tenant/s', { externalIPs: ['10.244.1.10'] });
  const WARNED = ['warn ptr-takeover'];

  test.each([
    ['a removed finalizer', stale({ finalizers: [] }), WARNED],
    ['another spelling', endpoints('tenant/stale', ['::ffff:10.244.1.20=old']), WARNED],
    ['a new skip-mirror label', stale({ labels: SKIP_MIRROR }), WARNED],
    [
      'an edit to dormant Endpoints',
      endpoints('tenant/dormant', ['10.244.1.2=dormant'], { labels: SKIP_MIRROR }),
      WARNED,
    ],
    ['a not-ready address', slice('tenant/x', ['10.244.1.10=a'], { ready: false }), WARNED],
    ['the same slice', oldSlice, WARNED],
    ['the same externalIPs', oldService, WARNED],
    ['a new hostname', endpoints('tenant/stale', ['10.244.1.20=new']), TAKEOVER],
    ['a dropped hostname', endpoints('tenant/stale', ['10.244.1.20']), TAKEOVER],
    ['a new service-name label', slice('tenant/s', ['10.244.1.10=a'], { service: 'other' }), TAKEOVER],
  ])('%s, even in strict mode', (_, update, expected) => {
    expect(outcomes(cluster({ mode: 'strict' }).put(oldSlice, oldService).apply(update))).toEqual(expected);
  });

  test.each([
    ['ptr-ambiguous', endpoints('tenant/x', ['10.10.10.10'])],
    ['slice-without-service', slice('tenant/x', ['10.244.1.40'], { service: null })],
  ])('strict mode denies a new %s, and not an old one', (rule, object) => {
    const strict = cluster({ mode: 'strict' });
    expect(outcomes(strict.apply(object))).toEqual([`deny ${rule}`]);
    expect(outcomes(strict.put(object).apply(object))).toEqual([`warn ${rule}`]);
  });

  test('what is not ready is neither ambiguous nor silenced', () => {
    expect(cluster().apply(slice('tenant/x', ['10.10.10.10'], { ready: false }))).toEqual([]);
    expect(cluster().apply(slice('tenant/x', ['10.244.1.40'], { ready: false, service: null }))).toEqual([]);
  });

  test("a load balancer's address doesn't excuse the same externalIP", () => {
    const balanced = { ...service('tenant/x'), status: { loadBalancer: { ingress: [{ ip: '10.244.1.10' }] } } };
    const stored = cluster().put(balanced);
    expect(stored.apply(service('tenant/x'))).toEqual([]);
    expect(outcomes(stored.apply(service('tenant/x', { externalIPs: ['10.244.1.10'] })))).toEqual(TAKEOVER);
  });
});

describe('writers', () => {
  const takeover = endpoints('tenant/x', ['10.244.1.10']);

  test.each(CONTROL_PLANE_WRITERS)('%s is not judged', (user) => expect(cluster().apply(takeover, user)).toEqual([]));

  test.each(['kubernetes-admin', 'system:serviceaccount:tenant:endpoint-controller'])('%s is judged', (user) =>
    expect(outcomes(cluster().apply(takeover, user))).toEqual(TAKEOVER),
  );
});

test('only new, ready names for unowned addresses need a reservation', () => {
  const contestable = (object, oldObject) =>
    entriesToReserve(changesOf({ operation: 'UPDATE', object, oldObject }, buildPolicy())[0], cluster().context).map(
      ({ address }) => address,
    );
  const needed = ['203.0.113.4', '192.168.10.2', '198.51.100.5', '203.0.113.1'];
  const object = endpoints(
    'tenant/x',
    [...needed.map((ip) => `${ip}=a`), '10.244.1.40=a', '203.0.113.5', '203.0.113.6=old'],
    {
      notReady: ['203.0.113.7=a'],
    },
  );
  expect(contestable(object, endpoints('tenant/x', ['203.0.113.6=old']))).toEqual(needed);
  expect(contestable(slice('tenant/x', ['203.0.113.4'], { service: null }))).toEqual(['203.0.113.4']);
  expect(contestable(service('tenant/x', { externalIPs: ['203.0.113.4'] }))).toEqual([]);
});

describe('a claim that was stored but never published', () => {
  test('is new when its spelling is corrected, and not the other way round', () => {
    const [odd, plain] = [slice('tenant/x', ['010.244.1.10']), slice('tenant/x', ['10.244.1.10'])];
    expect(outcomes(world().put(odd).apply(plain))).toEqual(['deny ptr-takeover']);
    expect(outcomes(world().put(odd).apply(odd))).toEqual(['warn ptr-takeover']);
    expect(outcomes(world().put(plain).apply(odd))).toEqual(['warn ptr-takeover']);
  });

  test("keeps its Service from being created, if the address is by now another namespace's pod's", () => {
    const dormant = (entries, options?) => world().put(endpoints('tenant/x', entries, options));
    expect(dormant(['10.244.1.10=old']).apply(service('tenant/x'))).toMatchObject([
      {
        action: 'deny',
        rule: 'ptr-takeover',
        kind: 'Service',
        fix: 'First remove the address from Endpoints tenant/x.',
      },
    ]);
    expect(dormant(['10.244.1.10=old']).apply(service('tenant/x', { selector: { app: 'app' } }))).toEqual([]);
    expect(dormant(['10.244.1.40', '10.244.2.77'], { notReady: ['10.244.1.10'] }).apply(service('tenant/x'))).toEqual(
      [],
    );
    expect(world().apply(service('tenant/stale', { clusterIP: 'None' }))).toEqual([]);
  });
});
