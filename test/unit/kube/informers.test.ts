// Each gap lasts a few milliseconds, so no real API server hits it at will.
import pino from 'pino';
import { expect, onTestFinished, test, vi } from 'vitest';
import { partOfCatalog, wholeCatalog } from '../../../src/engine/catalog.js';
import { Informer } from '../../../src/kube/informer.js';
import { Informers } from '../../../src/kube/informers.js';
import { buildPolicy } from '../../../src/policy/policy.js';
import { pods } from '../../../src/resources/core/pod.js';
import { LiveCluster } from '../../../src/server/live-cluster.js';
import { stubApi } from '../../support/stub-api.js';

const policy = buildPolicy({});

/** A clock that the test moves, and informers that are all current but that of pods. */
function fakeInformers(state) {
  onTestFinished(() => vi.restoreAllMocks());
  vi.spyOn(performance, 'now').mockImplementation(() => state.now);
  vi.spyOn(Informer.prototype, 'isRelisting', 'get').mockImplementation(() => state.isRelisting);
  vi.spyOn(Informer.prototype, 'currentAsOf', 'get').mockImplementation(function () {
    return this.resource === pods ? state.podsAsOf : state.now;
  });
  return state;
}

test('pods are looked up for as long as the store marks them stale, even if their relist has just ended', async () => {
  const informers = new Informers((await stubApi(() => {})).client, wholeCatalog, { onError() {} });
  onTestFinished(() => informers.stop());
  const fake = fakeInformers({ now: 100_000, podsAsOf: 0, isRelisting: true });
  const state = () => {
    informers.refresh(policy);
    return [informers.store.whyUnknown(pods), informers.isRelistingPods()];
  };

  expect(state()).toEqual(['stale', true]);
  Object.assign(fake, { podsAsOf: fake.now, isRelisting: false });
  expect(state()).toEqual(['stale', true]);
  fake.now += 1000;
  expect(state()).toEqual([undefined, false]);
});

/** What a probe and a review find at each of 200 milliseconds, without repeats. The pods are listed anew at the 110th. */
async function observe({ failClosed = true, podsAsOf, isRelisting = false, isListed = false }, isReady) {
  const { client: api } = await stubApi(() => {});
  const fake = fakeInformers({ now: 100_000, podsAsOf, isRelisting });
  const cluster = new LiveCluster({
    catalog: partOfCatalog(failClosed),
    api,
    ownNamespace: 'dnsguard',
    policy: () => policy,
    metrics: { countError() {} },
    log: pino({ enabled: false }),
  });
  onTestFinished(() => cluster.stop());
  const seen = new Set();
  for (let ms = 0; ms < 200; ms++, fake.now++) {
    if (isListed && ms === 110) fake.podsAsOf = fake.now;
    seen.add(`${isReady(cluster) ? 'ready' : 'unready'}, ${cluster.cache().whyUnknown(pods) ?? 'current'}`);
  }
  return [...seen];
}

const AGING = 100_000 - 30_000 + 110;

test.each([
  ['as the cache gets too old', { podsAsOf: AGING }, ['ready, current', 'unready, stale']],
  ['as it recovers', { podsAsOf: 0, isListed: true }, ['unready, stale', 'ready, current']],
  ['as its first lists end', { podsAsOf: -Infinity, isListed: true }, ['unready, stale', 'ready, current']],
  ['as a relist of pods gets long', { podsAsOf: AGING, isRelisting: true }, ['ready, current', 'ready, stale']],
])('readiness agrees with what a review finds %s', async (_, start, expected) => {
  expect(await observe(start, (cluster) => !cluster.whyNotReady())).toEqual(expected);
});

test('the worker says that it has loaded only once a review finds its lists', async () => {
  const start = { failClosed: false, podsAsOf: -Infinity, isListed: true };
  expect(await observe(start, (cluster) => cluster.hasLoaded())).toEqual(['unready, stale', 'ready, current']);
});
