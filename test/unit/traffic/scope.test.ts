import { expect, test } from 'vitest';
import { Overlay } from '../../../src/cache/overlay.js';
import { resourcesOf } from '../../../src/engine/catalog.js';
import { networkOf } from '../../../src/model/traffic/network.js';
import { world } from '../../support/engine.js';

const admin = (name) => ({
  apiVersion: 'policy.networking.k8s.io/v1alpha1',
  kind: 'AdminNetworkPolicy',
  metadata: { name },
  spec: { priority: 1, subject: { namespaces: {} }, egress: [{ action: 'Deny', to: [{ namespaces: {} }] }] },
});
const cilium = (name) => ({
  apiVersion: 'cilium.io/v2',
  kind: 'CiliumClusterwideNetworkPolicy',
  metadata: { name },
  spec: { endpointSelector: {}, egress: [{}] },
});

const clusterWideIn = (context, cache = context.cache) => networkOf({ ...context, cache }).policiesIn('', 'egress');
const namesOf = (policies) => policies.map(({ source }) => source.name).sort();

test('the cluster-wide policies are indexed once for all contexts, until one of any kind changes', () => {
  const cluster = world([admin('a'), cilium('b')]);
  expect(clusterWideIn(cluster.context)).toBe(clusterWideIn(cluster.context));
  cluster.put(admin('c'));
  expect(namesOf(clusterWideIn(cluster.context))).toEqual(['a', 'b', 'c']);
  cluster.put(cilium('d'));
  expect(namesOf(clusterWideIn(cluster.context))).toEqual(['a', 'b', 'c', 'd']);
  for (const gone of [admin('a'), admin('c')]) cluster.remove(gone);
  expect(namesOf(clusterWideIn(cluster.context))).toEqual(['b', 'd']);
});

test('a write that is under review neither joins nor displaces them', () => {
  const { context, cache } = world([admin('a')]);
  const stored = clusterWideIn(context);
  const [resource] = resourcesOf(cilium('b'), context.policy);
  const withWrite = new Overlay(cache).put(resource, resource.read(cilium('b')));
  expect(namesOf(clusterWideIn(context, withWrite))).toEqual(['a', 'b']);
  expect(clusterWideIn(context)).toBe(stored);
});
