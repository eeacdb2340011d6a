// What the rules make of each dialect. The core NetworkPolicy's own cases are in rules/network-policies.test.ts.
import { describe, expect, test, vi } from 'vitest';
import { traceQuery } from '../../../src/model/traffic/query.js';
import { calicoNetworkPolicies } from '../../../src/resources/calico/policies.js';
import { ciliumNetworkPolicies } from '../../../src/resources/cilium/policies.js';
import { namespaces } from '../../../src/resources/core/namespace.js';
import { dnsEgressBlocked } from '../../../src/rules/network-policies/dns-egress-blocked.js';
import { snippet } from '../../../src/text/snippet.js';
import { caseCluster, outcomes, world } from '../../support/engine.js';
import { pod, service } from '../../support/objects.js';
import {
  admin,
  baseline,
  calico,
  cilium,
  cluster,
  core,
  followFix,
  named,
  storedCalico,
  storedTier,
  tier,
} from '../../support/traffic.js';

const LATEST = { ruleset: 'latest' };
const latest = (...more) => world([...caseCluster(), ...more], LATEST);

const DNS_PODS = { matchLabels: { 'k8s-app': 'kube-dns' } };
const BOTH = ['UDP', 'TCP'].map((protocol) => ({ port: 53, protocol }));
const PORT_53 = { toPorts: [{ ports: [{ port: '53' }] }] };
const ALL = { namespaces: {} };
const TENANT = { namespaces: named('tenant') };
const SYSTEM = { namespaces: named('kube-system') };

const addOn = (app, spec = { hostNetwork: true }) =>
  pod(`kube-system/${app}`, '192.168.10.1', { labels: { 'k8s-app': app }, spec });
const hostCache = addOn('node-local-dns');
const deployment = (path, labels, spec = {}) => {
  const [namespace, name] = path.split('/');
  return {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { namespace, name },
    spec: { template: { metadata: { labels }, spec } },
  };
};

const egress = (rules, name = 'policy', podSelector = {}) =>
  core(`tenant/${name}`, { podSelector, policyTypes: ['Egress'], egress: rules });
const toDnsPods = egress([{ to: [{ namespaceSelector: named('kube-system') }], ports: BOTH }]);
const toAddress = (cidr) => egress([{ to: [{ ipBlock: { cidr } }], ports: BOTH }]);
const metricsOnly = core('kube-system/metrics', { podSelector: DNS_PODS, ingress: [{ ports: [{ port: 9153 }] }] });
const ciliumOpens = cilium('kube-system/dns', {
  endpointSelector: DNS_PODS,
  ingress: [{ fromEntities: ['cluster'], ...PORT_53 }],
});
const onDnsPods = (spec) => cilium('kube-system/coredns', { endpointSelector: DNS_PODS, ...spec });
const patterns = (...list) =>
  cilium('tenant/dns', {
    endpointSelector: {},
    egress: [
      {
        toEntities: ['cluster'],
        toPorts: [{ ports: [{ port: '53' }], rules: { dns: list.map((matchPattern) => ({ matchPattern })) } }],
      },
    ],
  });

