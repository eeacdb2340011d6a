import { describe, expect, test } from 'vitest';
import { caseCluster, outcomes, world } from '../../support/engine.js';
import { networkPolicy, pod, service } from '../../support/objects.js';

const UDP = { port: 53, protocol: 'UDP' };
const BOTH = [UDP, { port: 53 }];
const DNS_PODS = { matchLabels: { 'k8s-app': 'kube-dns' } };
const named = (name) => ({ matchLabels: { 'kubernetes.io/metadata.name': name } });
const onDns = (spec, name = 'policy') => networkPolicy(`kube-system/${name}`, { podSelector: DNS_PODS, ...spec });
const from = (...peers) => ({ ingress: [{ from: peers, ports: BOTH }] });
const allowDns = onDns({ ingress: [{ ports: BOTH }] }, 'allow-dns');
const metricsOnly = onDns({ ingress: [{ ports: [{ port: 9153 }] }] }, 'metrics');

/** The cases' cluster with a resolver in the manner of OpenShift's, whose pods listen on 5353. */
function openShift(policy = {}, path = 'openshift-dns/dns-default') {
  const ports = ['UDP', 'TCP'].map((protocol) => ({ name: protocol, protocol, port: 53, targetPort: protocol }));
  const containers = [{ ports: ports.map(({ name, protocol }) => ({ name, protocol, containerPort: 5353 })) }];
  return world(
    caseCluster().filter(({ metadata }) => metadata.namespace !== 'kube-system'),
    policy,
  ).put(
    service(path, { selector: { dns: 'yes' }, ports }),
    pod(`${path.split('/')[0]}/dns-a`, '10.244.1.3', { labels: { dns: 'yes' }, spec: { containers } }),
  );
}

