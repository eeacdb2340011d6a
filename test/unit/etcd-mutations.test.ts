import fc from 'fast-check';
import jsonPatch from 'fast-json-patch';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { world } from '../support/engine.js';
import {
  certificate,
  clientService,
  controlPlane,
  kubeadmConfigMap,
  loadBalancer,
  peerService,
  pod,
  service,
} from '../support/objects.js';

const full = (name) => `*.${name}.db.svc.cluster.local`;
const PEER = ['*.etcd.db.svc', full('etcd')];
const HOSTS = '*.etcd.kube-system.svc.cluster.local';
const listing = (names) => ({ annotations: { 'dnsguard.io/etcd-services': names } });

describe('a peer Service', () => {
  const peerSans = (objects, object = peerService('db/etcd')) =>
    world(objects).mutate(object).object.metadata.annotations['dnsguard.io/etcd-peer-sans'].split(',');

  test('gets both lists, assuming a client Service where none is known', () => {
    const ownNames = ['etcd', 'etcd-client'].flatMap((name) => [
      name,
      `${name}.db`,
      `${name}.db.svc`,
      `${name}.db.svc.cluster.local`,
    ]);
    expect(world([]).mutate(peerService('db/etcd')).object.metadata.annotations).toEqual({
      'dnsguard.io/etcd-peer-sans': [...PEER, full('etcd-client')].join(),
      'dnsguard.io/etcd-server-sans': [
        ...PEER,
        full('etcd-client'),
        ...ownNames,
        'localhost',
        '127.0.0.1',
        '::1',
      ].join(),
    });
  });

  test('covers the Services on its pods, by selector or by pod, in its namespace alone', () => {
    const objects = [
      clientService('db/wider', { selector: { app: 'etcd' } }),
      clientService('db/narrower', { selector: { app: 'etcd', cluster: 'a', member: '0' } }),
      clientService('db/by-pod', { selector: { team: 'x' } }),
      clientService('db/unrelated', { selector: { app: 'etcd', cluster: 'b' } }),
      clientService('db/alias', { type: 'ExternalName', externalName: 'example.com' }),
      clientService('other/foreign'),
      pod('db/etcd-0', '10.0.0.5', { labels: { app: 'etcd', cluster: 'a', team: 'x' } }),
    ];
    const peer = peerService('db/etcd', { selector: { app: 'etcd', cluster: 'a' } });
    expect(peerSans(objects, peer)).toEqual([...PEER, ...['by-pod', 'narrower', 'wider'].map(full)]);
  });

  test('covers listed Services, but no name outside its namespace', () => {
    const peer = peerService('db/etcd', {}, listing('a, web.shop,b'));
    expect(peerSans([], peer)).toEqual([...PEER, full('a'), full('b')]);
    expect(world([]).mutate(peer).warnings).toEqual([expect.stringContaining('"web.shop" was left out')]);
  });

  test('is only a new, headless one on port 2380', () => {
    expect(world([]).mutate(peerService('db/etcd', { clusterIP: undefined })).patch).toEqual([]);
    expect(world([]).mutate(peerService('db/etcd', { ports: [{ port: 2379 }] })).patch).toEqual([]);
    expect(world([peerService('db/etcd')]).mutate(peerService('db/etcd')).patch).toEqual([]);
  });

  test('publishes unready members if it carries the dead annotation, unless the user said no', () => {
    const publishes = (value, spec = {}, more = {}) => {
      const annotations = { 'service.alpha.kubernetes.io/tolerate-unready-endpoints': value, ...more };
      return world([]).mutate(peerService('db/etcd', spec, { annotations })).object.spec.publishNotReadyAddresses;
    };
    expect(publishes('true')).toBe(true);
    expect(publishes('false')).toBeUndefined();
    expect(publishes('true', { clusterIP: undefined })).toBeUndefined();
    expect(publishes('true', { publishNotReadyAddresses: false })).toBe(false);
    const applied = JSON.stringify({ spec: { publishNotReadyAddresses: false } });
    expect(publishes('true', {}, { 'kubectl.kubernetes.io/last-applied-configuration': applied })).toBeUndefined();
  });
});

