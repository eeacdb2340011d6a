import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { CLUSTER, dnsguard, fileWith, folderWith } from '../support/cli.js';
import { parseObjects } from '../support/engine.js';
import { clientService, endpoints, peerService, pod, service } from '../support/objects.js';
import { sign } from '../support/pki.js';

const PEER = ['*.etcd.db.svc', '*.etcd.db.svc.cluster.local', '*.api.db.svc.cluster.local'];
const input = [
  peerService('db/etcd'),
  clientService('db/api'),
  pod('db/etcd-0', '10.0.0.5', { labels: { app: 'etcd' }, spec: { hostname: 'etcd-0', subdomain: 'etcd' } }),
];

describe('etcd sans', () => {
  const sans = (...args) => dnsguard(['etcd', 'sans', 'db/etcd', '--state', '-', ...args], { input });

  test('prints each format', async () => {
    expect((await sans('--role', 'peer')).stdout).toBe(`${PEER.join('\n')}\n`);
    expect((await sans('--role', 'peer', '-o', 'cfssl')).json).toEqual({ hosts: PEER });
    expect((await sans('-o', 'openssl')).stdout).toMatch(
      /^subjectAltName=DNS:\*\.etcd\.db\.svc,.*,DNS:localhost,IP:127\.0\.0\.1,IP:::1\n$/,
    );
    expect(parse((await sans('-o', 'cert-manager')).stdout)).toEqual({
      dnsNames: expect.arrayContaining([...PEER, 'api.db.svc']),
      ipAddresses: ['127.0.0.1', '::1'],
    });
  });

  test('works before the Service exists, and says so', async () => {
    const result = await dnsguard([
      'etcd',
      'sans',
      'db/etcd',
      '--state',
      CLUSTER,
      '--role',
      'peer',
      '--services',
      'api',
    ]);
    expect(result).toMatchObject({
      code: 0,
      stdout: `${PEER.join('\n')}\n`,
      stderr: expect.stringContaining('no Service db/etcd'),
    });
  });
});

describe('etcd verify', () => {
  const verify = (content, objects = input) =>
    dnsguard(['etcd', 'verify', fileWith(content, 'peer.pem'), 'db/etcd', '--state', '-'], { input: objects });

  test('judges each name of each member, and gives the missing SAN', async () => {
    const { cert, private: key } = await sign(PEER.slice(0, 2));
    const { code, stdout } = await verify(`${key}\n${cert}`);
    expect(code).toBe(1);
    expect(stdout.split('\n').slice(0, 3)).toEqual([
      'etcd-0 (10.0.0.5)',
      '  rejected  10-0-0-5.api.db.svc.cluster.local  missing *.api.db.svc.cluster.local',
      '  accepted  etcd-0.etcd.db.svc.cluster.local  by *.etcd.db.svc.cluster.local',
    ]);
  });

  test('accepts the right SANs, however the file was saved', async () => {
    const { cert } = await sign(PEER);
    const der = Buffer.from(cert.replace(/-----.*?-----/g, ''), 'base64');
    for (const content of [cert, der, Buffer.from(`\ufeff${cert.replaceAll('\n', '\r\n')}`, 'utf16le')]) {
      expect(await verify(content)).toMatchObject({
        code: 0,
        stdout: expect.stringContaining('Every member is accepted'),
      });
    }
  });

  test('reads the certificate from standard input', async () => {
    const state = fileWith(input);
    const fromInput = (text) => dnsguard(['etcd', 'verify', '-', 'db/etcd', '--state', state], { input: text });
    expect(await fromInput((await sign(PEER)).cert)).toMatchObject({ code: 0, stderr: '' });
    expect(await fromInput('')).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('<stdin>: holds no certificate'),
    });
  });

  test("blames a missing usage, and another namespace's name, for what they are", async () => {
    expect(await verify((await sign(PEER, { usages: ['serverAuth'] })).cert)).toMatchObject({
      code: 1,
      stdout: expect.stringContaining('client auth'),
    });
    const hijacked = [...input, service('evil/x'), endpoints('evil/x', ['10.0.0.5=a'])];
    expect((await verify((await sign(PEER)).cert, hijacked)).stdout).toContain('published by namespace evil');
  });

  test('needs a certificate and the Service', async () => {
    const { cert, private: key } = await sign(PEER);
    expect(await verify(key)).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/peer\.pem: holds no certificate in PEM or DER form\n$/),
    });
    expect(await verify(cert, [])).toMatchObject({ code: 2, stderr: expect.stringContaining('no Service db/etcd') });
  });
});