describe('dns-unreachable', () => {
  const DENY = ['deny dns-unreachable'];
  const WARN = ['warn dns-unreachable'];
  const UPSTREAM = 'warn dns-upstream-blocked';

  test.each([
    ['no rule at all', {}, DENY],
    ['a rule for everything', { ingress: [{}] }, []],
    ['every port of both protocols', { ingress: [{ ports: [{ protocol: 'UDP' }, {}] }] }, []],
    ['only UDP', { ingress: [{ ports: [UDP] }] }, WARN],
    ['a range around 53', { ingress: [{ ports: BOTH.map((port) => ({ ...port, port: 50, endPort: 53 })) }] }, []],
    ['a range below 53', { ingress: [{ ports: [{ ...UDP, port: 1, endPort: 52 }] }] }, DENY],
    ['a range above 53', { ingress: [{ ports: [{ ...UDP, port: 54, endPort: 60 }] }] }, DENY],
    ['the UDP port by name, as TCP', { ingress: [{ ports: [{ port: 'dns' }] }] }, DENY],
    ['a name that no port has', { ingress: [{ ports: [{ ...UDP, port: 'domain' }] }] }, DENY],
    ['every namespace', from({ namespaceSelector: {} }), []],
    [
      'each namespace by name',
      from(...['kube-system', 'shop', 'tenant'].map((name) => ({ namespaceSelector: named(name) }))),
      [],
    ],
    ['one namespace', from({ namespaceSelector: named('shop') }), WARN],
    ['its own namespace', from({ podSelector: {} }), WARN],
    ['a namespace that does not exist', from({ namespaceSelector: named('typo') }), DENY],
    ['the pod network', from({ ipBlock: { cidr: '10.244.0.0/16' } }), []],
    ['the pod network but one pod', from({ ipBlock: { cidr: '10.244.0.0/16', except: ['10.244.1.40/32'] } }), WARN],
    ['only the Nodes', from({ ipBlock: { cidr: '192.168.10.0/24' } }), WARN],
    ['only outside addresses', from({ ipBlock: { cidr: '203.0.113.0/24' } }), DENY],
    ['no egress', { policyTypes: ['Egress'] }, DENY],
    [
      'egress to pods that do not exist',
      { policyTypes: ['Egress'], egress: [{ to: [{ namespaceSelector: named('typo') }] }] },
      DENY,
    ],
    [
      'egress to pods',
      { policyTypes: ['Egress'], egress: [{ to: [{ namespaceSelector: named('shop') }] }] },
      [UPSTREAM, UPSTREAM],
    ],
    ['egress to addresses', { policyTypes: ['Egress'], egress: [{ to: [{ ipBlock: { cidr: '0.0.0.0/0' } }] }] }, []],
    ['egress alone, with the default types', { egress: [{}] }, DENY],
    [
      'other pods',
      { podSelector: { matchExpressions: [{ key: 'k8s-app', operator: 'NotIn', values: ['kube-dns'] }] } },
      [],
    ],
    ['pods by expression', { podSelector: { matchExpressions: [{ key: 'k8s-app', operator: 'Exists' }] } }, DENY],
  ])('a policy with %s', (_, spec, expected) => {
    expect(outcomes(world().apply(onDns(spec)))).toEqual(expected);
  });

  test.each([
    [{}, 'No UDP query can reach the pods of Service kube-system/kube-dns, so look-ups fail in the whole cluster'],
    [
      { ingress: [{ ports: [UDP] }] },
      'No TCP query can reach the pods of Service kube-system/kube-dns, so answers too large for UDP fail',
    ],
    [from({ podSelector: {} }), 'over UDP, so look-ups fail in every other namespace'],
    [from({ namespaceSelector: named('shop') }), 'so look-ups fail for pods in kube-system, tenant'],
    [{ policyTypes: ['Egress'] }, 'The pods of Service kube-system/kube-dns can reach nothing'],
  ])('says what %j cuts off', (spec, harm) => {
    expect(world().apply(onDns(spec))[0].description).toContain(harm);
  });

  test('an old outage is not blamed on a policy for other pods', () => {
    expect(
      world()
        .put(metricsOnly)
        .apply(onDns({ podSelector: { matchLabels: { a: 'b' } } })),
    ).toEqual([]);
  });

  test('a policy in another namespace cannot select the DNS pods', () => {
    expect(world().apply(networkPolicy('tenant/policy', { podSelector: DNS_PODS }))).toEqual([]);
  });

  test('a metrics policy is fine on a hardened cluster, until the hardening is deleted or narrowed', () => {
    const cluster = world().put(allowDns);
    expect(cluster.apply(metricsOnly)).toEqual([]);
    const [finding] = cluster.delete(allowDns);
    expect(finding.action).toBe('deny');
    expect(finding.restsOn.map(({ resource, namespace }) => `${resource.id} ${namespace}`)).toEqual(
      expect.arrayContaining(['NetworkPolicy kube-system', 'CiliumNetworkPolicy kube-system', 'GlobalNetworkPolicy ']),
    );
    expect(finding.fix).toBe(
      'First delete metrics, or add to spec.ingress of NetworkPolicy kube-system/metrics: [{ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]}]',
    );
    expect(
      outcomes(cluster.apply({ ...allowDns, spec: { ...allowDns.spec, podSelector: { matchLabels: { a: 'b' } } } })),
    ).toEqual(DENY);
    expect([...cluster.delete(metricsOnly), ...cluster.delete(allowDns)]).toEqual([]);
  });

  test('no step of a repair is blocked, even in strict mode', () => {
    const cluster = world(caseCluster(), { mode: 'strict', ruleset: 'latest' }).put(metricsOnly, onDns({}, 'deny'));
    expect(outcomes(cluster.delete(onDns({}, 'deny')))).toEqual(WARN);
    expect(outcomes(cluster.apply(onDns(from({ namespaceSelector: named('shop') }))))).toEqual(WARN);
    expect(cluster.apply(allowDns)).toEqual([]);
  });

  test("a namespace's deletion is not blocked", () => {
    const hardened = () => world().put(allowDns, metricsOnly);
    expect(hardened().delete(allowDns, 'system:serviceaccount:kube-system:namespace-controller')).toEqual([]);
    const going = {
      apiVersion: 'v1',
      kind: 'Namespace',
      metadata: { name: 'kube-system', deletionTimestamp: '2030-01-01T00:00:00Z' },
    };
    expect(hardened().put(going).delete(allowDns)).toEqual([]);
  });

  test('one of two DNS pods cut off is a warning, and hostNetwork pods are out of reach', () => {
    const second = pod('kube-system/coredns-b', '10.244.2.2', { labels: { 'k8s-app': 'kube-dns', canary: 'yes' } });
    expect(
      outcomes(
        world()
          .put(second)
          .apply(onDns({ podSelector: { matchLabels: { canary: 'yes' } } })),
      ),
    ).toEqual(WARN);
    const onHost = pod('kube-system/coredns-a', '192.168.10.1', {
      labels: DNS_PODS.matchLabels,
      spec: { hostNetwork: true },
    });
    expect(world().put(onHost).apply(metricsOnly)).toEqual([]);
  });

  test('with no DNS pod running it only warns, since their labels are a guess', () => {
    const cluster = world(caseCluster().filter(({ metadata }) => metadata.name !== 'coredns-a'));
    expect(outcomes(cluster.apply(metricsOnly))).toEqual(WARN);
  });

  test('the target port comes from the Service and its pods', () => {
    const [finding] = openShift().apply(networkPolicy('openshift-dns/policy', { ingress: [{ ports: BOTH }] }));
    expect(finding.action).toBe('deny');
    expect(finding.fix).toContain('{port: 5353, protocol: UDP}');
  });

  test("RKE2's Service is found by its label, and the policy can name any other", () => {
    const rke2 = caseCluster();
    rke2.find(({ metadata }) => metadata.name === 'kube-dns').metadata.name = 'rke2-coredns-rke2-coredns';
    expect(outcomes(world(rke2).apply(metricsOnly))).toEqual(DENY);
    const closed = networkPolicy('infra/policy', {});
    expect(openShift({}, 'infra/resolver').apply(closed)).toEqual([]);
    expect(
      outcomes(openShift({ dnsService: { namespace: 'infra', name: 'resolver' } }, 'infra/resolver').apply(closed)),
    ).toEqual(DENY);
  });

  test('an audit reports the joint effect once, on the oldest policy', () => {
    const findings = world().put(metricsOnly, onDns({}, 'deny')).audit();
    expect(findings.filter(({ rule }) => rule === 'dns-unreachable')).toMatchObject([
      { name: 'metrics', severity: 'error' },
    ]);
  });
});