describe('following a fix ends the finding', () => {
  const udp = { portNumber: { protocol: 'UDP', port: 53 } };
  const faults = {
    'dns-egress-blocked': {
      core: [egress([])],
      admin: [
        admin('deny', {
          priority: 1,
          subject: TENANT,
          egress: [{ action: 'Deny', to: [{ networks: ['0.0.0.0/0'] }] }],
        }),
      ],
      baseline: [
        baseline('default', { subject: TENANT, egress: [{ action: 'Deny', to: [ALL, { networks: ['0.0.0.0/0'] }] }] }),
      ],
      cluster: [
        cluster('deny', {
          tier: 'Admin',
          priority: 1,
          subject: TENANT,
          egress: [{ action: 'Deny', to: [ALL, { networks: ['0.0.0.0/0'] }] }],
        }),
      ],
      cilium: [cilium('tenant/deny', { endpointSelector: {}, egress: [{}] })],
      'cilium, with toFQDNs': [
        cilium('tenant/out', { endpointSelector: {}, egress: [{ toFQDNs: [{ matchName: 'a.example' }] }] }),
      ],
      'cilium, with a deny rule': [
        cilium('tenant/deny', { endpointSelector: {}, egressDeny: [{ toEntities: ['all'] }] }),
      ],
      'cilium, in a list of specs': [
        {
          ...cilium('tenant/list'),
          specs: [
            { endpointSelector: {}, ingress: [{}] },
            { endpointSelector: {}, egress: [{}] },
          ],
        },
      ],
      'cilium, cluster-wide': [
        cilium('deny', {
          endpointSelector: { matchLabels: { 'io.kubernetes.pod.namespace': 'tenant' } },
          egress: [{}],
        }),
      ],
      calico: [calico('tenant/deny', { types: ['Egress'] })],
      'calico, with a deny rule': [calico('tenant/deny', { egress: [{ action: 'Deny' }] })],
      'calico, global and in a tier': [
        tier('security', { order: 1 }),
        calico('security.deny', {
          tier: 'security',
          namespaceSelector: "projectcalico.org/name == 'tenant'",
          types: ['Egress'],
        }),
      ],
    },
    'dns-tcp-blocked': {
      core: [egress([{ ports: [{ protocol: 'UDP' }] }])],
      admin: [
        admin('deny', {
          priority: 1,
          subject: TENANT,
          egress: [
            { action: 'Deny', to: [{ networks: ['0.0.0.0/0'] }], ports: [{ portRange: { start: 1, end: 9999 } }] },
          ],
        }),
      ],
      cilium: [
        cilium('tenant/udp', {
          endpointSelector: {},
          egress: [{ toPorts: [{ ports: [{ port: '0', protocol: 'UDP' }] }] }],
        }),
      ],
      calico: [calico('tenant/udp', { egress: [{ action: 'Allow', protocol: 'UDP' }] })],
    },
    'dns-search-refused': {
      'an outside name': [
        {
          ...patterns('api.example.com'),
          spec: {
            endpointSelector: {},
            egress: [
              {
                toPorts: [
                  { ports: [{ port: '53' }, { port: '5353' }], rules: { dns: [{ matchName: 'api.example.com' }] } },
                ],
              },
            ],
          },
        },
      ],
    },
    'dns-unreachable': {
      core: [metricsOnly],
      'core, own namespace': [core('kube-system/own', { ingress: [{ from: [{ podSelector: {} }] }] })],
      'core, no egress': [core('kube-system/none', { podSelector: DNS_PODS, policyTypes: ['Egress'] })],
      cilium: [onDnsPods({ ingress: [{}] })],
      'cilium, with a deny rule': [onDnsPods({ ingressDeny: [{ fromEntities: ['cluster'] }] })],
      'cilium, no egress': [onDnsPods({ egress: [{}] })],
      calico: [calico('kube-system/deny', { ingress: [{ action: 'Deny' }] })],
      'calico, no egress': [calico('kube-system/deny', { selector: "k8s-app == 'kube-dns'", types: ['Egress'] })],
    },
    'dns-upstream-blocked': {
      'core, no API server': [
        core('kube-system/out', { podSelector: DNS_PODS, policyTypes: ['Egress'], egress: [{ ports: BOTH }] }),
      ],
      'core, no resolver': [
        core('kube-system/out', {
          podSelector: DNS_PODS,
          policyTypes: ['Egress'],
          egress: [{ ports: [{ port: 443 }] }],
        }),
      ],
      'admin, no resolver': [
        admin('deny', {
          priority: 1,
          subject: { pods: { podSelector: DNS_PODS } },
          egress: [{ action: 'Deny', to: [{ networks: ['0.0.0.0/0'] }], ports: [udp] }],
        }),
      ],
      'cilium, no API server': [onDnsPods({ egress: [{ toEntities: ['world'], ...PORT_53 }] })],
      'cilium, no resolver': [onDnsPods({ egress: [{ toEntities: ['kube-apiserver'] }] })],
      'calico, no API server': [
        calico('kube-system/out', {
          selector: "k8s-app == 'kube-dns'",
          egress: [
            { action: 'Allow', protocol: 'UDP' },
            { action: 'Allow', protocol: 'TCP', destination: { ports: [53] } },
          ],
        }),
      ],
      'calico, no TCP': [
        calico('kube-system/out', {
          selector: "k8s-app == 'kube-dns'",
          egress: [
            { action: 'Allow', protocol: 'UDP' },
            { action: 'Allow', protocol: 'TCP', destination: { ports: [443] } },
          ],
        }),
      ],
    },
  };
  const onPort5353 = service('kube-system/kube-dns', {
    clusterIP: '10.96.0.10',
    selector: DNS_PODS.matchLabels,
    ports: BOTH.map((port) => ({ ...port, targetPort: 5353 })),
  });
  const clusters = { plain: [], 'node-local cache': [hostCache], 'port 5353': [onPort5353], Cilium: [addOn('cilium')] };
  const all = Object.entries(faults).flatMap(([rule, byName]) =>
    Object.entries(byName).map(([name, policies]) => ({ rule, name, policies })),
  );

  function expectMended(rule, extra, policies) {
    const fresh = () => latest(...extra, ...policies.slice(0, -1));
    const finding = fresh()
      .apply(policies.at(-1))
      .find((one) => one.rule === rule);
    expect(finding).toBeDefined();
    const mended = fresh();
    expect(mended.apply(followFix(finding, policies))).toEqual([]);
    expect(mended.audit().filter((one) => one.rule in faults)).toEqual([]);
  }

  describe.each(Object.keys(clusters))('in a cluster with %s', (kind) => {
    // Under Cilium, `networks` matches no pod, so such a rule is no fault.
    const applicable = all.filter(
      ({ rule, name }) => !(kind === 'Cilium' && name === 'admin' && rule !== 'dns-upstream-blocked'),
    );
    test.each(applicable)('$rule: $name', ({ rule, policies }) => expectMended(rule, clusters[kind], policies));
  });

  test.each([
    admin('deny', { priority: 1, subject: SYSTEM, ingress: [{ action: 'Deny', from: [ALL] }] }),
    baseline('default', { subject: ALL, ingress: [{ action: 'Deny', from: [ALL] }] }),
    cluster('deny', { tier: 'Baseline', priority: 1, subject: ALL, ingress: [{ action: 'Deny', from: [TENANT] }] }),
  ])('dns-unreachable: $kind', (policy) => expectMended('dns-unreachable', [], [policy]));

  test('a Cilium policy with only deny rules is told to opt out of default deny', () => {
    const spec = { endpointSelector: {}, egressDeny: [{ toCIDR: ['192.0.2.1/32'] }] };
    const policy = (more) => cilium('no-metadata', { ...spec, ...more });
    const cause = 'Cilium turns on default deny even for a policy that has only deny rules.';
    const advice = {
      description: expect.stringContaining(cause),
      fix: expect.stringMatching(/^Set spec.enableDefaultDeny.egress of this policy to false/),
    };
    expect(latest().apply(policy())).toMatchObject([advice, advice]);
    expect(
      latest(policy())
        .audit()
        .filter(({ rule }) => rule in faults),
    ).toMatchObject([advice, advice]);
    expect(latest().apply(policy({ enableDefaultDeny: { egress: false } }))).toEqual([]);
    expect(latest().apply(policy({ enableDefaultDeny: { egress: true } }))[0].description).not.toContain(cause);
    // Beside a policy that isolates on purpose, opting out would mend nothing.
    expect(latest(egress([])).apply(cilium('tenant/deny', spec))[0].description).not.toContain(cause);
  });

  test('what kubectl would misread is quoted', () => {
    expect(snippet([{ networks: ['::/0'], on: 'yes', port: '53' }])).toBe(
      '[{networks: ["::/0"], "on": "yes", port: "53"}]',
    );
  });

  test('for a deletion, the fix goes into a policy that stays', () => {
    const state = latest(metricsOnly, ciliumOpens);
    const [finding] = state.delete(ciliumOpens);
    expect(finding).toMatchObject({ action: 'deny', rule: 'dns-unreachable' });
    expect(state.apply(followFix(finding, [metricsOnly]))).toEqual([]);
    expect(state.delete(ciliumOpens)).toEqual([]);
  });

  test('a rule that denies is mended in its own policy, and not in the one written', () => {
    const deny = calico('deny', {
      order: 1,
      namespaceSelector: "projectcalico.org/name == 'tenant'",
      egress: [{ action: 'Deny' }],
    });
    const override = calico('tenant/first', { order: 0, egress: [{ action: 'Allow' }] });
    const state = latest(deny, override);
    const [finding] = state.delete(override);
    expect(finding.description).toContain('The rule spec.egress[0] of GlobalNetworkPolicy deny denies that traffic.');
    expect(state.apply(followFix(finding, [deny]))).toEqual([]);
  });
});

