import { describe, expect, test } from 'vitest';
import { outcomes, world } from '../../support/engine.js';
import { certificate, clientService, endpoints, metadata, peerService, pod, service } from '../../support/objects.js';
import { sign } from '../../support/pki.js';

const DENY = ['deny etcd-san-missing'];
const WARN = ['warn etcd-san-missing'];
const PEER = '*.etcd.db.svc.cluster.local';
const CLIENT = '*.etcd-client.db.svc.cluster.local';

const member = pod('db/etcd-0', '10.0.0.5', {
  labels: { app: 'etcd' },
  spec: { hostname: 'etcd-0', subdomain: 'etcd' },
});
const services = [peerService('db/etcd'), clientService('db/etcd-client')];
const uninjected = (objects) => world(objects, { mutations: { 'etcd-certificate': false } });
const peerCertificate = (dnsNames, spec = {}) => certificate('db/peer', { dnsNames, ...spec }, { role: 'peer' });

describe.each([
  ['running', [...services, member]],
  ['still to come', services],
])('a peer Certificate for members that are %s', (_, objects) => {
  test.each([
    ['both wildcards', [PEER, CLIENT], []],
    ["only the peer Service's", [PEER], WARN],
    ['a wildcard without the domain', ['*.etcd.db.svc'], DENY],
    ['a wildcard in another case', [PEER.toUpperCase()], DENY],
    ["the member's name, which resolves forward through the search path", ['etcd-0.etcd.db.svc'], []],
    ['the headless name, which resolves to every member', ['etcd'], []],
    ["the client Service's name, which doesn't", ['etcd-client'], DENY],
    ['a wildcard for the namespace', ['*.db.svc.cluster.local'], WARN],
    ['a wildcard for the cluster', [PEER, CLIENT, '*.cluster.local'], WARN],
  ])('with %s', (_, dnsNames, expected) => {
    expect(outcomes(uninjected(objects).apply(peerCertificate(dnsNames)))).toEqual(expected);
  });
});

describe('a Certificate', () => {
  const cluster = () => uninjected([...services, member]);

  test('passes on an IP SAN, and is told which SAN is missing otherwise', () => {
    expect(cluster().apply(peerCertificate(['other'], { ipAddresses: ['10.0.0.5'] }))).toEqual([]);
    expect(cluster().apply(peerCertificate([PEER]))[0].fix).toBe(`Add ${CLIENT}.`);
  });

  test('that names one member fails for the next', () => {
    const second = pod('db/etcd-1', '10.0.0.6', { labels: { app: 'etcd' } });
    expect(
      outcomes(
        cluster()
          .put(second)
          .apply(peerCertificate(['etcd-0.etcd.db.svc'])),
      ),
    ).toEqual(DENY);
  });

  test.each([
    [['server auth'], DENY],
    [['server auth', 'client auth'], []],
    [['digital signature'], []],
  ])('with the usages %j', (usages, expected) => {
    expect(outcomes(cluster().apply(peerCertificate([PEER, CLIENT], { usages })))).toEqual(expected);
  });

  test('is only warned without a role, and not judged as a server or without the label', () => {
    const spec = { dnsNames: ['other'] };
    expect(outcomes(cluster().apply(certificate('db/x', spec)))).toEqual(WARN);
    expect(cluster().apply(certificate('db/x', spec, { role: 'server' }))).toEqual([]);
    expect(cluster().apply(certificate('db/x', spec, { labels: {} }))).toEqual([]);
  });

  test("must cover hand-written names of its own namespace, but not another's", () => {
    const claim = (path) => [service(path, { clusterIP: 'None' }), endpoints(path, ['10.0.0.5=extra'])];
    expect(
      outcomes(
        cluster()
          .put(...claim('db/manual'))
          .apply(peerCertificate([PEER, CLIENT])),
      ),
    ).toEqual(WARN);
    expect(
      cluster()
        .put(...claim('evil/manual'))
        .apply(peerCertificate([PEER, CLIENT])),
    ).toEqual([]);
  });

  test('that was already wrong stays editable', () => {
    expect(
      outcomes(
        cluster()
          .put(peerCertificate(['other']))
          .apply(peerCertificate(['other'])),
      ),
    ).toEqual(WARN);
  });
});

test('a new Service on the members is warned about once, unless the certificate covers it', () => {
  const cluster = world([...services, member, peerCertificate([PEER, CLIENT])]);
  expect(cluster.apply(clientService('db/metrics'))).toMatchObject([
    {
      action: 'warn',
      other: { kind: 'Certificate', name: 'peer' },
      fix: expect.stringContaining('*.metrics.db.svc.cluster.local'),
    },
  ]);
  expect(cluster.apply(clientService('db/metrics'))).toEqual([]);
  const forServers = certificate('db/server', { dnsNames: [PEER] }, { role: 'server' });
  expect(world([...services, member, forServers]).apply(clientService('db/metrics'))).toEqual([]);
  expect(cluster.apply(clientService('db/web', { selector: { app: 'web' } }))).toEqual([]);
  expect(world([services[0], member, peerCertificate([PEER, CLIENT])]).apply(services[1])).toEqual([]);
});

describe("the Secrets of a CoreOS operator's cluster", () => {
  const etcdCluster = (secrets) => ({
    apiVersion: 'etcd.database.coreos.com/v1beta2',
    kind: 'EtcdCluster',
    metadata: metadata('db/etcd'),
    spec: { TLS: { static: { member: secrets } } },
  });
  const secret = (key, text) => ({
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: metadata('db/tls'),
    data: { [key]: btoa(text) },
  });

  test.each([
    [[PEER, CLIENT], {}, []],
    [[PEER, CLIENT], { usages: [] }, []],
    [[PEER, CLIENT], { usages: ['serverAuth'] }, DENY],
    [['*.etcd.db.svc', PEER], {}, WARN],
    [['*.etcd.db.svc'], {}, DENY],
    [[], {}, []],
  ])('a peer certificate for %j, %j, whichever object comes second', async (sans, options, expected) => {
    const objects = [secret('peer.crt', (await sign(sans, options)).cert), etcdCluster({ peerSecret: 'tls' })];
    expect(outcomes(world([objects[0]]).apply(objects[1]))).toEqual(expected);
    expect(outcomes(world([objects[1]]).apply(objects[0]))).toEqual(expected);
  });

  test("a server certificate must cover the operator's names for the members", async () => {
    const judge = async (san) =>
      outcomes(world([secret('server.crt', (await sign([san])).cert)]).apply(etcdCluster({ serverSecret: 'tls' })));
    expect(await judge('*.etcd.db.svc')).toEqual([]);
    expect(await judge('localhost')).toEqual(WARN);
  });

  test('a Secret without the certificate is pointed out', () => {
    const [finding] = world([secret('peer.crt', 'garbage')]).apply(etcdCluster({ peerSecret: 'tls' }));
    expect(finding).toMatchObject({
      action: 'warn',
      field: 'spec.TLS.static.member.peerSecret',
      description: expect.stringContaining('no PEM'),
    });
  });
});