describe('etcd hosts', () => {
  const HOSTS = ['--host', 'CP-1.Example.com.=192.0.2.1,2001:DB8:0::1', '--host', 'cp-2=192.0.2.2', '--domain', 'lan'];
  const hosts = (cwd, ...args) => dnsguard(['etcd', 'hosts', ...args], { cwd });
  const written = (cwd, name) => readFileSync(join(cwd, 'etcd-hosts', name), 'utf8');

  test('takes the control-plane Nodes, and writes objects that dnsguard admits', async () => {
    const node = parseObjects(readFileSync(CLUSTER, 'utf8')).find(({ kind }) => kind === 'Node');
    node.metadata.labels = { 'node-role.kubernetes.io/control-plane': '' };
    node.status.addresses.push(
      { type: 'InternalDNS', address: 'node-1.example.com' },
      { type: 'ExternalIP', address: '203.0.113.1' },
    );
    const cwd = folderWith({ 'node.json': [node] });
    expect(await hosts(cwd, '--state', CLUSTER, '--state', 'node.json')).toMatchObject({ code: 0, stderr: '' });
    expect(readdirSync(join(cwd, 'etcd-hosts'))).toEqual(['kubeadm-node-1.yaml', 'prometheus.yaml', 'service.yaml']);
    const names = ['node-1', 'node-1.example.com', 'node-1.etcd.kube-system.svc.cluster.local', '192.168.10.1'];
    expect(parseObjects(written(cwd, 'kubeadm-node-1.yaml'))).toMatchObject([
      {
        kind: 'InitConfiguration',
        nodeRegistration: { name: 'node-1' },
        localAPIEndpoint: { advertiseAddress: '192.168.10.1' },
      },
      { kind: 'ClusterConfiguration', etcd: { local: { serverCertSANs: names, peerCertSANs: names } } },
    ]);
    const { json } = await dnsguard(['check', 'etcd-hosts/service.yaml', '--state', CLUSTER, '-o', 'json'], { cwd });
    expect(json).toMatchObject({ findings: [], summary: { objects: 2, complete: true } });
  });

  test("keeps the rest of a configuration, but not other hosts' names", async () => {
    const config = `# ours\napiVersion: kubeadm.k8s.io/v1beta3\nkind: ClusterConfiguration\nclusterName: "no"
networking: {serviceSubnet: "fd00::/108,10.96.0.0/16"}
etcd:\n  local:\n    serverCertSANs: &sans [cp-2.lan, "*.etcd.kube-system.svc.cluster.local", etcd.example.org]\n    peerCertSANs: *sans
---\napiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\nfailSwapOn: no\n`;
    const cwd = folderWith({ 'shared.yaml': config });
    await hosts(cwd, ...HOSTS, '--config', 'shared.yaml');
    const text = written(cwd, 'kubeadm-cp-1.yaml');
    const names = [
      'cp-1',
      'cp-1.example.com',
      'cp-1.etcd.kube-system.svc.cluster.local',
      '192.0.2.1',
      '2001:db8::1',
      'etcd.example.org',
    ];
    expect(parseObjects(text)).toMatchObject([
      { apiVersion: 'kubeadm.k8s.io/v1beta3', localAPIEndpoint: { advertiseAddress: '2001:db8::1' } },
      { etcd: { local: { serverCertSANs: names, peerCertSANs: names } } },
      { kind: 'KubeletConfiguration' },
    ]);
    expect(text).toMatch(/# ours\n.*clusterName: "no"\n.*failSwapOn: no\n/s);
  });

  test('replaces a file that differs only with --force', async () => {
    const cwd = folderWith({ 'etcd-hosts/service.yaml': 'mine' });
    expect(await hosts(cwd, ...HOSTS)).toMatchObject({ code: 2, stderr: expect.stringContaining('--force') });
    expect(readdirSync(join(cwd, 'etcd-hosts'))).toEqual(['service.yaml']);
    expect((await hosts(cwd, ...HOSTS, '--force')).code).toBe(0);
    expect((await hosts(cwd, ...HOSTS)).code).toBe(0);
  });

  test.each([
    [['--host', 'a'], 'NAME=ADDRESS'],
    [['--host', 'a=10.1'], '"10.1" is not an IP address'],
    [['--host', '../a=192.0.2.1'], 'not a valid host name'],
    [['--host', 'a.x=192.0.2.1', '--host', 'a.y=192.0.2.2'], 'both have a'],
    [['--state', CLUSTER], 'no Node is labelled'],
    [[...HOSTS, '--config', CLUSTER], 'no ClusterConfiguration'],
  ])('%j is refused', async (args, cause) => {
    const cwd = folderWith({});
    expect(await hosts(cwd, ...args)).toMatchObject({ code: 2, stderr: expect.stringContaining(cause) });
    expect(readdirSync(cwd)).toEqual([]);
  });
});
