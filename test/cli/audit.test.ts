import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { freePort, startCoreDns, zoneOf } from '../e2e/support/index.js';
import { describeWithTools } from '../e2e/support/suite.js';
import { CLUSTER, dnsguard, fileWith, folderWith } from '../support/cli.js';
import { parseObjects } from '../support/engine.js';
import { endpoints, loadBalancer, pod } from '../support/objects.js';

describe('audit', () => {
  const audit = (...args) => dnsguard(['audit', '--state', CLUSTER, ...args]);

  test('groups by address, with both parties, the fix and the line', async () => {
    const { code, stdout } = await audit('--state', fileWith([endpoints('monitoring/second', ['10.244.1.20'])]));
    expect(code).toBe(1);
    expect(stdout.match(/^\d+\.\S+$/gm)).toEqual(['10.244.1.2', '10.244.1.10', '10.244.1.20']);
    expect(stdout).toMatch(/^10\.244\.1\.20\n.*monitoring\/second.*Pod shop\/web-a.*Fix: .*tenant\/stale/ms);
    const { line, other } = (await audit('-o', 'json')).json.findings.find(({ name }) => name === 'stale');
    expect(readFileSync(CLUSTER, 'utf8').split('\n')[line - 1]).toContain('hostname: old');
    expect(other).toEqual({ kind: 'Pod', namespace: 'shop', name: 'web-a' });
  });

  test.each(['name', '.name'])('gives a finding the same place in a file as in a pipe, behind &%s', async (anchor) => {
    const anchored = `apiVersion: v1
kind: List
items:
  - {apiVersion: v1, kind: Namespace, metadata: {name: &${anchor} other}}
  - apiVersion: v1
    kind: Endpoints
    metadata: {name: *${anchor}, namespace: tenant}
    subsets:
      - addresses: [{ip: 10.244.1.20}]
`;
    const places = async (state, input) => {
      const { json } = await dnsguard(['audit', '--state', CLUSTER, '--state', state, '-o', 'json'], { input });
      return json.findings.map(({ name, line, column }) => `${name}:${line}:${column}`);
    };
    const inFile = await places(fileWith(anchored));
    expect(inFile).toContain('other:9:21');
    expect(await places('-', anchored)).toEqual(inFile);
  });

  test('cuts nothing off, even through a pipe', async () => {
    const many = Array.from({ length: 3000 }, (_, index) => endpoints(`tenant/e${index}`, ['10.244.1.10']));
    const { json } = await audit('--state', fileWith([{ apiVersion: 'v1', kind: 'List', items: many }]), '-o', 'json');
    expect(json.findings).toHaveLength(3003);
  });

  test('fails on an error in any mode, and not on a warning', async () => {
    const status = async (policy) => (await audit('--policy', fileWith(`version: 1\n${policy}`))).code;
    expect(await status('mode: audit')).toBe(1);
    expect(await status('exemptions: [{names: [stale, dormant], reason: Known.}]')).toBe(0);
  });

  test('says what a partial snapshot kept it from', async () => {
    const { code, json } = await dnsguard(['audit', '--state', '-', '-o', 'json'], {
      input: [endpoints('a/x', ['10.0.0.1'])],
    });
    expect(code).toBe(0);
    expect(json.skipped).toContainEqual({ id: 'ptr-takeover', missing: ['Service', 'Pod', 'Node'] });
  });

  test('does not pass an empty snapshot off as clean', async () => {
    expect((await dnsguard(['audit', '--state', fileWith('')])).stdout).toMatch(
      /ptr-takeover ran without.*checks incomplete/s,
    );
  });

  test('writes a Report for each namespace with findings', async () => {
    const [cluster, tenant, ...rest] = parseObjects((await audit('-o', 'openreports')).stdout);
    expect(rest).toEqual([]);
    expect(cluster).toMatchObject({ apiVersion: 'openreports.io/v1alpha1', kind: 'ClusterReport', results: [] });
    expect(tenant).toMatchObject({ kind: 'Report', metadata: { namespace: 'tenant' }, summary: { fail: 2, warn: 1 } });
    expect(tenant.results[0]).toMatchObject({
      policy: 'ptr-takeover',
      result: 'fail',
      resources: [{ apiVersion: 'v1', kind: 'Endpoints', namespace: 'tenant', name: 'dormant' }],
    });
  });
});

