// Seeded sequences of writes by several namespaces, and how to send them to an API server.
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { objectPath } from './api.js';
import { endpointsObject, namespaceObject, serviceObject, sliceObject } from './objects.js';

const SKIP_MIRROR = 'endpointslice.kubernetes.io/skip-mirror';
const SERVICE_NAME = 'kubernetes.io/service-name';
/** The Service that has a selector, for as long as no step removes it. */
export const SELECTING = 'picked';
/** The Service that publishes its pods even when they are not ready, or are terminating. */
export const TOLERANT = 'tolerant';

const oneIn = (count) => fc.nat(count - 1).map((number) => number === count - 1);
const entry = fc.record({
  slot: fc.constantFrom(0, 1, 2, 3, 3, 4, 5),
  own: oneIn(2),
  spelling: fc.nat(3),
  hostname: fc.constantFrom(undefined, undefined, 'a', 'b'),
  notReady: oneIn(4),
  // A second entry for the address, with the other readiness, in a subset of its own.
  twin: fc.option(
    fc.record({ hostname: fc.constantFrom(undefined, 'a', 'a'), port: fc.constantFrom(80, 81), first: fc.boolean() }),
    { freq: 3 },
  ),
});
const step = (weight, action, fields = {}) => ({
  weight,
  arbitrary: fc.record({
    action: fc.constant(action),
    tenant: fc.nat(2),
    name: fc.constantFrom('x', 'x', 'x', 'y'),
    ...fields,
  }),
});
const entries = fc.array(entry, { minLength: 1, maxLength: 2 });
const podFields = { slot: fc.nat(2), finishFormer: fc.boolean(), formerLingers: oneIn(3) };
const listings = [step(8, 'endpoints', { entries, skipMirror: oneIn(6) }), step(3, 'slice', { entries })];
const edits = [
  step(1, 'toggleService'),
  step(1, 'toggleMirroring'),
  step(1, 'relabel', { label: fc.constantFrom('x', 'y', 'ghost', 'ghost', 'a..b', null) }),
  step(2, 'flipReadiness'),
  step(1, 'respell'),
  step(4, 'dropNotReady'),
  step(5, 'toggleAlias'),
  step(2, 'toggleTolerant'),
  step(1, 'removeSelector'),
];
const anyStep = fc.oneof(
  ...listings,
  ...edits,
  step(2, 'externalIPs', { entries }),
  step(6, 'startPod', podFields),
  step(2, 'endPod', podFields),
);

const several = (choices, count) => fc.array(fc.oneof(...choices), { minLength: count, maxLength: count });
const startPod = step(1, 'startPod', podFields).arbitrary;

/** The steps, taken by one tenant on one object and one address. */
const focused = (list, tenant, slot) =>
  list.map((one) => ({
    ...one,
    ...{ tenant: tenant % 3, name: 'x', slot },
    entries: one.entries?.slice(0, 1).map((first) => ({ ...first, slot, own: false })),
  }));

/** The step, such that it publishes a name. */
const named = (listing) => ({
  ...listing,
  skipMirror: false,
  entries: [{ spelling: 0, hostname: 'a', notReady: false }],
});

// Takeovers need several steps to line up, which steps drawn one by one hardly ever do. So most come in episodes.
const episodes = fc.oneof(
  anyStep.map((one) => [one]),
  // A pod's address passes to another namespace, and its former owner writes before and after.
  {
    weight: 2,
    arbitrary: fc
      .tuple(fc.nat(2), fc.nat(2), startPod, several(listings, 1), several(edits, 1), startPod, several(edits, 2))
      .map(([tenant, slot, first, listed, before, second, after]) => [
        ...focused([first, ...listed, ...before], tenant, slot),
        ...focused([second], tenant + 1, slot),
        ...focused(after, tenant, slot),
      ]),
  },
  // One namespace names an address that is no pod's. Another lists it twice, and then names it too.
  fc
    .tuple(fc.nat(2), fc.constantFrom(3, 4, 5), several(listings, 4))
    .map(([tenant, slot, [first, second, third, last]]) => [
      ...focused([named(first)], tenant, slot),
      ...focused([second, third, named(last)], tenant + 1, slot),
    ]),
);

export function sampleSequences({ count, length, seed }) {
  const sequence = fc
    .array(episodes, { minLength: length, maxLength: length })
    .map((all) => all.flat().slice(0, length));
  return fc.sample(sequence, { numRuns: count, seed, unbiased: true });
}

function spell(address, spelling) {
  if (address.includes(':')) {
    return [address, address, address.toUpperCase(), address.replace('::', ':0:0:0:0:')][spelling];
  }
  return [address, address, address.replace(/\d+/g, (octet) => octet.padStart(3, '0')), `::ffff:${address}`][spelling];
}

