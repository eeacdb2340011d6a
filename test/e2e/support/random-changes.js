// Teams whose workloads call one another, and random changes to them. No two teams share a name.
import fc from 'fast-check';
import { service } from '../../support/objects.js';
import { deployment, externalName, headless, statefulSet } from '../../support/workloads.js';
import { namespaceObject } from './objects.js';

const SVC = 'svc.cluster.local';

/** No kubelet would confirm that a pod has stopped. */
export const ON_NODE = { nodeName: 'node-1', terminationGracePeriodSeconds: 0 };

export const calling = (names) => ({
  env: Object.fromEntries(names.map((name, index) => [`PEER_${index}_HOST`, name])),
  pod: ON_NODE,
  replicas: 1,
});

export function randomSource(seed) {
  const numbers = fc.sample(fc.nat(), { seed, numRuns: 100_000, unbiased: true });
  const pick = (items) => items[numbers.pop() % items.length];
  const shuffled = (items) =>
    items
      .map((item) => ({ item, order: numbers.pop() }))
      .sort((a, b) => a.order - b.order)
      .map(({ item }) => item);
  return { pick, shuffled };
}

/** Its `objects`, and its lines of the Corefile: `rewrites` and `hosts`, each by what it matches. */
export function randomTeam(id, { pick, shuffled }) {
  const [pay, shop, front] = ['pay', 'shop', 'front'].map((name) => `${name}-${id}`);
  const ports = () => [
    { name: 'grpc', port: 80 },
    { name: 'admin', port: 81 },
  ];
  const inTier = (workload) => {
    workload.spec.template.metadata.labels = { app: workload.metadata.name, tier: workload.metadata.name };
    return workload;
  };
  const spelt = (name, namespace) => `${name}.${namespace}${pick(['', '.svc', `.${SVC}`, `.${SVC}.`])}`;
  const names = shuffled([
    ...['ledger', 'workers', 'ring', 'ring-0.ring', 'ring-1.ring', 'ring-2.ring', 'last'].map((one) => spelt(one, pay)),
    ...['ledger', 'workers', 'ring'].map((one) => `_grpc._tcp.${one}.${pay}.${SVC}`),
    spelt('books', shop),
    spelt('accounts', front),
    ...['workers', 'ring-2.ring'].map((one) => `${one}.team-${id}.internal`),
    ...['ledger', 'seed', 'nas'].map((one) => `${one}.team-${id}.example`),
  ]);
  const objects = [
    ...[pay, shop, front].map((name) => namespaceObject(name)),
    service(`${pay}/ledger`, { selector: { app: 'workers' }, ports: ports() }),
    service(`${pay}/unused`),
    headless(`${pay}/workers`, { selector: { tier: 'workers' }, ports: ports() }),
    headless(`${pay}/ring`, { selector: { [pick(['app', 'tier'])]: 'ring' }, ports: ports() }),
    headless(`${pay}/last`, { selector: { 'statefulset.kubernetes.io/pod-name': 'ring-2' } }),
    externalName(`${shop}/books`, `${pick(['ledger', 'workers', 'ring-1.ring'])}.${pay}.${SVC}`),
    externalName(`${front}/accounts`, `books.${shop}.${SVC}`),
    inTier(statefulSet(`${pay}/ring`, { pod: ON_NODE, podManagementPolicy: 'Parallel' })),
    inTier(deployment(`${pay}/workers`, calling(['ledger', 'ring-1.ring']))),
    deployment(`${shop}/cart`, calling(['books', ...names.slice(0, 8)])),
    deployment(`${front}/site`, calling(['accounts', ...names.slice(8)])),
  ];
  const rewrites = {
    [`suffix .team-${id}.internal`]: `.${pay}.${SVC} answer auto`,
    [`ledger.team-${id}.example`]: `${pick(['ledger', 'workers'])}.${pay}.${SVC}`,
    [`seed.team-${id}.example`]: `ring-${pick([0, 2])}.ring.${pay}.${SVC}`,
  };
  return { id, pay, shop, objects, rewrites, hosts: { [`nas.team-${id}.example`]: '192.0.2.7' } };
}

