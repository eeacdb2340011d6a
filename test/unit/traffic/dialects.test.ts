import { describe, expect, test } from 'vitest';
import {
  admin,
  at,
  baseline,
  calico,
  cilium,
  cluster,
  connections,
  core,
  named,
  podIn,
  storedCalico,
  tier,
} from '../../support/traffic.js';

const client = podIn(
  'shop',
  { app: 'web' },
  { address: '10.0.1.1', namespaceLabels: { team: 'red' }, serviceAccount: 'web' },
);
const peer = podIn('shop', { app: 'db' }, { address: '10.0.1.2' });
const resolver = {
  namespace: 'kube-system',
  name: 'kube-dns',
  labels: { role: 'dns' },
  targetPorts: [{ protocol: 'UDP', port: 53 }],
};
const dns = podIn(
  'kube-system',
  { 'k8s-app': 'kube-dns' },
  { address: '10.0.2.1', namespaceLabels: { tier: 'system' }, services: [resolver] },
);
const outside = at('198.51.100.1');
const apiServer = { role: 'api-server', family: 'IPv4' };

const query = (...policies) => connections(...policies)(client, dns, 'UDP/53', { names: ['dns'] });
const denyEgress = core('shop/deny', { policyTypes: ['Egress'] });
const allowEgress = core('shop/allow', { policyTypes: ['Egress'], egress: [{}] });

describe('admin policies', () => {
  const everyone = { namespaces: {} };
  const rule = (action, more = {}) => ({ action, to: [everyone], ...more });
  const anp = (priority, ...egress) =>
    admin(`at-${priority}-${egress[0].action}`, { priority, subject: everyone, egress });
  const cnp = (level, ...egress) => cluster(level, { tier: level, priority: 5, subject: everyone, egress });
  const denyByDefault = baseline('default', { subject: everyone, egress: [rule('Deny')] });

  test.each([
    ['Deny overrides a NetworkPolicy', [anp(1, rule('Deny')), allowEgress], 'dropped'],
    ['Allow overrides one', [anp(1, rule('Allow')), denyEgress], 'allowed'],
    ['Pass leaves it to one', [anp(1, rule('Pass')), anp(2, rule('Allow')), denyEgress], 'dropped'],
    ['Pass skips the later priorities', [anp(1, rule('Pass')), anp(2, rule('Deny'))], 'allowed'],
    ['the lower priority goes first', [anp(2, rule('Deny')), anp(1, rule('Allow'))], 'allowed'],
    ['the earlier rule goes first', [anp(1, rule('Deny'), rule('Allow'))], 'dropped'],
    ['equal priorities that disagree', [anp(1, rule('Deny')), anp(1, rule('Allow'))], 'unknown'],
    ['equal priorities that agree in the end', [anp(1, rule('Deny')), anp(1, rule('Pass')), denyEgress], 'dropped'],
    ['no rule matches', [anp(1, rule('Deny', { to: [{ namespaces: named('other') }] }))], 'allowed'],
    ['the baseline, alone', [denyByDefault], 'dropped'],
    ['the baseline, under a NetworkPolicy', [denyByDefault, allowEgress], 'allowed'],
    ['a baseline Accept does not undo isolation', [cnp('Baseline', rule('Accept')), denyEgress], 'dropped'],
    ['Accept in the Admin tier', [cnp('Admin', rule('Accept')), denyEgress], 'allowed'],
    ['both generations share an order', [cnp('Admin', rule('Accept')), anp(4, rule('Deny'))], 'dropped'],
    ['networks match pods', [anp(1, rule('Deny', { to: [{ networks: ['10.0.0.0/8'] }] }))], 'dropped'],
    [
      'nodes and domain names do not',
      [anp(1, rule('Deny', { to: [{ nodes: {} }, { domainNames: ['a.example'] }] }))],
      'allowed',
    ],
    ['a port', [anp(1, rule('Deny', { ports: [{ portNumber: { protocol: 'UDP', port: 53 } }] }))], 'dropped'],
    ['a range is TCP by default', [anp(1, rule('Deny', { ports: [{ portRange: { start: 1, end: 99 } }] }))], 'allowed'],
    ['a named port', [anp(1, rule('Deny', { ports: [{ namedPort: 'dns' }] }))], 'dropped'],
    [
      'a range of a protocol',
      [cnp('Admin', rule('Deny', { protocols: [{ udp: { destinationPort: { range: { start: 50, end: 53 } } } }] }))],
      'dropped',
    ],
    [
      'another protocol',
      [cnp('Admin', rule('Deny', { protocols: [{ tcp: { destinationPort: { number: 53 } } }] }))],
      'allowed',
    ],
    ['a peer of a later release', [anp(1, rule('Deny', { to: [{ serviceAccounts: {} }] }))], 'unknown'],
    [
      'a peer of an early release',
      [anp(1, rule('Deny', { to: [{ namespaces: { notSameLabels: ['team'] } }] }))],
      'unknown',
    ],
    ['a port of a later release', [cnp('Admin', rule('Deny', { protocols: [{ quic: {} }] }))], 'unknown'],
    ['an action of a later release', [anp(1, rule('Log'))], 'unknown'],
  ])('%s', (_, policies, expected) => {
    expect(query(...policies)).toBe(expected);
  });
});

