// No NetworkPolicy can be enforced without a CNI. So the rules are held against an evaluator that shares no code with
// them, and that tries every single connection as the API's documentation describes it.
import { BlockList } from 'node:net';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { world } from '../../support/engine.js';
import { networkPolicy, pod, service } from '../../support/objects.js';

const NAMESPACES = { 'kube-system': { tier: 'system' }, a: { tier: 'user' }, b: {} };
const PORTS = [
  { name: 'dns', containerPort: 53, protocol: 'UDP' },
  { name: 'dns-tcp', containerPort: 53, protocol: 'TCP' },
];
const dnsPod = (name, ip, app) =>
  pod(`kube-system/${name}`, ip, { labels: { 'k8s-app': 'kube-dns', app }, spec: { containers: [{ ports: PORTS }] } });
const SERVERS = [dnsPod('dns-x', '10.0.0.1', 'x'), dnsPod('dns-y', '10.0.1.1', 'y')];
const CLIENTS = [
  pod('a/x', '10.0.2.1', { labels: { app: 'x' } }),
  pod('a/y', '10.0.2.2', { labels: { app: 'y' } }),
  pod('a/none', '10.0.3.1'),
];
const PODS = [...SERVERS, ...CLIENTS, pod('b/x', '10.0.3.2', { labels: { app: 'x' } })];
const CLUSTER = [
  ...Object.entries(NAMESPACES).map(([name, labels]) => ({
    apiVersion: 'v1',
    kind: 'Namespace',
    metadata: { name, labels },
  })),
  service('kube-system/kube-dns', {
    selector: { 'k8s-app': 'kube-dns' },
    ports: PORTS.map(({ name, protocol }) => ({ name, protocol, port: 53 })),
  }),
  ...PODS,
];

const some = (item, maxLength = 2) => fc.array(item, { maxLength });
const optional = (fields) => fc.record(fields, { requiredKeys: [], noNullPrototype: true });
const selector = (key, values) =>
  fc.oneof(
    fc.constant({}),
    fc.constantFrom(...values).map((value) => ({ matchLabels: { [key]: value } })),
    fc
      .tuple(fc.constantFrom('In', 'NotIn', 'Exists', 'DoesNotExist'), fc.subarray(values, { minLength: 1 }))
      .map(([operator, list]) => ({
        matchExpressions: [{ key, operator, ...(operator.endsWith('In') && { values: list }) }],
      })),
  );
const podSelector = selector('app', ['x', 'y']);
const namespaceSelector = selector('tier', ['system', 'user', 'other']);
const cidr = fc.constantFrom('0.0.0.0/0', '10.0.0.0/22', '10.0.0.0/23', '10.0.2.0/24', '10.0.0.1/32', '192.0.2.0/24');
const prefixOf = (block) => Number(block.split('/')[1]);
const isAcceptedByTheApi = ({ cidr: block, except }) =>
  except.every((one) => prefixOf(one) > prefixOf(block) && inBlock(block, one.split('/')[0]));
const peer = fc.oneof(
  fc.record({ podSelector }),
  fc.record({ namespaceSelector }),
  fc.record({ podSelector, namespaceSelector }),
  fc.record({ ipBlock: fc.record({ cidr, except: some(cidr, 1) }).filter(isAcceptedByTheApi) }),
);
const port = fc
  .tuple(
    optional({ protocol: fc.constantFrom('UDP', 'UDP', 'TCP', 'SCTP') }),
    fc.constantFrom(
      {},
      { port: 53 },
      { port: 9153 },
      { port: 'dns' },
      { port: 'dns-tcp' },
      { port: 1, endPort: 53 },
      { port: 54, endPort: 99 },
    ),
  )
  .map(([protocol, number]) => ({ ...protocol, ...number }));
const spec = optional({
  podSelector,
  policyTypes: fc.subarray(['Ingress', 'Egress']),
  ingress: some(optional({ from: some(peer), ports: some(port) })),
  egress: some(optional({ to: some(peer), ports: some(port) })),
});

function selected({ matchLabels = {}, matchExpressions = [] } = {}, labels = {}) {
  const holds = ({ key, operator, values }) =>
    ({
      In: values?.includes(labels[key]),
      NotIn: !values?.includes(labels[key]),
      Exists: key in labels,
      DoesNotExist: !(key in labels),
    })[operator];
  return Object.keys(matchLabels).every((key) => labels[key] === matchLabels[key]) && matchExpressions.every(holds);
}

