import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { resourcesOfKind } from '../../src/engine/catalog.js';
import { knownIds } from '../../src/engine/policy.js';
import { fields, isMapping, parse, text } from '../../src/meta/schema.js';
import { validatorOf } from '../../src/meta/validators.js';
import { parsePolicy } from '../../src/policy/parse.js';
import { policySchema } from '../../src/policy/schema.js';
import { endpoints } from '../../src/resources/core/endpoints.js';
import { services } from '../../src/resources/core/service.js';
import { parseReview } from '../../src/webhook/review.js';

const FOLDER = 'test/fixtures/rules';
const fixtures = readdirSync(FOLDER, { recursive: true, encoding: 'utf8' })
  .filter((file) => file.endsWith('.yaml'))
  .flatMap((file) => parseAllDocuments(readFileSync(join(FOLDER, file), 'utf8')).map((one) => one.toJS()))
  .filter(isMapping);

const selector = { matchExpressions: [{ key: 'a', operator: 'Exists' }] };
const object = (apiVersion, kind, rest) => ({ apiVersion, kind, metadata: { name: 'a', namespace: 'b' }, ...rest });
const keepingMappings = [
  object('networking.k8s.io/v1', 'NetworkPolicy', { spec: { egress: [{ to: [{ podSelector: selector }] }] } }),
  object('cilium.io/v2', 'CiliumNetworkPolicy', { specs: [{ egress: [{ toRequires: [selector], toFQDNs: [{}] }] }] }),
  object('projectcalico.org/v3', 'NetworkPolicy', { spec: { egress: [{ http: {}, destination: {} }] } }),
  object('policy.networking.k8s.io/v1alpha1', 'AdminNetworkPolicy', { spec: { subject: { namespaces: selector } } }),
  object('crd.antrea.io/v1beta1', 'NetworkPolicy', { spec: { appliedTo: [{ podSelector: selector }], egress: [{}] } }),
  object('gateway.networking.k8s.io/v1', 'Gateway', {
    spec: { listeners: [{ allowedRoutes: { namespaces: { from: 'Selector', selector } } }] },
  }),
  // Its record has a digest of the subsets.
  object('v1', 'Endpoints', {
    subsets: [{ addresses: [{ ip: '10.0.0.1' }], notReadyAddresses: [{ ip: '10.0.0.1' }] }],
  }),
];

/** In these, any key is a known one. */
const MAPS = ['labels', 'annotations', 'matchLabels', 'data', 'binaryData'];

function withUnknownFields(value, maps) {
  if (Array.isArray(value)) return value.map((item) => withUnknownFields(item, maps));
  if (!isMapping(value)) return value;
  const known = Object.entries(value).map(([key, one]) => [
    key,
    maps.includes(key) ? one : withUnknownFields(one, maps),
  ]);
  return { unknown: 'field', ...Object.fromEntries(known) };
}

describe('reading an object', () => {
  test('gives the same record whatever unknown fields it has', () => {
    const kinds = new Set();
    for (const plain of [...keepingMappings, ...fixtures]) {
      const padded = withUnknownFields(plain, plain.kind === 'Service' ? [...MAPS, 'selector'] : MAPS);
      for (const resource of resourcesOfKind(plain)) {
        // A network policy is counted before it is parsed.
        expect({ ...resource.read(padded), size: 0 }).toEqual({ ...resource.read(plain), size: 0 });
        kinds.add(resource.id);
      }
    }
    expect(keepingMappings.filter((one) => resourcesOfKind(one).length === 0)).toEqual([]);
    expect([...kinds]).toEqual(expect.arrayContaining(['Pod', 'Service', 'EndpointSlice', 'Ingress', 'Deployment']));
  });

  test('past its limit, gives a digest that unknown fields do not change', () => {
    const plain = object('v1', 'Endpoints', { subsets: [{ addresses: [{ ip: '10.0.0.1' }] }] });
    expect(endpoints.read(withUnknownFields(plain, MAPS), 0).leftOut).toBe(endpoints.read(plain, 0).leftOut);
    expect(endpoints.read(plain, 0).leftOut).toMatch(/^\w{24}$/);
  });

  test('leaves it as it was, and keeps the label `__proto__`', () => {
    const json = '{"metadata":{"labels":{"__proto__":"a","b":null}},"spec":{"ports":[null],"unknown":1}}';
    const service = JSON.parse(json);
    const { labels, ports } = services.read(service);
    expect(JSON.stringify(labels)).toBe('{"__proto__":"a","b":""}');
    expect(ports).toEqual([{ name: '', protocol: 'TCP', port: 0, targetPort: 0 }]);
    expect(JSON.stringify(service)).toBe(json);
  });

  test('names a field of the wrong type that comes after a null item', () => {
    expect(() => services.read({ spec: { ports: [null, { targetPort: [] }] } })).toThrow(
      'spec.ports[1].targetPort must be a string, not a list',
    );
  });
});

test('a review keeps no unknown field outside its objects', () => {
  const request = { uid: 'a', kind: { version: 'v1', kind: 'Pod' }, operation: 'CREATE', userInfo: { username: 'b' } };
  const review = { apiVersion: 'admission.k8s.io/v1', kind: 'AdmissionReview', request };
  expect(parseReview(Buffer.from(JSON.stringify(withUnknownFields(review, []))))).toEqual(request);
});

test('a schema that the build has not seen says so', () => {
  expect(() => parse({}, fields({ notInTheSource: text }))).toThrow('run `npm run build`');
});

describe('the policy', () => {
  const policyOf = (body) => parsePolicy(`version: 1\n${body}`, 'p.yaml', knownIds);

  test('is validated by the published schema', () => {
    const published = JSON.parse(readFileSync('policies/schema.json', 'utf8'));
    expect(validatorOf(published)).toBe(validatorOf(policySchema(knownIds)));
  });

  test("does not give a section's defaults to its YAML alias", () => {
    const { podNetwork, serviceNetwork } = policyOf('podNetwork: &same {cidrs: [10.0.0.0/8]}\nserviceNetwork: *same');
    expect([podNetwork.enabled, serviceNetwork]).toEqual([true, { cidrs: ['10.0.0.0/8'] }]);
  });

  // The quarantine's checkpoint holds a digest of it.
  test('has its keys in one order, however it is written', () => {
    expect(JSON.stringify(policyOf('ruleset: 2\nmode: warn'))).toBe(JSON.stringify(policyOf('mode: warn\nruleset: 2')));
  });

  test('has each fault reported once', () => {
    const lines = [
      'p.yaml:2:10: grants[0]: must be a mapping',
      'p.yaml:3:14: exemptions[0]: must be limited to some namespaces, names, users or groups',
      'p.yaml:4:37: serviceAnnotations[0].annotations.a b: must be a valid annotation key',
    ];
    expect(() =>
      policyOf('grants: [1]\nexemptions: [{reason: r}]\nserviceAnnotations: [{annotations: {a b: c}}]'),
    ).toThrow(new Error(lines.join('\n')));
  });
});