describe('the DNS pods', () => {
  const DENY = ['deny dns-unreachable'];
  const WARN = ['warn dns-unreachable'];

  test.each([
    ['Cilium', ciliumOpens],
    ['Calico', calico('open', { ingress: [{ action: 'Allow' }] })],
    ["Calico's storage", storedCalico('default.open', { ingress: [{ action: 'Allow' }] })],
    ['an admin policy', admin('open', { priority: 1, subject: SYSTEM, ingress: [{ action: 'Allow', from: [ALL] }] })],
  ])('a metrics policy is harmless where %s opens port 53', (_, opener) => {
    expect(world().put(opener).apply(metricsOnly)).toEqual([]);
  });

  test('what only another dialect drops is denied from ruleset 2', () => {
    const closed = onDnsPods({ ingress: [{}] });
    const opens = core('kube-system/dns', { ingress: [{ ports: BOTH }] });
    const pinned = () => world(caseCluster(), { ruleset: 1 });
    expect(outcomes(pinned().apply(metricsOnly))).toEqual(DENY);
    expect(outcomes(pinned().apply(closed))).toEqual(WARN);
    expect(outcomes(latest().apply(closed))).toEqual(DENY);
    expect(outcomes(pinned().put(closed, opens).delete(opens))).toEqual(WARN);
    expect(outcomes(latest(closed, opens).delete(opens))).toEqual(DENY);
  });

  test('cutting off every other namespace is said so, and only warns', () => {
    const own = core('kube-system/own', { podSelector: DNS_PODS, ingress: [{ from: [{ podSelector: {} }] }] });
    const fresh = world(
      caseCluster().filter(({ metadata }) => metadata.namespace === 'kube-system'),
      LATEST,
    );
    for (const state of [latest(), fresh]) {
      expect(state.apply(own)).toMatchObject([
        { action: 'warn', description: expect.stringContaining('No namespace but kube-system can reach') },
      ]);
    }
  });

  test('behind a node-local cache, the Nodes are the clients, and they use TCP', () => {
    const from = (peer, ports = BOTH) =>
      core('kube-system/dns', { podSelector: DNS_PODS, ingress: [{ from: [peer], ports }] });
    expect(latest(hostCache).apply(from({ namespaceSelector: {} }))).toMatchObject([
      { action: 'warn', description: expect.stringContaining('node-local cache') },
    ]);
    expect(latest(hostCache).apply(from({ ipBlock: { cidr: '192.168.10.0/24' } }))).toEqual([]);
    expect(outcomes(latest(hostCache).apply(from({ ipBlock: { cidr: '0.0.0.0/0' } }, [{ port: 53 }])))).toEqual(WARN);
    expect(outcomes(latest(hostCache).apply(metricsOnly))).toEqual(DENY);
    const tcpOnly = from({ ipBlock: { cidr: '0.0.0.0/0' } }, [{ port: 53 }]);
    expect(outcomes(latest(hostCache, metricsOnly, tcpOnly).delete(tcpOnly))).toEqual(DENY);
  });

  test.each([
    [
      'a selector that may find a network set',
      calico('kube-system/dns', { ingress: [{ action: 'Allow', source: { selector: "set == 'pods'" } }] }),
    ],
    [
      "service accounts' labels",
      calico('kube-system/dns', {
        ingress: [{ action: 'Allow', source: { namespaceSelector: 'all()', serviceAccounts: { selector: 'has(a)' } } }],
      }),
    ],
    ['a tier that is not known', calico('other.dns', { tier: 'other', ingress: [{ action: 'Deny' }] })],
  ])('%s is not denied', (_, policy) => {
    expect(outcomes(latest().apply(policy))).toEqual(WARN);
  });

  test('without Namespaces, a selector on their labels is not denied', () => {
    const policy = core('kube-system/dns', {
      podSelector: DNS_PODS,
      ingress: [{ from: [{ namespaceSelector: { matchLabels: { dns: 'yes' } } }] }],
    });
    const state = () =>
      world(
        caseCluster().filter(({ kind }) => kind !== 'Namespace'),
        { mode: 'strict' },
      );
    const omitted = state();
    omitted.cache.unknown.set(namespaces, 'omitted');
    for (const one of [state(), omitted]) {
      expect(one.apply(policy)).toMatchObject([{ action: 'warn', description: expect.stringContaining("can't tell") }]);
    }
  });

  test('a kind that is forbidden keeps a core policy from being denied', () => {
    const state = world(caseCluster(), { ruleset: 1 });
    state.cache.unknown.set(ciliumNetworkPolicies, 'forbidden');
    expect(state.apply(metricsOnly)).toEqual([]);
  });

  test('so does a policy that was left out for its size', () => {
    const huge = cilium('kube-system/huge', { endpointSelector: {}, ingress: Array(50_001).fill({}) });
    expect(latest(huge).apply(metricsOnly)).toMatchObject([
      { action: 'warn', description: expect.stringContaining('too large to be read') },
    ]);
    expect(outcomes(latest().apply(huge))).toEqual(['deny size-limit']);
  });

  test("the API server's port and address are those behind its Service", () => {
    const api = [
      service('default/kubernetes', { clusterIP: '10.96.0.1', ports: [{ port: 443, targetPort: 6443 }] }),
      {
        apiVersion: 'discovery.k8s.io/v1',
        kind: 'EndpointSlice',
        metadata: { namespace: 'default', name: 'kubernetes', labels: { 'kubernetes.io/service-name': 'kubernetes' } },
        endpoints: [{ addresses: ['192.168.10.1'] }],
      },
    ];
    const to = (cidr, port) =>
      outcomes(
        latest(...api).apply(
          core('kube-system/out', {
            podSelector: DNS_PODS,
            policyTypes: ['Egress'],
            egress: [{ ports: BOTH }, { to: [{ ipBlock: { cidr } }], ports: [{ port }] }],
          }),
        ),
      );
    expect(to('192.168.10.0/24', 6443)).toEqual([]);
    expect(to('192.168.10.0/24', 443)).toEqual(['warn dns-upstream-blocked']);
    expect(to('10.96.0.1/32', 6443)).toEqual(['warn dns-upstream-blocked']);
  });

  test.each([
    ['one address', { toCIDR: ['10.0.0.2/32'], ...PORT_53 }, []],
    ['the host', { toEntities: ['host'], ...PORT_53 }, []],
    ['the port for TLS', { toEntities: ['world'], toPorts: [{ ports: [{ port: '853', protocol: 'TCP' }] }] }, []],
    ['the whole cluster', { toEntities: ['cluster'] }, ['warn dns-upstream-blocked']],
  ])('egress to %s, as a way to the upstream resolver', (_, rule, expected) => {
    expect(outcomes(latest().apply(onDnsPods({ egress: [{ toEntities: ['kube-apiserver'] }, rule] })))).toEqual(
      expected,
    );
  });
});

