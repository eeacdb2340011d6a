// The worst that the limits allow, in each dialect: 50,000 values in an object, and 200,000 of a kind in a namespace.
export const times = (count, make) => Array.from({ length: Math.round(count) }, (_, index) => make(index));
const ipv4 = (index, first = 10) => `${first}.${index >> 16}.${(index >> 8) & 255}.${index & 255}`;
const ipv6 = (index) => `2001:db8:${(index >> 16).toString(16)}:${(index & 0xffff).toString(16)}::1`;

export function object(apiVersion, kind, path, spec) {
  const [name, namespace] = path.split('/').reverse();
  return { apiVersion, kind, metadata: { name, namespace }, spec };
}

export const core = (path, spec) => object('networking.k8s.io/v1', 'NetworkPolicy', path, { podSelector: {}, ...spec });
export const cilium = (path, spec) =>
  object('cilium.io/v2', 'CiliumNetworkPolicy', path, { endpointSelector: {}, ...spec });
export const calico = (path, spec) => object('projectcalico.org/v3', 'NetworkPolicy', path, spec);
const admin = (kind, version, spec) =>
  object(`policy.networking.k8s.io/${version}`, kind, 'worst', { priority: 1, subject: { namespaces: {} }, ...spec });

const pod = (path, labels, podIP) => ({
  ...object('v1', 'Pod', path, { containers: [{ name: 'main' }] }),
  metadata: { ...object('v1', 'Pod', path).metadata, labels },
  status: { phase: 'Running', podIP },
});

export const tenant = (index) => (index === 0 ? 'tenant' : `tenant-${index}`);

/** Cluster DNS, and pods that are all labelled differently, in one namespace or spread over several. */
export function cluster(pods, { namespaces = 1, address = ipv4 } = {}) {
  const namespaceOf = (index) => tenant(index % namespaces);
  const ports = ['UDP', 'TCP'].map((protocol) => ({ name: protocol.toLowerCase(), protocol, port: 53 }));
  return [
    ...['kube-system', ...times(namespaces, namespaceOf)].map((name) => object('v1', 'Namespace', name)),
    object('v1', 'Service', 'kube-system/kube-dns', {
      clusterIP: address(0xfffff),
      selector: { 'k8s-app': 'kube-dns' },
      ports,
    }),
    pod('kube-system/coredns', { 'k8s-app': 'kube-dns' }, address(0)),
    ...times(pods, (index) => pod(`${namespaceOf(index)}/pod-${index}`, { app: `app-${index}` }, address(index + 1))),
  ];
}

/** The object that is written, with three like it already stored. */
function fullNamespace(rule, name, make, { pods = 1000, namespace = 'tenant', ...options } = {}) {
  return {
    rule,
    name,
    state: (scale) => [
      ...cluster(pods * scale, options),
      ...times(3, (index) => make(`${namespace}/stored-${index}`, scale)),
    ],
    write: (scale) => make(`${namespace}/worst`, scale),
  };
}

const blocks = (count, address = (index) => ipv4(index, 100), bits = 32) =>
  times(count, (index) => `${address(index)}/${bits}`);
const notIn = (index) => ({ matchExpressions: [{ key: 'app', operator: 'NotIn', values: [`other-${index}`] }] });
const UDP_53 = { ports: [{ port: 53, protocol: 'UDP' }] };
const proxied = (dns) => ({ toEntities: ['cluster'], toPorts: [{ ports: [{ port: '53' }], rules: { dns } }] });
const adminRules = (scale, side, allow) =>
  times(10 * scale, (rule) => ({
    action: rule % 2 ? allow : 'Deny',
    [side]: times(90, (peer) => ({ pods: { podSelector: { matchLabels: { app: `other-${rule}-${peer}` } } } })),
  }));

const everyDialect = {
  'core ipBlocks': (path, scale) =>
    core(path, {
      policyTypes: ['Egress'],
      egress: [{ to: blocks(1600 * scale).map((cidr) => ({ ipBlock: { cidr } })) }],
    }),
  'Cilium rules': (path, scale) => cilium(path, { egress: times(4900 * scale, () => ({})) }),
  'Cilium specs': (path, scale) => ({
    ...cilium(path),
    spec: undefined,
    specs: times(245 * scale, (index) => ({ endpointSelector: notIn(index), egress: [{}] })),
  }),
  'Calico rules with a source': (path, scale) =>
    calico(path, {
      egress: times(350 * scale, (index) => ({ action: 'Allow', source: { selector: `app contains 'x${index}'` } })),
    }),
  'Calico selector terms': (path, scale) =>
    calico(path, { selector: `${"a=='b'||".repeat(1240 * scale)}all()`, types: ['Egress'] }),
};