function inBlock(block, ip) {
  const list = new BlockList();
  list.addSubnet(block.split('/')[0], Number(block.split('/')[1]));
  return list.check(ip);
}

function isPeer({ ipBlock, podSelector, namespaceSelector }, namespace, { metadata, status }) {
  if (ipBlock)
    return inBlock(ipBlock.cidr, status.podIP) && !ipBlock.except.some((block) => inBlock(block, status.podIP));
  const inNamespace = namespaceSelector
    ? selected(namespaceSelector, NAMESPACES[metadata.namespace])
    : metadata.namespace === namespace;
  return inNamespace && selected(podSelector, metadata.labels);
}

/** The rules that bind the pod, or undefined if it is not isolated. */
function bindingRules(specs, type, { metadata }) {
  const typesOf = (one) =>
    one.policyTypes?.length ? one.policyTypes : one.egress?.length ? ['Ingress', 'Egress'] : ['Ingress'];
  const binding = specs.filter((one) => typesOf(one).includes(type) && selected(one.podSelector, metadata.labels));
  return binding.length > 0 ? binding.flatMap((one) => one[type.toLowerCase()] ?? []) : undefined;
}

function allowsQuery(specs, type, own, other, protocol) {
  const names = PORTS.filter((one) => one.protocol === protocol).map(({ name }) => name);
  const opens = ({ protocol: given = 'TCP', port = 53, endPort = port }) =>
    given === protocol && (names.includes(port) || (port <= 53 && 53 <= endPort));
  const permits = ({ from, to, ports = [] }, peers = from ?? to ?? []) =>
    (ports.length === 0 || ports.some(opens)) &&
    (peers.length === 0 || peers.some((one) => isPeer(one, own.metadata.namespace, other)));
  return bindingRules(specs, type, own)?.some((rule) => permits(rule)) ?? true;
}

/** 0 if all succeed, 2 if none does, and otherwise 1. */
const loss = (successes) => (successes.every(Boolean) ? 0 : successes.some(Boolean) ? 1 : 2);

function naiveLosses(specs) {
  const queries = (protocol) =>
    loss(SERVERS.flatMap((server) => PODS.map((client) => allowsQuery(specs, 'Ingress', server, client, protocol))));
  const leadsSomewhere = ({ to = [] }) =>
    to.length === 0 || to.some((one) => one.ipBlock || PODS.some((other) => isPeer(one, 'kube-system', other)));
  const egress = loss(SERVERS.map((server) => bindingRules(specs, 'Egress', server)?.some(leadsSomewhere) ?? true));
  return { udp: queries('UDP'), tcp: queries('TCP'), egress };
}

const policiesIn = (namespace, specs) => specs.map((one, index) => networkPolicy(`${namespace}/policy-${index}`, one));
const options = { numRuns: 1000, seed: 53 };

test('dns-unreachable denies exactly the changes that newly cut all queries, or all egress', () => {
  const seen = new Set();
  fc.assert(
    fc.property(
      some(spec),
      spec,
      spec,
      fc.constantFrom('create', 'update', 'delete'),
      (others, old, next, operation) => {
        const before = operation === 'create' ? others : [...others, old];
        const after = operation === 'delete' ? others : [...others, next];
        const cluster = world([...CLUSTER, ...policiesIn('kube-system', before)], {
          rules: { 'dns-egress-blocked': 'off', 'dns-tcp-blocked': 'off', 'dns-upstream-blocked': 'off' },
        });
        const findings =
          operation === 'delete'
            ? cluster.delete(policiesIn('kube-system', before).at(-1))
            : cluster.apply(policiesIn('kube-system', after).at(-1));

        const [was, is] = [naiveLosses(before), naiveLosses(after)];
        const denied = ['udp', 'egress'].some((channel) => is[channel] === 2 && was[channel] < 2);
        expect(findings.some(({ action }) => action === 'deny')).toBe(denied);
        if (Object.keys(is).some((channel) => is[channel] > was[channel])) expect(findings).not.toEqual([]);
        if (is.udp + is.tcp + is.egress === 0) expect(findings).toEqual([]);
        seen.add(`${operation} ${denied}`);
      },
    ),
    options,
  );
  expect(seen.size).toBe(6);
});