describe('a labelled Certificate', () => {
  const peer = (extra = {}, dnsNames = ['own.example.com']) =>
    certificate('db/peer', { dnsNames }, { role: 'peer', ...extra });
  const cluster = () => world([peerService('db/etcd'), clientService('db/api')]);

  test("gets its role's SANs after its own", () => {
    expect(cluster().mutate(peer()).object.spec).toEqual({
      ...peer().spec,
      dnsNames: ['own.example.com', ...PEER, full('api')],
    });
    const { spec } = cluster().mutate(certificate('db/both', { ipAddresses: ['0:0:0:0:0:0:0:1'] })).object;
    expect(spec.dnsNames).toEqual(expect.arrayContaining([...PEER, full('api'), 'api.db.svc', 'localhost']));
    expect(spec.ipAddresses).toEqual(['0:0:0:0:0:0:0:1', '127.0.0.1']);
  });

  test('keeps them in order on UPDATE, even when the Services have changed, until the user lists them', () => {
    const created = world([]).mutate(peer()).object;
    expect(created.spec.dnsNames).toEqual(['own.example.com', ...PEER, full('etcd-client')]);
    const later = cluster().put(created);
    expect(later.mutate(peer()).object.spec.dnsNames).toEqual([...created.spec.dnsNames, full('api')]);
    expect(later.mutate(peer(listing('api'))).object.spec.dnsNames).toEqual(['own.example.com', ...PEER, full('api')]);
    expect(later.mutate(peer({ labels: {} })).patch).toEqual([]);
  });

  test.each([{ peer: 'web.shop' }, { peer: '' }, { role: 'client' }])(
    'with %j gets a warning and nothing else',
    (labels) => {
      expect(cluster().mutate(peer(labels))).toMatchObject({
        patch: [],
        warnings: [expect.stringContaining('No SANs were added')],
      });
    },
  );
});

describe.each(['v1beta1', 'v1beta2'])('a KubeadmControlPlane of %s', (version) => {
  const plane = (etcd?, extra?) => controlPlane('db/plane', etcd, { version, extra });
  const localOf = ({ object }) => object.spec.kubeadmConfigSpec?.clusterConfiguration.etcd.local;
  const own = (...serverCertSANs) => ({ local: { serverCertSANs } });

  test("gets the policy's SANs when it is created", () => {
    expect(localOf(world([]).mutate(plane(own('a'))))).toEqual({ serverCertSANs: ['a', HOSTS], peerCertSANs: [HOSTS] });
    const policy = { clusterDomain: 'k8s.test', etcd: { peerCertSANs: [] } };
    expect(localOf(world([], policy).mutate(plane()))).toEqual({ serverCertSANs: ['*.etcd.kube-system.svc.k8s.test'] });
  });

  test('keeps them on UPDATE and gets nothing new, though the policy has changed', () => {
    const created = world([]).mutate(plane(own('a'))).object;
    const later = world([created], {
      etcd: { serverCertSANs: ['new.example.com'], peerCertSANs: ['new.example.com'] },
    });
    expect(later.mutate(plane(own('a'))).object).toEqual(created);
  });

  test('is not warned again at each later UPDATE, nor when it already has them', () => {
    expect(world([plane()]).mutate(plane()).warnings).toEqual([]);
    expect(world([]).mutate(plane({ local: { serverCertSANs: [HOSTS], peerCertSANs: [HOSTS] } })).warnings).toEqual([]);
  });

  test('keeps their place in the list, which would otherwise roll it', () => {
    const stored = plane(own('a', HOSTS, 'b'));
    expect(localOf(world([stored]).mutate(plane(own('a', 'b'))))).toEqual(own('a', HOSTS, 'b').local);
    expect(localOf(world([stored]).mutate(plane(own('b'))))).toEqual(own('b', HOSTS).local);
  });

  test.each([
    ['labelled later', [plane(undefined, {})], plane(), 'roll the control plane'],
    ['with an external etcd', [], plane({ external: { endpoints: [] } }), 'external'],
    ['with a full list', [], plane(own(...Array.from({ length: 100 }, (_, index) => `h${index}`))), 'at most 100'],
  ])('is left alone, with a warning, when %s', (_, stored, object, cause) => {
    expect(world(stored).mutate(object)).toMatchObject({ patch: [], warnings: [expect.stringContaining(cause)] });
  });
});

describe('the kubeadm-config ConfigMap', () => {
  const TEXT = `# ours\napiServer:\n  extraArgs:\n  - name: mode\n    value: "0600" # octal\nflag: yes\nsize: 010\netcd:\n  local:\n    dataDir: /var/lib/etcd\nkind: ClusterConfiguration\n`;
  const lists = `    serverCertSANs:\n    - "${HOSTS}"\n    peerCertSANs:\n    - "${HOSTS}"\n`;
  const injected = { ClusterConfiguration: TEXT.replace('kind:', `${lists}kind:`), other: 'kept' };

  test('gets them when it is created or labelled, and keeps the rest to the letter', () => {
    expect(world([]).mutate(kubeadmConfigMap(TEXT)).object.data).toEqual(injected);
    expect(world([kubeadmConfigMap(TEXT, {})]).mutate(kubeadmConfigMap(TEXT)).object.data).toEqual(injected);
  });

  test('keeps them on a later UPDATE, and gets nothing new', () => {
    expect(world([kubeadmConfigMap(injected.ClusterConfiguration)]).mutate(kubeadmConfigMap(TEXT)).object.data).toEqual(
      injected,
    );
    expect(world([kubeadmConfigMap(TEXT)]).mutate(kubeadmConfigMap(TEXT)).patch).toEqual([]);
  });

  test.each([
    'etcd:',
    'etcd: {}',
    'etcd: null',
    'etcd: {local: {serverCertSANs: null}}',
    '{"etcd": {"local": {}}}',
    'a: b\r\n',
  ])('can start as %j', (text) => {
    const { data } = world([]).mutate(kubeadmConfigMap(text)).object;
    expect(parse(data.ClusterConfiguration).etcd.local).toEqual({ serverCertSANs: [HOSTS], peerCertSANs: [HOSTS] });
  });

  test.each([
    '',
    'a: [',
    'etcd: text',
    'etcd: {local: {peerCertSANs: text}}',
    'etcd: {external: {}}',
    'a: &x {}\netcd: *x',
    'etcd: {local: {peerCertSANs: [*x]}}',
  ])('is left alone, with a warning, as %j', (text) =>
    expect(world([]).mutate(kubeadmConfigMap(text))).toMatchObject({
      patch: [],
      warnings: [expect.stringContaining('No SANs')],
    }),
  );

  test('is the only ConfigMap that is touched', () => {
    const other = kubeadmConfigMap(TEXT);
    other.metadata.name = 'other';
    expect(world([]).mutate(other).patch).toEqual([]);
    expect(world([]).mutate(kubeadmConfigMap(TEXT, { labels: { 'dnsguard.io/etcd-sans': 'false' } })).patch).toEqual(
      [],
    );
  });
});

