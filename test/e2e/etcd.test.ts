import { X509Certificate } from 'node:crypto';
import { cpSync, mkdirSync, readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { certificate, clientService, peerService } from '../support/objects.js';
import { authority, sign } from '../support/pki.js';
import { flags, installDnsguard, runCli } from './support/index.js';
import { canSandbox, startSandbox } from './support/sandbox.js';
import { describeCluster } from './support/suite.js';

const options = {
  crds: ['Certificate'],
  tools: ['etcdctl', 'kubeadm', 'prometheus'],
  lacking: canSandbox() ? [] : ['network namespaces (unshare and ip)'],
};

describeCluster('real etcd', options, (cluster) => {
  beforeAll(() => installDnsguard(cluster));

  describe("members whose DNS returns only the client Service's name", () => {
    const MEMBERS = ['etcd-0', 'etcd-1'];
    const written = certificate(
      'db/peer',
      { dnsNames: ['*.etcd.db.svc', '*.etcd.db.svc.cluster.local'] },
      { role: 'peer' },
    );
    const hostOf = (member) => `${member}.etcd.db.svc.cluster.local`;
    let clientPtr;

    beforeAll(async () => {
      await cluster.createNamespace('db');
      await cluster.load([peerService('db/etcd'), clientService('db/etcd-client')]);
      for (const [index, name] of MEMBERS.entries()) {
        await cluster.runPod({
          namespace: 'db',
          name,
          ip: `10.244.1.${index + 1}`,
          labels: { app: 'etcd' },
          spec: { hostname: name, subdomain: 'etcd' },
        });
      }
      const names = () => cluster.dns.ptr('10.244.1.1');
      await cluster.dns.waitFor('both names were published', async () => (await names()).length === 2);
      clientPtr = (await names()).find((name) => name.includes('.etcd-client.'));
    });

    async function startMembers(sans) {
      // Both members dial from 127.0.0.1, so that is the address that needs the name.
      const records = [
        `1.0.0.127.in-addr.arpa. PTR ${clientPtr}.`,
        ...MEMBERS.map((member, index) => `${hostOf(member)}. A 127.0.0.${index + 2}`),
      ];
      const sandbox = await startSandbox({ records });
      onTestFinished(sandbox.stop);
      const ca = await authority();
      const { cert, private: key } = await sign(sans, { ca });
      const tls = {
        'peer-cert-file': sandbox.write('peer.crt', cert),
        'peer-key-file': sandbox.write('peer.key', key),
        'peer-trusted-ca-file': sandbox.write('ca.crt', ca.cert),
        'peer-client-cert-auth': true,
      };
      const members = MEMBERS.map((name, index) =>
        sandbox.start(
          'etcd',
          flags({
            ...tls,
            name,
            'data-dir': join(sandbox.folder, name),
            'listen-peer-urls': `https://127.0.0.${index + 2}:2380`,
            'initial-advertise-peer-urls': `https://${hostOf(name)}:2380`,
            'initial-cluster': MEMBERS.map((member) => `${member}=https://${hostOf(member)}:2380`).join(),
            'listen-client-urls': `http://127.0.0.${index + 2}:2379`,
            'advertise-client-urls': `http://127.0.0.${index + 2}:2379`,
          }),
        ),
      );
      const etcdctl = (index, ...args) =>
        sandbox.run('etcdctl', [`--endpoints=127.0.0.${index + 2}:2379`, '--command-timeout=2s', ...args], {
          check: false,
        });
      const predicted = await runCli(cluster.user, ['etcd', 'verify', tls['peer-cert-file'], 'db/etcd', '-o', 'json']);
      return {
        members,
        etcdctl,
        predicted,
        onClientPtr: predicted.json.members[0].ptrs.find(({ name }) => name === clientPtr),
      };
    }

    test('reject each other on the SANs that the user wrote, as etcd verify predicts', async () => {
      const { members, etcdctl, predicted, onClientPtr } = await startMembers(written.spec.dnsNames);
      for (const member of members) await expect.poll(member.output).toContain('does not match any of DNSNames');
      expect((await etcdctl(0, 'put', 'key', 'value')).code).not.toBe(0);
      expect([predicted.code, onClientPtr.missing]).toEqual([1, '*.etcd-client.db.svc.cluster.local']);
    });

    test('commit a write on the SANs of the Certificate as it was stored, as etcd verify predicts', async () => {
      const { spec } = await cluster.user.api.create(written);
      const { members, etcdctl, predicted, onClientPtr } = await startMembers([
        ...spec.dnsNames,
        ...(spec.ipAddresses ?? []),
      ]);
      await expect.poll(async () => (await etcdctl(0, 'put', 'key', 'value')).stdout).toBe('OK\n');
      expect((await etcdctl(1, 'get', 'key')).stdout).toBe('key\nvalue\n');
      for (const member of members) expect(member.output()).not.toContain('does not match any of DNSNames');
      expect([predicted.code, onClientPtr.acceptedBy]).toEqual([0, '*.etcd-client.db.svc.cluster.local']);
    });
  });

  describe('on hosts that `etcd hosts` configured', () => {
    const HOSTS = [1, 2, 3].map((number) => ({
      short: `cp-${number}`,
      fqdn: `cp-${number}.example.com`,
      inCluster: `cp-${number}.etcd.kube-system.svc.cluster.local`,
      addresses: [`192.0.2.${number}`, `2001:db8::${number}`],
    }));
    let sandbox;
    const at = (...names) => join(sandbox.folder, ...names);

    /** Has kubeadm issue a server certificate, and moves it to the folder `name`. */
    async function issue(name, config) {
      await sandbox.run('kubeadm', ['init', 'phase', 'certs', 'etcd-server', '--config', config]);
      mkdirSync(at(name));
      for (const file of ['server.crt', 'server.key']) renameSync(at('pki/etcd', file), at(name, file));
    }

    beforeAll(async () => {
      for (const { short, fqdn, addresses } of HOSTS) {
        const metadata = { name: short, labels: { 'node-role.kubernetes.io/control-plane': '' } };
        const status = {
          addresses: [
            { type: 'InternalDNS', address: fqdn },
            ...addresses.map((address) => ({ type: 'InternalIP', address })),
          ],
        };
        await cluster.load([{ apiVersion: 'v1', kind: 'Node', metadata, status }]);
      }
      const out = join(cluster.folder, 'hosts');
      await runCli(cluster.admin, ['etcd', 'hosts', '--out', out], { check: true });
      const { stderr } = await cluster.user.kubectl(['apply', '-f', join(out, 'service.yaml')]);
      expect(stderr).not.toContain('dnsguard');

      // The sandbox can't reach the API server, so its zone is a copy of what cluster DNS answers.
      const records = [];
      for (const { inCluster, addresses } of HOSTS) {
        await cluster.dns.waitFor(
          'the hosts resolved',
          async () =>
            (await cluster.dns.aaaa(inCluster))[0] === addresses[1] && (await cluster.dns.a(inCluster)).length,
        );
        records.push(...(await cluster.dns.a(inCluster)).map((address) => `${inCluster}. A ${address}`));
      }
      sandbox = await startSandbox({ records, addresses: HOSTS.map(({ addresses }) => addresses[0]) });
      cluster.onStop(sandbox.stop);

      const version = (await sandbox.run('kubeadm', ['version', '-o', 'json'])).stdout;
      const { gitVersion } = JSON.parse(version).clientVersion;
      const apiVersion = `kubeadm.k8s.io/${gitVersion.startsWith('v1.30.') ? 'v1beta3' : 'v1beta4'}`;
      const shared = `apiVersion: ${apiVersion}\nkind: ClusterConfiguration\nkubernetesVersion: ${gitVersion}\ncertificatesDir: ${at('pki')}\n`;
      await runCli(
        cluster.admin,
        [
          'etcd',
          'hosts',
          '--config',
          sandbox.write('shared.yaml', shared),
          '--out',
          at('out'),
          '--tls-dir',
          at('client'),
        ],
        { check: true },
      );
      for (const phase of ['etcd-ca', 'etcd-healthcheck-client']) {
        await sandbox.run('kubeadm', ['init', 'phase', 'certs', phase, '--config', at('out/kubeadm-cp-1.yaml')]);
      }
      for (const { short } of HOSTS) await issue(short, at(`out/kubeadm-${short}.yaml`));
      const init = `apiVersion: ${apiVersion}\nkind: InitConfiguration\nnodeRegistration: {name: cp-2}\nlocalAPIEndpoint: {advertiseAddress: 192.0.2.2}\n`;
      await issue('default', sandbox.write('default.yaml', `${init}---\n${shared}`));
    });

    test.each(HOSTS)("kubeadm gives $short its own names and none of the others'", (host) => {
      const issued = new X509Certificate(readFileSync(at(host.short, 'server.crt')));
      const covered = ({ short, fqdn, inCluster, addresses }) =>
        [
          ...[short, fqdn, inCluster].map((name) => issued.checkHost(name, { subject: 'never' })),
          ...addresses.map((address) => issued.checkIP(address)),
        ].map(Boolean);
      for (const other of HOSTS) expect(covered(other)).toEqual(Array(5).fill(other === host));
    });

    test("Prometheus scrapes by such a name over mutual TLS, and fails on kubeadm's default certificate", async () => {
      for (const [from, to] of [
        ['ca.crt', 'ca.crt'],
        ['healthcheck-client.crt', 'tls.crt'],
        ['healthcheck-client.key', 'tls.key'],
      ]) {
        cpSync(at('pki/etcd', from), at('client', to));
      }
      for (const [index, name] of ['cp-1', 'default'].entries()) {
        const url = `https://${HOSTS[index].addresses[0]}:2379`;
        sandbox.start(
          'etcd',
          flags({
            'data-dir': at(name, 'data'),
            'listen-client-urls': url,
            'advertise-client-urls': url,
            'listen-peer-urls': `http://127.0.0.${index + 2}:2380`,
            'initial-advertise-peer-urls': `http://127.0.0.${index + 2}:2380`,
            'initial-cluster': `default=http://127.0.0.${index + 2}:2380`,
            'cert-file': at(name, 'server.crt'),
            'key-file': at(name, 'server.key'),
            'trusted-ca-file': at('client/ca.crt'),
            'client-cert-auth': true,
          }),
        );
      }
      const config = sandbox.write(
        'prometheus.yaml',
        `global: {scrape_interval: 2s}\n${readFileSync(at('out/prometheus.yaml'))}`,
      );
      sandbox.start(
        'prometheus',
        flags({ 'config.file': config, 'storage.tsdb.path': at('tsdb'), 'web.listen-address': '127.0.0.1:9090' }),
      );
      const ask = async (path) => {
        const script = `fetch('http://127.0.0.1:9090/api/v1/${path}').then((answer) => answer.text()).then(console.log)`;
        return JSON.parse((await sandbox.run(process.execPath, ['-e', script])).stdout).data;
      };
      const target = async ({ inCluster }) =>
        (await ask('targets')).activeTargets.find(({ labels }) => labels.instance === `${inCluster}:2379`);
      const slowly = { interval: 1000 };
      await expect.poll(() => target(HOSTS[0]), slowly).toMatchObject({ health: 'up' });
      await expect
        .poll(() => target(HOSTS[1]), slowly)
        .toMatchObject({ health: 'down', lastError: expect.stringContaining(`not ${HOSTS[1].inCluster}`) });
      expect((await ask('query?query=etcd_server_has_leader')).result).toMatchObject([
        { metric: { instance: `${HOSTS[0].inCluster}:2379` } },
      ]);
    });
  });
});