describe('Cilium', () => {
  const policy = (spec, path = 'shop/policy') => cilium(path, { endpointSelector: {}, ...spec });
  const to = (matchLabels) => ({ toEndpoints: [{ matchLabels }] });
  const port = (one) => ({ toPorts: [{ ports: [one] }] });

  test.each([
    ['an empty rule', {}, 'dropped'],
    ['an empty selector, which is its own namespace', { toEndpoints: [{}] }, 'dropped'],
    ['an empty list of peers', { toEndpoints: [], ...port({ port: '53' }) }, 'dropped'],
    ['labels without a namespace', to({ 'k8s-app': 'kube-dns' }), 'dropped'],
    [
      'labels with sources',
      to({ 'k8s:io.kubernetes.pod.namespace': 'kube-system', 'any:k8s-app': 'kube-dns' }),
      'allowed',
    ],
    ["the namespace's labels", to({ 'io.cilium.k8s.namespace.labels.tier': 'system' }), 'allowed'],
    [
      'a service account',
      to({ 'io.kubernetes.pod.namespace': 'kube-system', 'io.cilium.k8s.policy.serviceaccount': 'other' }),
      'dropped',
    ],
    [
      'a cluster by name',
      to({ 'io.kubernetes.pod.namespace': 'kube-system', 'io.cilium.k8s.policy.cluster': 'east' }),
      'unknown',
    ],
    ['a reserved label', to({ 'reserved:host': '' }), 'dropped'],
    ['the entity cluster', { toEntities: ['cluster'] }, 'allowed'],
    ['the entity all', { toEntities: ['all'] }, 'allowed'],
    ['other entities', { toEntities: ['world', 'host', 'remote-node', 'kube-apiserver'] }, 'dropped'],
    ['an entity of a later release', { toEntities: ['galaxy'] }, 'unknown'],
    ['a range, which matches no pod', { toCIDR: ['0.0.0.0/0'] }, 'dropped'],
    ['names, which match no pod', { toFQDNs: [{ matchPattern: '*' }] }, 'dropped'],
    ['the Service', { toServices: [{ k8sService: { serviceName: 'kube-dns', namespace: 'kube-system' } }] }, 'allowed'],
    [
      'the Service by label',
      { toServices: [{ k8sServiceSelector: { selector: { matchLabels: { role: 'dns' } } } }] },
      'allowed',
    ],
    ['another Service', { toServices: [{ k8sService: { serviceName: 'kube-dns', namespace: 'shop' } }] }, 'dropped'],
    ['a port alone, of any protocol', port({ port: '53' }), 'allowed'],
    ['TCP', port({ port: '53', protocol: 'TCP' }), 'dropped'],
    ['port 0', port({ port: '0', protocol: 'udp' }), 'allowed'],
    ['a range of ports', port({ port: '1', endPort: 53 }), 'allowed'],
    ['a named port', port({ port: 'DNS' }), 'allowed'],
    ['ICMP', { toEntities: ['all'], icmps: [{ fields: [{ type: 8 }] }] }, 'dropped'],
    ['two kinds of peer, which the agent rejects', { toEndpoints: [{}], toCIDR: ['10.0.0.0/8'] }, 'unknown'],
    ['toRequires', { toEntities: ['all'], toRequires: [{ matchLabels: { a: 'b' } }] }, 'unknown'],
  ])('egress to %s', (_, rule, expected) => {
    expect(query(policy({ egress: [rule] }))).toBe(expected);
  });

  const denyWorld = { egressDeny: [{ toEntities: ['world'] }] };
  const lenient = { enableDefaultDeny: { egress: false } };

  test.each([
    ['a deny rule overrides a core policy', [policy({ egressDeny: [port({ port: '53' })] }), allowEgress], 'dropped'],
    ['an allow rule adds to one', [policy({ egress: [port({ port: '53' })] }), denyEgress], 'allowed'],
    ['a deny rule isolates', [policy(denyWorld)], 'dropped'],
    ['unless default deny is off', [policy({ ...denyWorld, ...lenient })], 'allowed'],
    ['which another policy can turn on', [policy({ ...denyWorld, ...lenient }), denyEgress], 'dropped'],
    [
      'default deny needs a rule of its direction',
      [policy({ ingress: [{}], enableDefaultDeny: { egress: true } })],
      'allowed',
    ],
    ['cluster-wide, an empty selector is every pod', [policy({ egress: [{ toEndpoints: [{}] }] }, 'all')], 'allowed'],
    ['a host policy', [cilium('hosts', { nodeSelector: {}, egress: [{}] })], 'allowed'],
    ['a policy of another namespace', [policy({ egress: [{}] }, 'other/policy')], 'allowed'],
    ['a list of specs', [{ ...cilium('shop/list'), specs: [{ endpointSelector: {}, egress: [{}] }] }], 'dropped'],
    [
      'an admin policy goes first',
      [
        policy(denyWorld),
        admin('a', {
          priority: 1,
          subject: { namespaces: {} },
          egress: [{ action: 'Allow', to: [{ namespaces: {} }] }],
        }),
      ],
      'allowed',
    ],
  ])('%s', (_, policies, expected) => {
    expect(query(...policies)).toBe(expected);
  });

  test('a range matches what is outside, less its exceptions', () => {
    const connect = connections(
      policy({ egress: [{ toCIDRSet: [{ cidr: '198.51.100.0/24', except: ['198.51.100.128/25'] }] }] }),
    );
    expect([outside, at('198.51.100.200'), at('2001:db8::1')].map((one) => connect(client, one))).toEqual([
      'allowed',
      'dropped',
      'dropped',
    ]);
  });

  test('a rule without DNS patterns allows the names that another leaves out', () => {
    const filtered = { toPorts: [{ ports: [{ port: '53' }], rules: { dns: [{ matchName: 'A.example.' }] } }] };
    const ask = (queryName, ...egress) => connections(policy({ egress }))(client, dns, 'UDP/53', { queryName });
    expect(ask('a.example', filtered)).toBe('allowed');
    expect(ask('b.example', filtered)).toBe('dropped');
    expect(ask('b.example', filtered, { toEntities: ['cluster'] })).toBe('allowed');
  });
});

