// What the controllers will publish is judged, and not what an object spells out.
import { describe, expect, test } from 'vitest';
import { caseCluster, outcomes, world } from '../support/engine.js';
import { endpoints, pod, service, slice } from '../support/objects.js';

const DENIED = ['deny ptr-takeover'];
const WARNED = ['warn ptr-takeover'];
const FOREIGN_POD = '10.244.1.20';
const NAMED_ELSEWHERE = '10.10.10.10';

const subset = (port, ready, notReady = []) => ({
  ...endpoints('a/b', ready, { notReady }).subsets[0],
  ports: [{ port }],
});
const withSubsets = (...subsets) => ({ ...endpoints('tenant/x', []), subsets });
const denials = (findings) => outcomes(findings).filter((outcome) => outcome.startsWith('deny'));

describe("the mirror merges an address's entries", () => {
  test('so a hostname on a not-ready one names the ready one', () => {
    const findings = world().apply(
      withSubsets(subset(80, [], [`${NAMED_ELSEWHERE}=evil`]), subset(81, [NAMED_ELSEWHERE])),
    );
    expect(findings.find(({ action }) => action === 'deny')).toMatchObject({
      field: 'subsets[1].addresses[0]',
      message: expect.stringContaining('evil.x.tenant.svc.cluster.local'),
    });
  });

  test('but not those with different target references', () => {
    const object = withSubsets(subset(80, [], [`${NAMED_ELSEWHERE}=evil`]), subset(81, [NAMED_ELSEWHERE]));
    object.subsets[0].notReadyAddresses[0].targetRef = { uid: 'other' };
    expect(denials(world().apply(object))).toEqual([]);
  });

  const hidden = withSubsets(subset(80, [`${FOREIGN_POD}=a`]), subset(80, [], [`${FOREIGN_POD}=a`]));
  test.each([
    ['dropping a not-ready twin', withSubsets(hidden.subsets[0]), DENIED],
    ['moving it to another port', withSubsets(hidden.subsets[0], subset(81, [], [`${FOREIGN_POD}=a`])), DENIED],
    ['leaving both as they are', hidden, []],
  ])('%s', (_, update, expected) => expect(denials(world().put(hidden).apply(update))).toEqual(expected));
});

test('making room within the 1,000 addresses that are mirrored publishes the rest', () => {
  const filler = Array.from({ length: 1000 }, (_, index) => `1.0.${index >> 8}.${index & 255}`);
  const full = endpoints('tenant/x', [...filler, FOREIGN_POD]);
  expect(outcomes(world().put(full).apply(full))).toEqual(WARNED);
  expect(
    outcomes(
      world()
        .put(full)
        .apply(endpoints('tenant/x', [FOREIGN_POD])),
    ),
  ).toEqual(DENIED);
});

test("removing a leader election's annotation publishes the addresses", () => {
  const lock = endpoints('tenant/x', [FOREIGN_POD], {
    annotations: { 'control-plane.alpha.kubernetes.io/leader': '{}' },
  });
  expect(
    outcomes(
      world()
        .put(lock)
        .apply(endpoints('tenant/x', [FOREIGN_POD])),
    ),
  ).toEqual(DENIED);
});

test("an ExternalName's selector keeps its Endpoints from being mirrored, until it is dropped", () => {
  const alias = (more) => service('tenant/x', { type: 'ExternalName', externalName: 'example.com', ...more });
  const cluster = world().put(endpoints('tenant/x', [FOREIGN_POD]));
  expect(cluster.apply(alias({ selector: { app: 'none' } }))).toEqual([]);
  expect(outcomes(cluster.apply(alias()))).toEqual(DENIED);
});

test('a Service is told of the first hundred foreign addresses in its Endpoints, wherever they stand', () => {
  const [own, foreign] = [8, 9].map((subnet) =>
    Array.from({ length: 150 }, (_, host) => `10.244.${subnet}.${host + 1}`),
  );
  const pods = [
    ...own.map((ip, index) => pod(`tenant/p${index}`, ip)),
    ...foreign.map((ip, index) => pod(`shop/p${index}`, ip)),
  ];
  const findings = world()
    .put(...pods, endpoints('tenant/x', [...own, ...foreign]))
    .apply(service('tenant/x', { selector: undefined }));
  expect(findings.map(({ action, address }) => `${action} ${address}`)).toEqual(
    foreign.slice(0, 100).map((ip) => `deny ${ip}`),
  );
});

