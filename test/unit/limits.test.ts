import { describe, expect, test } from 'vitest';
import { worstCases } from '../../bench/worst.js';
import { documentedRules, resources, resourcesOfKind } from '../../src/engine/catalog.js';
import { endpointSlices } from '../../src/resources/discovery/endpoint-slice.js';
import { dnsEndpoints } from '../../src/resources/external-dns/dns-endpoint.js';
import { caseCluster, outcomes, world } from '../support/engine.js';
import { dnsEndpoint, endpoints, slice } from '../support/objects.js';

const addresses = (count, block = 0) =>
  Array.from({ length: count }, (_, index) => `100.${64 + block}.${index >> 8}.${index & 255}`);
const tooLarge = (...more) => slice('tenant/x', [...addresses(12_501 - more.length), ...more]);
const full = () => Array.from({ length: 16 }, (_, block) => slice(`tenant/s${block}`, addresses(12_500, block)));

test('5,000 dual-stack Nodes fit in one object', () => {
  expect(world().apply(endpoints('kube-system/kubelet', addresses(10_000)))).toEqual([]);
});

describe('an object past its limit', () => {
  test('is refused, with the limit by name', () => {
    expect(world().apply(tooLarge())).toMatchObject([
      {
        action: 'deny',
        rule: 'size-limit',
        message: expect.stringContaining('12,501 addresses, past the limit of 12,500'),
      },
    ]);
  });

  test.each([
    [{ rules: { 'size-limit': 'off' } }, ['deny size-limit']],
    [{ mode: 'warn', rules: { 'ptr-takeover': 'enforce' } }, ['deny size-limit']],
    [{ exemptions: [{ rules: ['size-limit'], namespaces: ['*'], reason: 'r' }] }, ['deny size-limit']],
    [{ mode: 'warn' }, ['warn size-limit']],
  ])("can't slip past an enforced address rule: %j", (policy, expected) => {
    expect(outcomes(world(caseCluster(), policy).apply(tooLarge('10.244.1.10')))).toEqual(expected);
  });

  test('that is already stored is reported, can lose a finalizer or be mended, and can take no new address', () => {
    const cluster = world([]).put(tooLarge());
    expect(cluster.cache.countLeftOut(endpointSlices)).toBe(1);
    expect(cluster.audit()).toMatchObject([
      { rule: 'size-limit', message: expect.stringContaining('leaves them out') },
    ]);
    expect(outcomes(cluster.apply(tooLarge()))).toEqual(['warn size-limit']);
    expect(outcomes(cluster.apply(tooLarge('10.244.1.10')))).toEqual(['deny size-limit']);
    expect(cluster.apply(slice('tenant/x', addresses(10)))).toEqual([]);
    expect(cluster.cache.countLeftOut(endpointSlices)).toBe(0);
  });
});

test('a full namespace can shrink but not grow, is cut off in the cache, and holds up no other', () => {
  const cluster = world([]).put(...full());
  expect(outcomes(cluster.apply(slice('tenant/more', ['203.0.113.1'])))).toEqual(['deny size-limit']);
  expect(cluster.apply(slice('shop/more', ['203.0.113.1']))).toEqual([]);
  cluster.put(slice('tenant/unjudged', ['203.0.113.2']));
  expect(cluster.cache.sizeOf(endpointSlices, 'tenant')).toBe(200_000);
  expect(cluster.audit()).toMatchObject([{ rule: 'size-limit', name: 'unjudged' }]);
  expect(cluster.apply(slice('tenant/s0', addresses(10)))).toEqual([]);
  expect(cluster.apply(slice('tenant/more', ['203.0.113.1']))).toEqual([]);
});

test('a few very long strings count by their length', () => {
  const text = (index) => dnsEndpoint(`tenant/t${index}`, ['a.example.com', 'TXT', ['x'.repeat(200_000)]]);
  const { cache } = world([]).put(text(0), text(1));
  expect(cache.sizeOf(dnsEndpoints, 'tenant')).toBeGreaterThan(400_000 / 512);
});

test('every rule has a worst legal object in the benchmarks', async () => {
  const covered = new Set((await worstCases()).map(({ rule }) => rule));
  expect(documentedRules.map(({ id }) => id).filter((id) => !covered.has(id))).toEqual([]);
});

test('those objects are within the limits, or the benchmarks would measure a refusal', async () => {
  const isPast = (object) => resourcesOfKind(object).some((resource) => resource.read(object).leftOut);
  const past = (await worstCases()).filter(({ rule, write }) => rule !== 'size-limit' && isPast(write(10)));
  expect(past.map(({ name }) => name)).toEqual([]);
});

test('whatever a tenant can write and the server keeps has a limit', () => {
  const kept = resources.filter((one) => one.namespaced && !one.checkOnly && !one.scope && !one.limit);
  // Of these two, only the name is read.
  expect(kept.map(({ id }) => id).sort()).toEqual(['ConfigMap', 'KubeadmControlPlane']);
});