describe('dns-egress-blocked', () => {
  const WARN = ['warn dns-egress-blocked'];
  const egress = (rules, name = 'policy', podSelector = {}) =>
    networkPolicy(`tenant/${name}`, { podSelector, policyTypes: ['Egress'], egress: rules });
  const to = (peer, ports = BOTH) => [{ to: [peer], ports }];
  const publicOnly = to({ ipBlock: { cidr: '0.0.0.0/0', except: ['10.0.0.0/8'] } }, []);

  test.each([
    ['everything', [{}], []],
    ['TCP alone', [{ ports: [{ port: 53 }] }], WARN],
    ["the DNS pods' port by name", [{ ports: [{ ...UDP, port: 'dns' }, { port: 'dns-tcp' }] }], []],
    ['UDP alone', [{ ports: [UDP] }], ['warn dns-tcp-blocked']],
    ['the DNS pods', to({ namespaceSelector: named('kube-system'), podSelector: DNS_PODS }), []],
    ['their labels, without their namespace', to({ podSelector: DNS_PODS }), WARN],
    ['the node-local address, with no cache', to({ ipBlock: { cidr: '169.254.20.10/32' } }), WARN],
    ['the node-local address on another port', to({ ipBlock: { cidr: '169.254.20.10/32' } }, [{ port: 80 }]), WARN],
    ["the resolver's cluster IP", to({ ipBlock: { cidr: '10.96.0.10/32' } }), WARN],
    ['public addresses', publicOnly, WARN],
  ])('egress to %s', (_, rules, expected) => {
    expect(outcomes(world().apply(egress(rules)))).toEqual(expected);
  });

  test('a wide block reaches a node-local cache where one runs', () => {
    const cache = pod('kube-system/cache', '192.168.10.1', {
      labels: { 'k8s-app': 'node-local-dns' },
      spec: { hostNetwork: true },
    });
    expect(world().put(cache).apply(egress(publicOnly))).toEqual([]);
  });

  test('policies add up pod by pod', () => {
    const allow = egress([{ ports: BOTH }], 'allow', { matchLabels: { app: 'app' } });
    const cluster = world().put(allow);
    expect(cluster.apply(egress([], 'deny'))[0].description).toContain('Pods such as worker have no way');
    expect(cluster.delete(allow)[0].description).toContain('pods such as app-0 have no way');
    expect(cluster.delete(egress([], 'deny'))).toEqual([]);
  });

  test('pods that do not exist yet count', () => {
    const future = { matchExpressions: [{ key: 'app', operator: 'In', values: ['next'] }] };
    expect(outcomes(world().apply(egress([], 'deny', future)))).toEqual(WARN);
    expect(
      world()
        .put(egress([{}], 'allow', { matchLabels: { app: 'next' } }))
        .apply(egress([], 'deny', future)),
    ).toEqual([]);
  });

  test.each([
    ['Exists', WARN],
    ['DoesNotExist', WARN],
  ])('a selector with %s has its future pods too', (operator, expected) => {
    expect(outcomes(world([]).apply(egress([], 'deny', { matchExpressions: [{ key: 'app', operator }] })))).toEqual(
      expected,
    );
  });

  test("a namespace's deletion gets no warning", () => {
    const allow = egress([{}], 'allow');
    expect(
      world().put(allow, egress([])).delete(allow, 'system:serviceaccount:kube-system:namespace-controller'),
    ).toEqual([]);
  });

  test('strict mode denies new harm only', () => {
    const strict = () => world(caseCluster(), { mode: 'strict', ruleset: 'latest' });
    expect(outcomes(strict().apply(egress([])))).toEqual(['deny dns-egress-blocked']);
    expect(outcomes(strict().put(egress([], 'old')).apply(egress([])))).toEqual(WARN);
  });

  test('port 53 is not enough where the pods listen on another', () => {
    expect(openShift().apply(egress([{ ports: [UDP] }]))[0].fix).toMatch(/openshift-dns.*port: 5353/);
  });

  test('where the resolver is unknown, any peer may be it', () => {
    expect(world([]).apply(egress(to({ podSelector: DNS_PODS })))).toEqual([]);
    expect(outcomes(world([]).apply(egress([{ ports: [{ port: 443 }] }])))).toEqual(WARN);
  });
});
