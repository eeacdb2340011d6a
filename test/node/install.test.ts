// One story, in order: a cluster without dnsguard, then the chart's first install.
import { X509Certificate } from 'node:crypto';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { caBundles, SECRET, storedCa } from '../e2e/support/installation.js';
import {
  api,
  corednsConfigMap,
  createNamespace,
  endpointsObject,
  exec,
  installDnsguard,
  lookUp,
  NAMESPACE,
  podObject,
  replicas,
  serviceObject,
  startPod,
  uninstallDnsguard,
} from './support/index.js';

const TRUE_NAME = 'db-0.db.shop.svc.cluster.local';
let database;
let takeover;
const reverseLookUp = () => lookUp(database, database.status.podIP);

beforeAll(async () => {
  await Promise.all([createNamespace('shop'), createNamespace('tenant')]);
  await api.create(serviceObject('shop', 'db', { clusterIP: 'None', selector: { app: 'db' } }));
  await api.create(serviceObject('tenant', 'x'));
  database = await startPod(podObject('shop', 'db-0', { hostname: 'db-0', subdomain: 'db' }, { app: 'db' }));
  takeover = endpointsObject('tenant', 'x', [{ ip: database.status.podIP, hostname: 'evil' }]);
});

test("without dnsguard, another namespace hijacks a pod's reverse look-up", async () => {
  await expect.poll(reverseLookUp).toEqual([TRUE_NAME]);
  await api.create(takeover);
  await expect.poll(reverseLookUp).toEqual([TRUE_NAME, 'evil.x.tenant.svc.cluster.local']);
  await api.delete(takeover);
  await expect.poll(reverseLookUp).toEqual([TRUE_NAME]);
});

describe('with the chart installed', () => {
  beforeAll(() => installDnsguard({ values: { policy: { ruleset: 'latest' } } }));
  afterAll(uninstallDnsguard);

  test('the server has made a certificate with its ServiceAccount, and published its CA', async () => {
    const secret = await api.get(SECRET);
    const certificate = new X509Certificate(Buffer.from(secret.data['tls.crt'], 'base64'));
    expect(certificate.subjectAltName).toContain(`DNS:dnsguard.${NAMESPACE}.svc`);
    expect(await caBundles({ api })).toEqual([await storedCa({ api })]);
  });

  test('the hijack is denied, and the reverse look-up stays true', async () => {
    expect(await api.create(takeover, { check: false })).toMatchObject({
      ok: false,
      message: expect.stringMatching(/denied the request.*ptr-takeover/s),
    });
    // Once CoreDNS serves this later write, it would be serving the hijack too.
    await api.create(endpointsObject('tenant', 'x', [{ ip: '203.0.113.9', hostname: 'mainframe' }]));
    await expect.poll(() => lookUp(database, '203.0.113.9')).toEqual(['mainframe.x.tenant.svc.cluster.local']);
    expect(await reverseLookUp()).toEqual([TRUE_NAME]);
  });

  test('a Corefile that CoreDNS could not start with is denied', async () => {
    const data = { Corefile: corednsConfigMap.data.Corefile.replace('reload 2s', 'reload 2') };
    const edit = async () => (await api.patch(corednsConfigMap, { data }, { dryRun: true, check: false })).message;
    // Its inputs don't hold up readiness, and its webhook fails open.
    await expect.poll(edit).toMatch(/denied the request.*corefile-invalid/s);
  });

  test("a pod reaches the metrics through the Service's name and cluster IP", async () => {
    const { stdout } = await exec(database, `wget -qO- http://dnsguard.${NAMESPACE}.svc.cluster.local.:8080/metrics`);
    expect(stdout).toContain('dnsguard_policy_valid 1');
  });

  test('the server has no root user or group, no capability, and a read-only root', async () => {
    const [replica] = await replicas();
    const { stdout } = await exec(replica, 'cat /proc/1/status /proc/1/mounts');
    const field = (name) => new RegExp(`^${name}:(.*)`, 'm').exec(stdout)[1].trim();
    expect(new Set(['Uid', 'Gid', 'Groups'].flatMap((name) => field(name).match(/\d+/g) ?? []))).toEqual(
      new Set(['65532']),
    );
    expect(['CapBnd', 'NoNewPrivs', 'Seccomp'].map((name) => Number(field(name)))).toEqual([0, 1, 2]);
    expect(stdout).toMatch(/^overlay \/ overlay ro,/m);
  });
});