describe("Calico's two API groups", () => {
  const spec = { ingress: [{ action: 'Allow' }] };
  const [shown, stored] = [calico('kube-system/open', spec), storedCalico('kube-system/default.open', spec)];

  test('a stored twin does not outlive the deletion of its policy', () => {
    expect(latest(metricsOnly, shown, stored).delete(shown)).toMatchObject([
      { action: 'deny', kind: 'NetworkPolicy.projectcalico.org' },
    ]);
  });

  test('an audit reports a policy once', () => {
    const state = latest(
      calico('tenant/deny', { types: ['Egress'] }),
      storedCalico('tenant/default.deny', { types: ['Egress'] }),
    );
    expect(state.audit().filter(({ rule }) => rule === 'dns-egress-blocked')).toMatchObject([
      { kind: 'NetworkPolicy.projectcalico.org' },
    ]);
  });

  test("storage is enough where Calico's own API is forbidden", () => {
    const state = latest(storedTier('default', { order: 1_000_000 }));
    state.cache.unknown.set(calicoNetworkPolicies, 'forbidden');
    expect(outcomes(state.apply(metricsOnly))).toEqual(['deny dns-unreachable']);
  });

  test('a core policy of the same name is another policy, to exemptions too', () => {
    const exemptions = [
      { rules: ['dns-egress-blocked'], kinds: ['NetworkPolicy'], namespaces: ['tenant'], reason: 'test' },
    ];
    const state = () => world(caseCluster(), { ...LATEST, exemptions });
    expect(state().apply(egress([]))).toEqual([]);
    expect(outcomes(state().apply(calico('tenant/policy', { types: ['Egress'] })))).toEqual([
      'warn dns-egress-blocked',
    ]);
    expect(latest(egress([{}])).apply(calico('tenant/policy', { types: ['Egress'] }))).toEqual([]);
  });
});