const tenantIsAll = (kind, version, allow, direction, rule) => ({
  rule,
  name: `${kind} on the ${direction} of every pod`,
  state: (scale) => cluster(15_000 * scale, { namespaces: 500 * scale }),
  write: (scale) =>
    admin(kind, version, {
      tier: 'Admin',
      [direction]: adminRules(scale, direction === 'egress' ? 'to' : 'from', allow),
    }),
});

export default [
  ...Object.entries(everyDialect).map(([name, make]) => fullNamespace('dns-egress-blocked', name, make)),
  fullNamespace(
    'dns-egress-blocked',
    'core IPv6 exceptions',
    (path, scale) =>
      core(path, {
        egress: [
          { to: [{ ipBlock: { cidr: '::/0', except: blocks(4900 * scale, (index) => ipv6(index + 0x20000), 128) } }] },
        ],
      }),
    { address: ipv6 },
  ),
  {
    rule: 'dns-egress-blocked',
    name: 'core policies that each select every pod',
    state: (scale) => [
      ...cluster(15_000 * scale),
      ...times(990 * scale, (index) =>
        core(`tenant/stored-${index}`, { podSelector: notIn(index), policyTypes: ['Egress'] }),
      ),
    ],
    write: () => core('tenant/worst', { policyTypes: ['Egress'] }),
  },
  ...[1, 500].map((namespaces) => ({
    rule: 'dns-egress-blocked',
    name: `5,000 policies over 150,000 pods in ${namespaces === 1 ? 'one namespace' : `${namespaces} namespaces`}`,
    state: (scale) => [
      ...cluster(15_000 * scale, { namespaces }),
      ...times(500 * scale, (index) =>
        core(`${tenant(index % namespaces)}/app-${index}`, {
          podSelector: { matchLabels: { app: `app-${index}` } },
          egress: [{ ports: [{ port: 443 }] }],
        }),
      ),
    ],
    write: () => core('tenant/worst', { policyTypes: ['Egress'] }),
  })),
  {
    rule: 'dns-egress-blocked',
    name: '5,000 ipBlocks over 200 pods',
    state: (scale) => cluster(20 * scale),
    write: (scale) =>
      core('tenant/worst', { egress: [{ to: blocks(500 * scale).map((cidr) => ({ ipBlock: { cidr } })) }] }),
  },
  tenantIsAll('AdminNetworkPolicy', 'v1alpha1', 'Allow', 'egress', 'dns-egress-blocked'),
  tenantIsAll('ClusterNetworkPolicy', 'v1alpha2', 'Accept', 'ingress', 'dns-unreachable'),
  {
    rule: 'dns-tcp-blocked',
    name: 'core UDP alone, for every pod',
    state: (scale) => cluster(15_000 * scale),
    write: () => core('tenant/worst', { policyTypes: ['Egress'], egress: [UDP_53] }),
  },
  fullNamespace('dns-search-refused', 'Cilium patterns', (path, scale) =>
    cilium(path, {
      egress: [proxied(times(1600 * scale, (index) => ({ matchPattern: `${'*a'.repeat(40)}.${index}.example` })))],
    }),
  ),
  fullNamespace(
    'dns-unreachable',
    'core ipBlocks on the DNS pods',
    (path, scale) => core(path, { ingress: [{ from: blocks(1600 * scale).map((cidr) => ({ ipBlock: { cidr } })) }] }),
    { namespace: 'kube-system', pods: 15_000 },
  ),
  fullNamespace(
    'dns-upstream-blocked',
    'Cilium ranges on the DNS pods',
    (path, scale) =>
      cilium(path, { egress: [{ toCIDR: blocks(4900 * scale), toPorts: [{ ports: [{ port: '80' }] }] }] }),
    { namespace: 'kube-system', pods: 15_000 },
  ),
];