/** Three namespaces and six addresses that no other stage shares: three of the pod network, two outside, and a Node's. */
export class Stage {
  /** The live pod at each address. */
  pods = new Map();
  /** The terminating pod whose status still shows each address. */
  #lingering = new Map();
  #made = 0;

  constructor(cluster, number, afterPodEnds) {
    const [high, low] = [(number >> 6) + 1, (number & 63) * 2 + 1];
    Object.assign(this, { cluster, afterPodEnds, node: `node-${number}` });
    this.namespaces = ['red', 'green', 'blue'].map((colour) => `${colour}-${number}`);
    this.podAddresses = [`10.244.${high}.${low}`, `10.244.${high}.${low + 1}`, `fd00:244:${number + 1}::a`];
    this.outsideAddresses = [`198.18.${high}.${low}`, `2001:db8:${number + 1}::b`, `192.168.${high}.${low}`];
    this.addresses = [...this.podAddresses, ...this.outsideAddresses];
  }

  setUp() {
    const status = { addresses: [{ type: 'InternalIP', address: this.outsideAddresses[2] }] };
    const selecting = { clusterIP: 'None', selector: { app: 'any' }, ipFamilyPolicy: 'RequireDualStack' };
    return this.cluster.load([
      { apiVersion: 'v1', kind: 'Node', metadata: { name: this.node }, status },
      ...this.namespaces.flatMap((name) => [
        namespaceObject(name),
        serviceObject(name, 'x'),
        serviceObject(name, SELECTING, selecting),
      ]),
    ]);
  }

  async tearDown() {
    for (const pod of [...this.pods.values(), ...this.#lingering.values()]) await this.cluster.api.delete(pod);
    for (const name of this.namespaces) await this.cluster.api.delete(namespaceObject(name));
  }

  /** Takes one step as an ordinary user. Resolves to the API server's response, if it was a write that dnsguard may judge. */
  take(step) {
    return this[step.action](this.namespaces[step.tenant], step);
  }

  /** Keeps rewriting a field of no consequence in the hand-written slices until the work is done. */
  async whileBusy(work) {
    let isDone = false;
    const churn = async (object) => {
      for (let zone = 0; !isDone; zone++) {
        const patch = [{ op: 'add', path: '/endpoints/0/zone', value: `z${zone}` }];
        if (!(await this.cluster.user.api.patch(object, patch, { check: false })).ok) return;
        await sleep(30);
      }
    };
    const churning = Promise.all(this.namespaces.map((namespace) => churn(sliceObject(namespace, 'x', []))));
    await work().finally(() => (isDone = true));
    await churning;
  }

  #resolve(namespace, list) {
    const [own] = [...this.pods].find(([, pod]) => pod.metadata.namespace === namespace) ?? [];
    const byAddress = new Map(list.map((one) => [one.own && own ? own : this.addresses[one.slot], one]));
    return [...byAddress].map(([address, { spelling, hostname, notReady, twin }]) => ({
      ip: spell(address, spelling),
      hostname,
      notReady,
      twin,
    }));
  }

  async #put(object) {
    const { api } = this.cluster.user;
    return (await api.get(object, { check: false })).ok
      ? api.replace(object, { check: false })
      : api.create(object, { check: false });
  }