describe('Calico', () => {
  const policy = (egress, more = {}, path = 'shop/policy') => calico(path, { egress, ...more });
  const allow = (destination, more = {}) => ({ action: 'Allow', destination, ...more });
  const [ALLOW, DENY, PASS] = ['Allow', 'Deny', 'Pass'].map((action) => ({ action }));
  const udp = { protocol: 'UDP' };

  test.each([
    ['a selector, which stays in the namespace', allow({ selector: "k8s-app == 'kube-dns'" }), 'dropped'],
    ['a notSelector, which does too', allow({ notSelector: 'has(app)' }), 'dropped'],
    ['every namespace', allow({ namespaceSelector: 'all()', selector: 'has(k8s-app)' }), 'allowed'],
    [
      "Calico's label for a namespace's name",
      allow({ namespaceSelector: "projectcalico.org/name == 'kube-system'" }),
      'allowed',
    ],
    ['global()', allow({ namespaceSelector: 'global()' }), 'dropped'],
    [
      'a service account by name',
      allow({ namespaceSelector: 'all()', serviceAccounts: { names: ['default'] } }),
      'allowed',
    ],
    [
      "a service account's labels",
      allow({ namespaceSelector: 'all()', serviceAccounts: { selector: 'has(a)' } }),
      'unknown',
    ],
    ['nets', allow({ nets: ['10.0.2.0/24'] }), 'allowed'],
    ['notNets', allow({ notNets: ['10.0.0.0/8'] }), 'dropped'],
    ['the Service', allow({ services: { name: 'kube-dns', namespace: 'kube-system' } }), 'allowed'],
    ['a Service of its own namespace', allow({ services: { name: 'kube-dns' } }), 'dropped'],
    ['a protocol by number', allow({ ports: [53] }, { protocol: 17 }), 'allowed'],
    ['a range of ports', allow({ ports: ['50:60'] }, udp), 'allowed'],
    ['a named port', allow({ ports: ['dns'] }, udp), 'allowed'],
    ['notPorts', allow({ notPorts: [53] }, udp), 'dropped'],
    ['notProtocol', allow({}, { notProtocol: 'UDP' }), 'dropped'],
    ['the other IP version', allow({}, { ipVersion: 6 }), 'dropped'],
    ['a source that is the pod', allow({}, { source: { selector: "app == 'web'" } }), 'allowed'],
    ['a source that is not', allow({}, { source: { selector: "app == 'db'" } }), 'dropped'],
    ['source ports', allow({}, { ...udp, source: { ports: ['32768:60999'] } }), 'unknown'],
    ['a selector that does not parse', allow({ namespaceSelector: 'a = b' }), 'unknown'],
    ['Log', { action: 'Log' }, 'dropped'],
  ])('egress to %s', (_, rule, expected) => {
    expect(query(policy([rule]))).toBe(expected);
  });

  const security = (more) => tier('security', { order: 100, ...more });
  const inSecurity = (...egress) => policy(egress, { tier: 'security', types: ['Egress'] }, 'security.first');

  test.each([
    ['the lower order goes first', [policy([DENY], { order: 2 }), policy([ALLOW], { order: 1 }, 'all')], 'allowed'],
    ['no order is last', [policy([ALLOW]), policy([DENY], { order: 1e9 }, 'all')], 'dropped'],
    ['names break a tie', [policy([DENY], {}, 'shop/b'), policy([ALLOW], {}, 'shop/a')], 'allowed'],
    ['a core policy comes after order 999', [policy([DENY], { order: 999 }), allowEgress], 'dropped'],
    ['and before order 1001', [policy([DENY], { order: 1001 }), allowEgress], 'allowed'],
    ['a core policy denies only at the end of the tier', [policy([ALLOW], { order: 2000 }), denyEgress], 'allowed'],
    ['Pass in the last tier', [policy([PASS], { order: 1 }), denyEgress], 'allowed'],
    ['a tier denies at its end', [security(), inSecurity(), allowEgress], 'dropped'],
    ['or passes, if it says so', [security({ defaultAction: 'Pass' }), inSecurity()], 'allowed'],
    ['Pass goes to the next tier', [security(), inSecurity(PASS, ALLOW), denyEgress], 'dropped'],
    ['a tier without an order is last', [security({ order: null }), inSecurity(DENY), allowEgress], 'allowed'],
    ['a tier that is not known', [inSecurity(DENY)], 'unknown'],
    ['without rules or types, it is for ingress', [calico('shop/empty', {})], 'allowed'],
    ['a global selector crosses namespaces', [policy([allow({ selector: 'has(k8s-app)' })], {}, 'all')], 'allowed'],
    [
      'a global policy for other namespaces',
      [policy([DENY], { namespaceSelector: "team != 'red'" }, 'all')],
      'allowed',
    ],
    ['a policy for host endpoints', [policy([DENY], { doNotTrack: true }, 'all')], 'allowed'],
    ['a policy as it is stored', [storedCalico('shop/default.policy', { egress: [DENY] })], 'dropped'],
  ])('%s', (_, policies, expected) => {
    expect(query(...policies)).toBe(expected);
  });

  test('a Service allows only its own ports', () => {
    const connect = connections(policy([allow({ services: { name: 'kube-dns', namespace: 'kube-system' } })]));
    expect(connect(client, dns, 'TCP/9153')).toBe('dropped');
    expect(
      connections(policy([allow({ services: { name: 'kubernetes', namespace: 'default' } })]))(client, apiServer),
    ).toBe('allowed');
  });

  test('a selector may find a network set, unless it plainly means pods', () => {
    const toOutside = (selector) => connections(policy([allow({ selector })]))(client, outside);
    expect(toOutside("role == 'resolvers'")).toBe('unknown');
    expect(toOutside("k8s-app == 'kube-dns'")).toBe('dropped');
  });

  test('on ingress, the source is the peer', () => {
    const connect = connections(
      calico('shop/db', { selector: "app == 'db'", ingress: [{ ...ALLOW, source: { selector: "app == 'web'" } }] }),
    );
    expect([connect(client, peer), connect(dns, peer), connect(peer, client)]).toEqual([
      'allowed',
      'dropped',
      'allowed',
    ]);
  });
});
