import { expect, onTestFinished, test, vi } from 'vitest';
import { wholeCatalog } from '../../../src/engine/catalog.js';
import { Informer } from '../../../src/kube/informer.js';
import { Informers } from '../../../src/kube/informers.js';
import { buildPolicy } from '../../../src/policy/policy.js';
import { pods } from '../../../src/resources/core/pod.js';
import { stubApi } from '../../support/stub-api.js';

// The gap lasts a few milliseconds, so no real API server hits it at will.
test('pods are looked up for as long as the store marks them stale, even if their relist has just ended', async () => {
  const informers = new Informers((await stubApi(() => {})).client, wholeCatalog, { onError() {} });
  onTestFinished(() => [informers.stop(), vi.restoreAllMocks()]);
  let [now, isRelisting] = [100_000, true];
  vi.spyOn(performance, 'now').mockImplementation(() => now);
  vi.spyOn(Informer.prototype, 'isRelisting', 'get').mockImplementation(() => isRelisting);
  vi.spyOn(Informer.prototype, 'currentAsOf', 'get').mockImplementation(function () {
    return this.resource === pods && isRelisting ? 0 : now;
  });
  const policy = buildPolicy({});
  const state = () => {
    informers.refresh(policy);
    return [informers.store.whyUnknown(pods), informers.isRelistingPods()];
  };

  expect(state()).toEqual(['stale', true]);
  isRelisting = false;
  expect(state()).toEqual(['stale', true]);
  now += 1000;
  expect(state()).toEqual([undefined, false]);
});