describe('a Service whose Endpoints list a free address of the pod network', () => {
  const alias = { type: 'ExternalName', externalName: 'example.com' };
  const stored = endpoints('tenant/x', ['10.244.2.50=old']);
  const dropSelector = (spec, policy) =>
    world(caseCluster(), policy)
      .put(stored, service('tenant/x', { ...spec, selector: { app: 'none' } }))
      .apply(service('tenant/x', spec));

  test.each([
    [1, 'warn'],
    [2, 'warn'],
    [3, 'deny'],
  ])('drops its selector as an ExternalName, in strict mode under ruleset %s: %s', (ruleset, action) => {
    expect(outcomes(dropSelector(alias, { ruleset, mode: 'strict' }))).toEqual([`${action} ptr-squatting`]);
  });

  test('may drop it as an ordinary Service, be created, or stay without one', () => {
    expect(dropSelector({})).toEqual([]);
    expect(world().put(stored).apply(service('tenant/x'))).toEqual([]);
    expect(world().put(stored, service('tenant/x', alias)).apply(service('tenant/x', alias))).toEqual([]);
  });
});

describe("a Service over one's own terminating pod, whose address another namespace's pod now has", () => {
  const leaving = (address) =>
    pod('tenant/old', address, { deletionTimestamp: '2030-01-01T00:00:00Z', labels: { app: 'old' } });
  const over = (spec) => service('tenant/x', { selector: { app: 'old' }, publishNotReadyAddresses: true, ...spec });

  test('is denied if it publishes not-ready addresses', () => {
    const cluster = world().put(leaving(FOREIGN_POD));
    expect(cluster.apply(over())).toMatchObject([
      { action: 'deny', field: 'spec.publishNotReadyAddresses', address: FOREIGN_POD },
    ]);
    expect(cluster.apply(over({ publishNotReadyAddresses: false }))).toEqual([]);
    expect(outcomes(cluster.apply(over()))).toEqual(DENIED);
  });

  test('passes if it selects other pods, if nobody has the address, or if it already did', () => {
    expect(
      world()
        .put(leaving(FOREIGN_POD))
        .apply(over({ selector: { app: 'app' } })),
    ).toEqual([]);
    expect(world().put(leaving('10.244.2.50')).apply(over())).toEqual([]);
    expect(outcomes(world().put(leaving(FOREIGN_POD), over()).apply(over()))).toEqual(WARNED);
  });
});

describe('a free address of the Service range', () => {
  const range = {
    apiVersion: 'networking.k8s.io/v1',
    kind: 'ServiceCIDR',
    metadata: { name: 'kubernetes' },
    spec: { cidrs: ['10.96.0.0/16'] },
  };
  const name = endpoints('tenant/x', ['10.96.5.5=a']);

  test('gets a warning for its hostname, and the Service that takes it gets none', () => {
    const cluster = world().put(range);
    expect(outcomes(cluster.apply(name))).toEqual(['warn ptr-squatting']);
    expect(cluster.apply(endpoints('tenant/y', ['10.96.5.6', '10.96.0.40=own']))).toEqual([]);
    expect(cluster.apply(service('shop/x', { clusterIP: '10.96.5.5' }))).toEqual([]);
  });

  test.each([
    [1, 'warn'],
    [2, 'deny'],
  ])('in strict mode under ruleset %s: %s', (ruleset, action) => {
    const policy = { ruleset, mode: 'strict', serviceNetwork: { cidrs: range.spec.cidrs } };
    expect(outcomes(world(caseCluster(), policy).apply(name))).toEqual([`${action} ptr-squatting`]);
  });
});

test("only kube-system may list, unnamed, a Node that has another namespace's pod's address", () => {
  const node = {
    apiVersion: 'v1',
    kind: 'Node',
    metadata: { name: 'fargate' },
    status: { addresses: [{ address: FOREIGN_POD }] },
  };
  const write = (path, entry) =>
    outcomes(
      world()
        .put(node)
        .apply(endpoints(path, [entry])),
    );
  expect(write('kube-system/kubelet', FOREIGN_POD)).toEqual([]);
  expect(write('kube-system/kubelet', `${FOREIGN_POD}=a`)).toEqual(DENIED);
  expect(write('kube-system/kubelet', '10.244.1.10')).toEqual(DENIED);
  expect(write('tenant/kubelet', FOREIGN_POD)).toEqual(DENIED);
});

test("two namespaces' slices without a service name may list the same remote address", () => {
  const copy = (namespace) => slice(`${namespace}/web`, ['100.96.0.5=web-0'], { service: null });
  const cluster = world().put(copy('broker'));
  expect(denials(cluster.apply(copy('shop')))).toEqual([]);
  expect(outcomes(cluster.apply(slice('tenant/x', ['100.96.0.5=a'])))).toEqual(DENIED);
});

test('the older of two namespaces that name an address is told that it could lose the name', () => {
  const older = world()
    .put(endpoints('tenant/x', [`${NAMED_ELSEWHERE}=a`]))
    .audit()
    .find(({ name }) => name === 'manual-1');
  expect(older).toMatchObject({ severity: 'warning', message: expect.stringContaining('is ever re-created') });
});