describe('clients', () => {
  const WARN = ['warn dns-egress-blocked'];

  test.each([
    ['the cache', [hostCache], toDnsPods, "the node-local cache, which is on the host's network"],
    ["the Service's address", [], toAddress('10.96.0.10/32'), "the Service's address usually matches nothing"],
    ['a cache that does not run', [], toAddress('169.254.20.10/32'), 'no such cache runs'],
    ['a range under Cilium', [addOn('cilium')], toAddress('0.0.0.0/0'), 'Cilium never matches a pod by its address'],
  ])('%s is explained, and strict mode denies it only from ruleset 2', (_, extra, policy, hint) => {
    const under = (ruleset) => world([...caseCluster(), ...extra], { mode: 'strict', ruleset }).apply(policy);
    expect(under(1)).toMatchObject([{ action: 'warn', description: expect.stringContaining(hint) }]);
    expect(outcomes(under(2))).toEqual(['deny dns-egress-blocked']);
  });

  test("either of a cache's addresses is enough, and one on the pod network is found by its labels", () => {
    expect(latest(hostCache).apply(toAddress('10.96.0.10/32'))).toEqual([]);
    expect(latest(hostCache).apply(toAddress('169.254.20.10/32'))).toEqual([]);
    expect(latest(addOn('node-local-dns', {})).apply(toDnsPods)).toEqual([]);
  });

  test('where there are no pods, templates are judged', () => {
    const state = world([deployment('tenant/web', { app: 'web' }), deployment('tenant/job', { app: 'job' })], LATEST);
    expect(state.apply(egress([{ ports: BOTH }], 'web', { matchLabels: { app: 'web' } }))).toEqual([]);
    expect(state.apply(egress([], 'deny'))[0].description).toContain('The pods of Deployment job have no way');
  });

  test('a label that a controller will add may be there', () => {
    const state = world([deployment('tenant/web', { app: 'web' })], LATEST);
    state.put(egress([{}], 'allow', { matchLabels: { 'pod-template-hash': 'abc' } }));
    expect(state.apply(egress([], 'deny'))).toEqual([]);
  });

  test.each([
    [{}, WARN],
    [{ hostNetwork: true }, []],
    [{ dnsPolicy: 'Default' }, []],
    [{ dnsPolicy: 'None', dnsConfig: { nameservers: ['192.0.2.1'] } }, []],
    [{ dnsPolicy: 'None', dnsConfig: { nameservers: ['10.96.0.10'] } }, WARN],
  ])('a pod with %j', (spec, expected) => {
    const state = latest(deployment('tenant/a', { own: 'yes' }, spec));
    expect(outcomes(state.apply(egress([], 'deny', { matchLabels: { own: 'yes' } })))).toEqual(expected);
  });

  test('an audit blames a cluster-wide policy once, but a namespace for its own', () => {
    const global = calico('deny', { namespaceSelector: "projectcalico.org/name != 'kube-system'", types: ['Egress'] });
    const findings = latest(global, egress([]))
      .audit()
      .filter(({ rule }) => rule === 'dns-egress-blocked');
    expect(findings.map(({ kind, description }) => `${kind}: ${description.split(' have ')[0]}`).sort()).toEqual([
      'GlobalNetworkPolicy: Pods such as shop/db-0, shop/web-a',
      'NetworkPolicy: Pods such as app-0, worker',
    ]);
  });

  test('what takes too many steps is unknown, and is said to be', () => {
    const many = Array.from({ length: 200 }, (_, index) =>
      pod(`tenant/p${index}`, `10.9.0.${index}`, { labels: { n: `${index}` } }),
    );
    const state = world([...caseCluster(), ...many], { ...LATEST, mode: 'strict' });
    const findings = state.apply(
      calico('tenant/long', { selector: `${"a=='b'||".repeat(12_000)}all()`, egress: [{ action: 'Allow' }] }),
    );
    expect(findings).toMatchObject([
      { action: 'warn', description: expect.stringContaining('too many policies and pods') },
    ]);
  });

  test('a cluster-wide policy is told so once, and the namespaces that were not reached are not sorted as they were', () => {
    const many = Array.from({ length: 200 }, (_, index) => pod(`team-${index}/p`, `10.9.0.${index}`));
    const state = world([...caseCluster(), ...many], LATEST);
    const check = vi.spyOn(dnsEgressBlocked, 'check');
    const findings = state.apply(
      calico('long', { selector: `${"a=='b'||".repeat(12_000)}all()`, egress: [{ action: 'Allow' }] }),
    );
    expect(findings).toMatchObject([
      { action: 'warn', description: expect.stringContaining('too many policies and pods') },
    ]);
    const asked = check.mock.calls.map(([namespace]) => namespace);
    expect(asked.length - new Set(asked).size).toBe(1);
  });
});