describeWithTools('audit --resolve', ['coredns'], () => {
  const balanced = loadBalancer(
    'shop/api',
    { hostname: 'copied.test,following.test,*.wild.test,absent.test' },
    { ingress: [{ hostname: 'lb.test' }] },
  );
  const audit = (port) =>
    dnsguard(
      ['audit', '--state', '-', '--ruleset', '2', '--resolve', '--resolver', `127.0.0.1:${port}`, '-o', 'json'],
      {
        input: [balanced],
      },
    );

  test('finds the addresses that were left behind when a load balancer moved', async () => {
    const folder = folderWith({});
    const records = [
      'copied.test. A 203.0.113.1',
      'copied.test. A 203.0.113.2',
      '*.wild.test. AAAA 2001:db8::1',
      'following.test. CNAME lb.test.',
    ];
    const place = (serial, ...addresses) =>
      writeFileSync(join(folder, 'zone'), zoneOf([...records, ...addresses.map((one) => `lb.test. ${one}`)], serial));
    place(1, 'A 203.0.113.1', 'A 203.0.113.2', 'AAAA 2001:db8::1');
    const dns = await startCoreDns(folder, `file ${join(folder, 'zone')} {\nreload 100ms\n}`);
    onTestFinished(() => dns.stop());
    await expect.poll(() => dns.a('lb.test')).toHaveLength(2);
    expect(await audit(dns.port)).toMatchObject({ code: 0, json: { findings: [] } });

    place(2, 'A 203.0.113.2', 'A 203.0.113.3');
    await expect.poll(() => dns.a('lb.test')).toContain('203.0.113.3');
    const { code, json } = await audit(dns.port);
    expect(code).toBe(1);
    expect(json.findings.map(({ rule, address }) => `${rule} ${address}`).sort()).toEqual([
      'record-stale 2001:db8::1',
      'record-stale 203.0.113.1',
    ]);
  });

  test('is status 2, and blames no record, when the resolver does not answer', async () => {
    expect(await audit(await freePort())).toMatchObject({
      code: 2,
      json: { findings: [] },
      stderr: expect.stringContaining('cannot resolve lb.test'),
    });
  });
});

describe('explain', () => {
  test('gives the holder, each name with its object, and the servers that differ', async () => {
    const { code, stdout } = await dnsguard(['explain', '::ffff:10.244.1.20', '--state', CLUSTER]);
    expect(code).toBe(0);
    expect(stdout).toMatch(/^10\.244\.1\.20\n {2}Pod shop\/web-a has it\n {2}Endpoints tenant\/stale lists it/);
    expect(stdout).toContain('10-244-1-20.web.shop.svc.cluster.local  from Service shop/web');
    expect(stdout).toContain(
      'kube-dns answers differently:\n  old.stale.tenant.svc.cluster.local  from Endpoints tenant/stale',
    );
    expect(stdout).toContain('[ptr-takeover]');
  });

  test('says when all servers agree, and when the snapshot is partial', async () => {
    expect((await dnsguard(['explain', '10.96.0.20', '--state', CLUSTER])).stdout).toContain(
      'older CoreDNS answer the same',
    );
    const { stdout } = await dnsguard(['explain', '192.0.2.1', '--state', '-'], { input: [pod('a/x', '10.0.0.1')] });
    expect(stdout).toMatch(/No object has or lists it.*no name.*no Service, EndpointSlice objects/s);
  });

  test("gives a rule's reason and fix without a cluster", async () => {
    expect((await dnsguard(['explain', 'ptr-takeover'])).stdout).toMatch(
      /^ptr-takeover: .*never asks whose it is.*\nFix: Remove/s,
    );
  });
});
