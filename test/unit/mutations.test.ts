import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import jsonPatch from 'fast-json-patch';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { applyEdit } from '../../src/engine/edits.js';
import { world } from '../support/engine.js';
import { service } from '../support/objects.js';

const OLD = 'external-dns.alpha.kubernetes.io/';
const NEW = 'external-dns.kubernetes.io/';
const annotationsAfter = (object, policy = {}) => world([], policy).mutate(object).object.metadata.annotations;

describe('service-annotations', () => {
  const web = service('shop/web', { type: 'NodePort' }, { labels: { tier: 'front' } });
  const policy = (match, annotations = { a: 'b' }) => ({ serviceAnnotations: [{ match, annotations }] });

  test.each([
    [undefined, true],
    [{ namespaces: ['sh*'], selector: { matchLabels: { tier: 'front' } }, types: ['NodePort'], headless: false }, true],
    [{ namespaces: ['tenant'] }, false],
    [{ selector: { matchLabels: { tier: 'back' } } }, false],
    [{ types: ['ClusterIP'] }, false],
    [{ headless: true }, false],
  ])('match %j: %s', (match, matched) =>
    expect(annotationsAfter(web, policy(match))).toEqual(matched ? { a: 'b' } : undefined),
  );

  test('a Service without a type is a ClusterIP one', () => {
    const headless = service('shop/db', { clusterIP: 'None' });
    expect(annotationsAfter(headless, policy({ types: ['ClusterIP'], headless: true }))).toEqual({ a: 'b' });
  });

  test('fills in placeholders, and leaves other braces alone', () => {
    const annotations = { 'x.io/name': '{name}.{namespace}.{clusterDomain}', json: '{"a":{constructor}}' };
    expect(annotationsAfter(web, { ...policy({}, annotations), clusterDomain: 'k8s.test' })).toEqual({
      'x.io/name': 'web.shop.k8s.test',
      json: '{"a":{constructor}}',
    });
  });

  test('keeps what the user set, even an empty value', () => {
    const set = service('shop/web', {}, { annotations: { a: '' } });
    expect(world([], policy({}, { a: 'b', 'c/d': 'e' })).mutate(set).patch).toEqual([
      { op: 'add', path: '/metadata/annotations/c~1d', value: 'e' },
    ]);
  });

  test('leaves an UPDATE alone', () => expect(world([web], policy({})).mutate(web).patch).toEqual([]));

  test('warns where a generated name is not known yet', () => {
    const generated = { ...web, metadata: { namespace: 'shop', generateName: 'web-' } };
    const { patch, warnings } = world([], policy({}, { a: '{name}' })).mutate(generated);
    expect(patch).toEqual([]);
    expect(warnings).toEqual([expect.stringMatching(/^dnsguard: \[service-annotations\] a was not added/)]);
  });
});

describe('external-dns-ttl', () => {
  const balancer = (annotations, type = 'LoadBalancer') => service('shop/web', { type }, { annotations });
  const hostname = { [`${OLD}hostname`]: 'a.example.com' };

  const externalDns = { ttl: 60 };

  test.each(['default', 'audit', 'strict'])('adds none under the preset %s, which sets none', (preset) => {
    const file = parse(readFileSync(new URL(`../../policies/${preset}.yaml`, import.meta.url), 'utf8'));
    expect(annotationsAfter(balancer(hostname), { ...file, mutations: { 'external-dns-ttl': true } })).toEqual(
      hostname,
    );
  });

  test.each([OLD, NEW])('uses the prefix %s', (prefix) => {
    const written = { [`${prefix}hostname`]: 'a.example.com' };
    expect(annotationsAfter(balancer(written), { externalDns })).toEqual({ ...written, [`${prefix}ttl`]: '60' });
  });

  test.each([
    ['a TTL', balancer({ ...hostname, [`${OLD}ttl`]: '300' })],
    ['a TTL under the other prefix', balancer({ ...hostname, [`${NEW}ttl`]: '300' })],
    ['no hostname', balancer({})],
    ['another type', balancer(hostname, 'NodePort')],
  ])('leaves a Service with %s alone', (_, object) =>
    expect(world([], { externalDns }).mutate(object).patch).toEqual([]),
  );

  test('follows the policy', () => {
    expect(annotationsAfter(balancer(hostname), { externalDns: { ttl: 5 } })[`${OLD}ttl`]).toBe('5');
    expect(annotationsAfter(balancer(hostname), { externalDns, mutations: { 'external-dns-ttl': false } })).toEqual(
      hostname,
    );
  });

  test('sees a hostname that the policy added', () => {
    const policy = { externalDns, serviceAnnotations: [{ annotations: hostname }] };
    expect(annotationsAfter(balancer(undefined), policy)).toEqual({ ...hostname, [`${OLD}ttl`]: '60' });
  });
});

describe('patches', () => {
  const key = fc.constantFrom('a', 'b/c', '~1', 'toString', `${OLD}hostname`, `${OLD}ttl`, `${NEW}hostname`);
  const annotations = fc.dictionary(key, fc.string(), { noNullPrototype: true });
  // A policy can hold only valid keys.
  const valid = annotations.map((all) => Object.fromEntries(Object.entries(all).filter(([one]) => one !== '~1')));

  test('a patch applies, overwrites nothing, and is empty the second time', () => {
    const spec = fc.record({
      type: fc.constantFrom('ClusterIP', 'LoadBalancer'),
      clusterIP: fc.constantFrom('None', ''),
      ports: fc.subarray([{ port: 80 }, { port: 2380 }, { port: 2381 }]),
    });
    fc.assert(
      fc.property(fc.option(annotations), valid, spec, (own, added, chosen) => {
        const cluster = world([], {
          serviceAnnotations: Object.keys(added).length > 0 ? [{ annotations: added }] : [],
        });
        const written = JSON.parse(JSON.stringify(service('shop/web', chosen, { annotations: own })));
        const untouched = structuredClone(written);
        const { object, patch } = cluster.mutate(written);
        expect(written).toEqual(untouched);
        expect(jsonPatch.applyPatch(untouched, patch, true).newDocument).toEqual(object);
        expect(object.metadata.annotations ?? {}).toMatchObject(own ?? {});
        expect(cluster.mutate(object).patch).toEqual([]);
      }),
      { numRuns: 300 },
    );
  });

  test('an edit to a list adds each missing value once, after those it holds', () => {
    const values = fc.array(fc.constantFrom('a', 'b', 'c'));
    fc.assert(
      fc.property(fc.option(values), values, (held, wanted) => {
        const before = held ? { spec: { names: held } } : {};
        const object = structuredClone(before);
        const edit = { include: ['spec', 'names'], values: wanted };
        const changed = applyEdit(object, edit);
        const patch = jsonPatch.compare(before, object);
        expect(changed).toBe(patch.length > 0);
        expect(jsonPatch.applyPatch(structuredClone(before), patch, true).newDocument).toEqual(object);
        expect(object.spec?.names ?? []).toEqual([
          ...(held ?? []),
          ...new Set(wanted.filter((v) => !held?.includes(v))),
        ]);
        expect(applyEdit(object, edit)).toBe(false);
      }),
    );
  });
});