describe("Cilium's DNS patterns", () => {
  const WARN = ['warn dns-search-refused'];

  test.each([
    [['*'], []],
    [['*.*.svc.cluster.local'], WARN],
    [['api.example.com'], WARN],
    [['api.example.com', '**.cluster.local'], []],
    [
      ['example.com', 'example.com.*.svc.cluster.local', 'example.com.svc.cluster.local', 'example.com.cluster.local'],
      [],
    ],
    [['example.com', 'example.com.*.svc.cluster.local'], WARN],
    [['db.tenant.svc.cluster.local'], []],
    [['a.b.c.d.e.example'], []],
  ])('%j', (list, expected) => {
    expect(outcomes(latest().apply(patterns(...list)))).toEqual(expected);
  });

  test('they may be the first way to DNS, even in strict mode', () => {
    const state = world([...caseCluster(), egress([])], { ...LATEST, mode: 'strict' });
    expect(outcomes(state.apply(patterns('api.example.com')))).toEqual(WARN);
  });

  test('a pod that skips the search list is spared', () => {
    const state = world(
      [deployment('tenant/web', {}, { dnsConfig: { options: [{ name: 'ndots', value: '1' }] } })],
      LATEST,
    );
    expect(state.apply(patterns('api.example.com'))).toEqual([]);
  });

  test('so is one that another policy lets ask for anything', () => {
    expect(latest(toDnsPods).apply(patterns('api.example.com'))).toEqual([]);
  });
});

