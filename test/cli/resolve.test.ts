import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { startCoreDns, zoneOf } from '../e2e/support/dns.js';
import { describeWithTools } from '../e2e/support/suite.js';
import { dnsguard, folderWith } from '../support/cli.js';
import { dnsEndpoint } from '../support/objects.js';
import { gateway, ingress, route } from '../support/public-names.js';

describeWithTools('audit --resolve on Ingresses and routes', ['coredns'], () => {
  test('reports a stale address and a CNAME to nothing, but not a target that has only other records', async () => {
    const folder = folderWith({});
    const records = [
      'lb.test. A 203.0.113.2',
      'site.test. A 203.0.113.1',
      'api.test. CNAME deleted-lb.test.',
      'files.test. CNAME bucket.test.',
      'bucket.test. CNAME deleted-bucket.test.',
      'key._domainkey.test. CNAME key.mail.test.',
      'key.mail.test. TXT "v=DKIM1"',
    ];
    writeFileSync(join(folder, 'zone'), zoneOf(records, 1));
    const dns = await startCoreDns(folder, `file ${join(folder, 'zone')}`);
    onTestFinished(() => dns.stop());
    await expect.poll(() => dns.a('lb.test')).toHaveLength(1);

    const input = [
      ingress('shop/site', 'site.test', { at: 'lb.test' }),
      gateway('infra/edge', undefined, { at: 'deleted-lb.test' }),
      route('shop/api', 'infra/edge', 'api.test'),
      dnsEndpoint('shop/files', ['files.test', 'CNAME', ['bucket.test']]),
      dnsEndpoint('shop/mail', ['key._domainkey.test', 'CNAME', ['key.mail.test']]),
    ];
    const args = ['--ruleset', '2', '--resolve', '--resolver', `127.0.0.1:${dns.port}`, '-o', 'json'];
    const { code, json } = await dnsguard(['audit', '--state', '-', ...args], { input });
    expect(json.findings.map(({ rule, kind, name }) => `${rule} ${kind} ${name}`).sort()).toEqual([
      'record-dangling DNSEndpoint files',
      'record-dangling HTTPRoute api',
      'record-stale Ingress site',
    ]);
    expect(code).toBe(1);
  });
});