  async #edit(object, change) {
    const { api } = this.cluster.user;
    const { ok, body } = await api.get(object, { check: false });
    return ok ? api.patch(object, change(body), { check: false }) : undefined;
  }

  endpoints(namespace, { name, entries, skipMirror }) {
    const list = this.#resolve(namespace, entries);
    const object = endpointsObject(
      namespace,
      name,
      list.filter(({ notReady }) => !notReady).map(({ ip, hostname }) => ({ ip, hostname })),
    );
    const notReadyAddresses = list.filter(({ notReady }) => notReady).map(({ ip, hostname }) => ({ ip, hostname }));
    object.subsets = [{ ports: [{ port: 80 }], ...object.subsets[0], notReadyAddresses }];
    for (const { ip, notReady, twin } of list.filter((one) => one.twin)) {
      const subset = {
        ports: [{ port: twin.port }],
        [notReady ? 'addresses' : 'notReadyAddresses']: [{ ip, hostname: twin.hostname }],
      };
      object.subsets[twin.first ? 'unshift' : 'push'](subset);
    }
    if (skipMirror) object.metadata.labels = { [SKIP_MIRROR]: 'true' };
    return this.#put(object);
  }

  slice(namespace, { name, entries }) {
    const list = this.#resolve(namespace, entries);
    const familyOf = ({ ip }) => (ip.includes('.') ? 'IPv4' : 'IPv6');
    const kept = list.filter((one) => familyOf(one) === familyOf(list[0]));
    const object = { ...sliceObject(namespace, name, kept), addressType: familyOf(list[0]) };
    object.endpoints.forEach((endpoint, index) => (endpoint.conditions = { ready: !kept[index].notReady }));
    return this.#put(object);
  }

  externalIPs(namespace, { entries }) {
    return this.#put(
      serviceObject(namespace, 'external', { externalIPs: this.#resolve(namespace, entries).map(({ ip }) => ip) }),
    );
  }

  async toggleService(namespace, { name }) {
    const response = await this.cluster.user.api.create(serviceObject(namespace, name), { check: false });
    return response.status === 409
      ? this.cluster.user.api.delete(serviceObject(namespace, name), { check: false })
      : response;
  }

  toggleMirroring(namespace, { name }) {
    return this.#edit(endpointsObject(namespace, name, []), ({ metadata }) => ({
      metadata: { labels: { [SKIP_MIRROR]: metadata.labels?.[SKIP_MIRROR] ? null : 'true' } },
    }));
  }

  relabel(namespace, { name, label }) {
    return this.#edit(sliceObject(namespace, name, []), () => ({ metadata: { labels: { [SERVICE_NAME]: label } } }));
  }

  async flipReadiness(namespace, { name }) {
    await this.#edit(sliceObject(namespace, name, []), ({ endpoints }) => ({
      endpoints: endpoints.map((one) => ({ ...one, conditions: { ready: !one.conditions.ready } })),
    }));
    return this.#edit(endpointsObject(namespace, name, []), ({ subsets = [] }) => ({
      subsets: subsets.map((one) => ({ ...one, addresses: one.notReadyAddresses, notReadyAddresses: one.addresses })),
    }));
  }

  respell(namespace, { name }) {
    const canonical = (text) =>
      this.addresses.find((address) => [0, 2, 3].some((spelling) => spell(address, spelling) === text));
    return this.#edit(sliceObject(namespace, name, []), ({ endpoints }) => ({
      endpoints: endpoints.map((one) => ({ ...one, addresses: one.addresses.map(canonical) })),
    }));
  }

  dropNotReady(namespace, { name }) {
    return this.#edit(endpointsObject(namespace, name, []), ({ subsets = [] }) => ({
      subsets: subsets.filter((one) => one.addresses).map(({ addresses, ports }) => ({ addresses, ports })),
    }));
  }

  /** Makes the Service an ExternalName with a selector or, if it is one, drops the selector. */
  async toggleAlias(namespace, { name }) {
    const { api } = this.cluster.user;
    const alias = serviceObject(namespace, name, {
      type: 'ExternalName',
      externalName: 'example.com',
      selector: { app: 'none' },
    });
    const { ok, body } = await api.get(alias, { check: false });
    if (!ok) return api.create(alias, { check: false });
    const spec = body.spec.selector
      ? { selector: null }
      : { ...alias.spec, clusterIP: null, clusterIPs: null, ipFamilies: null, ipFamilyPolicy: null };
    return api.patch(alias, { spec }, { check: false });
  }

  async toggleTolerant(namespace) {
    const { api } = this.cluster.user;
    const spec = {
      clusterIP: 'None',
      selector: { app: 'any' },
      ipFamilyPolicy: 'RequireDualStack',
      publishNotReadyAddresses: true,
    };
    const response = await api.create(serviceObject(namespace, TOLERANT, spec), { check: false });
    return response.status === 409 ? api.delete(serviceObject(namespace, TOLERANT), { check: false }) : response;
  }

  removeSelector(namespace) {
    return this.#edit(serviceObject(namespace, SELECTING), () => ({ spec: { selector: null } }));
  }

  async startPod(namespace, step) {
    const ip = this.podAddresses[step.slot];
    const former = this.pods.get(ip);
    const changesHands = former !== undefined && former.metadata.namespace !== namespace;
    const lingers = changesHands && step.formerLingers && !this.#lingering.has(ip);
    if (lingers) {
      // No kubelet confirms that it has stopped, so it stays.
      await this.cluster.api.request('DELETE', objectPath(former), { gracePeriodSeconds: 3600 });
      this.#lingering.set(ip, former);
    } else await this.endPod(namespace, step);
    this.pods.set(
      ip,
      await this.cluster.runPod({
        namespace,
        name: `pod-${this.#made++}`,
        ip,
        node: this.node,
        labels: { app: 'any' },
      }),
    );
    if (lingers) await this.afterPodEnds(former.metadata.namespace, ip);
  }

  async endPod(_, { slot, finishFormer }) {
    const address = this.podAddresses[slot];
    const pod = this.pods.get(address);
    if (!pod) return;
    this.pods.delete(address);
    const lingering = this.#lingering.get(address);
    if (this.#lingering.delete(address)) await this.cluster.api.delete(lingering);
    if (finishFormer)
      await this.cluster.api.patchStatus(pod, { phase: 'Succeeded', conditions: [{ type: 'Ready', status: 'False' }] });
    else await this.cluster.api.delete(pod);
    await this.afterPodEnds(pod.metadata.namespace, address);
  }
}