describe('tracing a query', () => {
  const trace = (name, ...policies) =>
    traceQuery({ namespace: 'tenant', labels: { app: 'app' } }, name, latest(...policies).context);

  test.each([
    [[], 'allowed', 'No network policy stops the query.'],
    [[toDnsPods], 'allowed', 'spec.egress[0] of NetworkPolicy tenant/policy allows the query.'],
    [
      [egress([])],
      'dropped',
      "NetworkPolicy tenant/policy drops the pod's UDP queries: no rule in its spec.egress allows that.",
    ],
    [
      [calico('tenant/policy', { egress: [{ action: 'Log' }, { action: 'Deny' }] })],
      'dropped',
      'spec.egress[1] of NetworkPolicy.projectcalico.org tenant/policy denies',
    ],
    [[metricsOnly], 'dropped', 'NetworkPolicy kube-system/metrics drops the query as it reaches the DNS pods'],
    [
      [patterns('*.example')],
      'refused',
      'no pattern in spec.egress[0].toPorts[0].rules.dns of CiliumNetworkPolicy tenant/dns matches a.b.example',
    ],
    [
      [calico('tenant/policy', { serviceAccountSelector: 'has(a)', egress: [{ action: 'Deny' }] })],
      'unknown',
      'may or may not apply',
    ],
  ])('case %#', (policies, outcome, message) => {
    expect(trace('a.b.example', ...policies)).toMatchObject({ outcome, message: expect.stringContaining(message) });
  });
});