test('dns-egress-blocked names exactly the pods that can query no DNS pod', () => {
  const counts = new Set();
  fc.assert(
    fc.property(some(spec, 3), (specs) => {
      const findings = world([...CLUSTER, ...policiesIn('a', specs)], { dnsService: { nodeLocalIPs: [] } }).audit();
      const reported = findings.flatMap(
        ({ description: harm }) => /such as (.*) have no way/.exec(harm)?.[1].split(', ') ?? [],
      );
      const cutOff = CLIENTS.filter(
        (client) => !SERVERS.some((server) => allowsQuery(specs, 'Egress', client, server, 'UDP')),
      );
      expect(reported.sort()).toEqual(cutOff.map(({ metadata }) => metadata.name).sort());
      counts.add(cutOff.length);
    }),
    options,
  );
  expect([...counts].sort()).toEqual([0, 1, 2, 3]);
});

/** What a client has lost: 2 for UDP, 1 for TCP alone, and 0 for nothing. */
const lossOver = (works) => (works('UDP') ? Number(!works('TCP')) : 2);
const MODES = ['strict', 'strict', 'strict', 'enforce', 'warn', 'audit', 'off'];
const opening = (protocol) => ({ ports: [{ protocol, port: 53 }] });
const few = fc.constantFrom([], [opening('UDP')], [opening('TCP')], [opening('UDP'), opening('TCP')]);

/** Makes one write, and tells whether it was denied. */
function isDenied(namespace, mode, { others, old, next, operation }) {
  const before = operation === 'create' ? others : [...others, old];
  const after = operation === 'delete' ? others : [...others, next];
  const cluster = world([...CLUSTER, ...policiesIn(namespace, before)], { ruleset: 'latest', mode });
  const written = policiesIn(namespace, operation === 'delete' ? before : after).at(-1);
  const findings = operation === 'delete' ? cluster.delete(written) : cluster.apply(written);
  return { before, after, denied: findings.some(({ action }) => action === 'deny') };
}

const writesOf = (one) =>
  fc.record({ others: some(one), old: one, next: one, operation: fc.constantFrom('create', 'update', 'delete') });

test("a tenant's write is denied only in strict mode, and there exactly if it leaves some pod worse off", () => {
  const seen = new Set();
  const egressSpec = fc.record({
    podSelector: fc.constantFrom({}, { matchLabels: { app: 'x' } }, { matchLabels: { app: 'y' } }),
    policyTypes: fc.constant(['Egress']),
    egress: few,
  });
  const lossesUnder = (specs) =>
    CLIENTS.map((client) => lossOver((protocol) => allowsQuery(specs, 'Egress', client, SERVERS[0], protocol)));
  fc.assert(
    fc.property(fc.constantFrom(...MODES), writesOf(egressSpec), (mode, write) => {
      const { before, after, denied } = isDenied('a', mode, write);
      const [was, is] = [before, after].map(lossesUnder);
      expect(denied).toBe(mode === 'strict' && is.some((one, index) => one > was[index]));
      if (mode === 'strict' && is.some((one, index) => one === 1 && was[index] === 2)) seen.add(denied);
    }),
    options,
  );
  // Some that open UDP alone harm another pod, and some don't.
  expect(seen.size).toBe(2);
});

test('a write on the DNS pods is denied in no mode unless it leaves them worse off, and in strict mode if it does', () => {
  const seen = new Set();
  const toApiServer = { ports: [{ port: 443 }] };
  const dnsSpec = fc.record({
    policyTypes: fc.subarray(['Ingress', 'Egress'], { minLength: 1 }),
    ingress: few,
    egress: fc.oneof(
      few,
      few.map((rules) => [...rules, toApiServer]),
    ),
  });
  const lossesUnder = (specs) => {
    const [server] = SERVERS;
    const rules = bindingRules(specs, 'Egress', server);
    return [
      lossOver((protocol) => allowsQuery(specs, 'Ingress', server, CLIENTS[0], protocol)),
      lossOver((protocol) => allowsQuery(specs, 'Egress', server, server, protocol)),
      Number(rules?.includes(toApiServer) === false),
      Number(rules?.length === 0),
    ];
  };
  fc.assert(
    fc.property(fc.constantFrom(...MODES), writesOf(dnsSpec), (mode, write) => {
      const { before, after, denied } = isDenied('kube-system', mode, write);
      const [was, is] = [before, after].map(lossesUnder);
      const isWorse = is.some((one, index) => one > was[index]);
      if (mode === 'strict' || !isWorse) expect(denied).toBe(isWorse);
      if (mode === 'strict' && !isWorse) seen.add(is.findIndex((one, index) => one === 1 && was[index] === 2));
    }),
    options,
  );
  expect([...seen].sort()).toEqual([-1, 0, 1]);
});