/** Each name that the team uses, with the namespace that it is looked up from. */
export function usesOf({ objects }) {
  return objects.flatMap(({ kind, metadata: { namespace, name: caller }, spec }) => {
    const env = spec?.replicas === 0 ? [] : (spec?.template?.spec.containers[0].env ?? []);
    const names = spec?.externalName ? [`${spec.externalName}.`] : env.map(({ value }) => value);
    return names.map((name) => ({ name, namespace, key: `${name} for ${kind} ${namespace}/${caller}` }));
  });
}

const isService = ({ kind }) => kind === 'Service';
const isAlias = ({ spec }) => spec?.externalName;
const hasSelector = (object) => isService(object) && object.spec.selector;
const hasNamedPorts = ({ spec }) => spec?.ports?.length > 1;
const isServer = ({ spec }) => spec?.template?.metadata.labels.tier;
const isRing = ({ kind }) => kind === 'StatefulSet';
const isWorkers = (object) => isServer(object) && !isRing(object);

/** A change to one object of those that `fits`. It gives false if the team has none left. */
const toOne = (fits, edit) => (team, pick) => {
  const object = pick(team.objects.filter(fits));
  if (object) edit(object, team, pick);
  return object !== undefined;
};
const remove = (object, team) => team.objects.splice(team.objects.indexOf(object), 1);
const scale = ({ spec }, _, pick) => (spec.replicas = pick([0, 1, 2, 4].filter((count) => count !== spec.replicas)));
const anyTarget = ({ pay }, pick) => `${pick(['ledger', 'ring', 'ring-2.ring', 'missing', 'gone'])}.${pay}.${SVC}`;

/**
 * Each `make` edits a team in place. `byScale` goes through the subresource.
 * One team at a time can make a change that is `ofCorefile`.
 */
export const CHANGES = [
  { name: 'delete a Service', make: toOne(isService, remove) },
  { name: 'rename a Service', make: toOne(isService, ({ metadata }) => (metadata.name += '-new')) },
  {
    name: 'rename a port',
    make: toOne(hasNamedPorts, ({ spec }, _, pick) => (spec.ports[pick([0, 0, 1])].name += 'x')),
  },
  {
    name: "change a port's protocol",
    make: toOne(hasNamedPorts, ({ spec }) => (spec.ports[0].protocol = 'UDP')),
  },
  {
    name: 'change a selector',
    make: toOne(hasSelector, ({ spec }, _, pick) => (spec.selector = { app: pick(['ring', 'workers', 'nobody']) })),
  },
  {
    name: 'point an ExternalName elsewhere',
    make: toOne(isAlias, ({ spec }, team, pick) => (spec.externalName = anyTarget(team, pick))),
  },
  { name: 'scale a StatefulSet', make: toOne(isRing, scale) },
  { name: 'scale a StatefulSet by its subresource', make: toOne(isRing, scale), byScale: true },
  { name: "move a StatefulSet's ordinals", make: toOne(isRing, ({ spec }) => (spec.ordinals = { start: 1 })) },
  { name: 'scale a Deployment to zero', make: toOne(isWorkers, ({ spec }) => (spec.replicas = 0)) },
  { name: 'relabel pods', make: toOne(isServer, ({ spec }) => (spec.template.metadata.labels.tier += '-new')) },
  { name: 'delete a workload', make: toOne(isServer, remove) },
  { name: 'delete a caller', make: toOne(({ metadata }) => metadata.name === 'cart', remove) },
  { name: 'add a port', make: toOne(hasNamedPorts, ({ spec: { ports } }) => ports.push(nextPort(ports))) },
  { name: 'label a Service', make: toOne(isService, ({ metadata }) => (metadata.labels = { owner: 'us' })) },
  {
    name: 'remove a line of the Corefile',
    ofCorefile: true,
    make(team, pick) {
      const name = pick(Object.keys({ ...team.rewrites, ...team.hosts }));
      return name !== undefined && delete team.rewrites[name] && delete team.hosts[name];
    },
  },
  {
    name: 'point a rewrite elsewhere',
    ofCorefile: true,
    make: (team, pick) => (team.rewrites[`ledger.team-${team.id}.example`] = anyTarget(team, pick)),
  },
];

const nextPort = ({ length }) => ({ name: `port-${length}`, port: 80 + length });

export const DELETE_NAMESPACE = {
  name: 'delete a namespace',
  make(team, pick) {
    team.deleted = pick([team.pay, team.pay, team.shop]);
    team.objects = team.objects.filter(({ metadata }) => metadata.namespace !== team.deleted);
    return true;
  },
};