describe('a Service labelled for etcd metrics', () => {
  const labels = { 'dnsguard.io/etcd-metrics': 'true' };
  const member = pod('db/etcd-0', '10.0.0.5', {
    labels: { app: 'etcd' },
    spec: { containers: [{ ports: [{ name: 'plain', containerPort: 9379 }] }] },
  });
  const annotationsOf = (ports, extra = { labels }) =>
    world([member]).mutate(service('db/metrics', { selector: { app: 'etcd' }, ports }, extra)).object.metadata
      .annotations;

  test.each([
    [[{ port: 2379 }, { port: 2381 }], '2381'],
    [[{ port: 80, targetPort: 2381 }], '2381'],
    [[{ name: 'metrics', port: 80, targetPort: 'plain' }], '9379'],
    [
      [
        { name: 'web', port: 80 },
        { name: 'http-metrics', port: 81 },
      ],
      '81',
    ],
    [[{ name: 'metrics', port: 2379 }], undefined],
  ])('with the ports %j is scraped on %s', (ports, port) => {
    const expected = {
      'prometheus.io/scrape': 'true',
      'prometheus.io/port': port,
      'prometheus.io/scheme': 'http',
      'prometheus.io/path': '/metrics',
    };
    expect(annotationsOf(ports)).toEqual(port && expected);
  });

  test('is left alone without the label, or if it declines', () => {
    const annotations = { 'prometheus.io/scrape': 'false' };
    expect(annotationsOf([{ port: 2381 }], {})).toBeUndefined();
    expect(annotationsOf([{ port: 2381 }], { labels, annotations })).toEqual(annotations);
  });
});

test('any patch applies, gives the mutated object, keeps all annotations, and is empty the second time', () => {
  const names = fc.option(fc.subarray([...PEER, HOSTS, 'localhost', 'own']), { nil: undefined });
  const keys = fc.constantFrom(
    'a/b~c',
    'dnsguard.io/etcd-peer-sans',
    'dnsguard.io/etcd-services',
    'prometheus.io/port',
  );
  const annotations = fc.option(fc.dictionary(keys, fc.string(), { noNullPrototype: true }));
  const object = fc.oneof(
    fc.constant(
      peerService(
        'db/etcd',
        { ports: [{ port: 2380 }, { port: 2381 }] },
        { labels: { 'dnsguard.io/etcd-metrics': 'true' } },
      ),
    ),
    fc.constant(loadBalancer('db/public', { hostname: 'a.example.com' })),
    fc
      .tuple(names, fc.constantFrom('peer', undefined))
      .map(([dnsNames, role]) => certificate('db/x', { dnsNames }, { role })),
    names.map((peerCertSANs) => controlPlane('db/x', peerCertSANs && { local: { peerCertSANs } })),
    names.map((serverCertSANs) => kubeadmConfigMap(JSON.stringify({ etcd: { local: { serverCertSANs } } }))),
  );
  fc.assert(
    fc.property(object, annotations, (base, given) => {
      const written = JSON.parse(JSON.stringify({ ...base, metadata: { annotations: given, ...base.metadata } }));
      const { patch, object: mutated } = world([]).mutate(written);
      expect(jsonPatch.applyPatch(written, patch, true, false).newDocument).toEqual(mutated);
      expect(mutated.metadata.annotations ?? {}).toMatchObject(written.metadata.annotations ?? {});
      expect(world([]).mutate(mutated).patch).toEqual([]);
      expect(world([mutated]).mutate(mutated).patch).toEqual([]);
    }),
    { numRuns: 300, seed: 2380 },
  );
});
