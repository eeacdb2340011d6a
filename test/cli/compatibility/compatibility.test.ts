import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pino } from 'pino';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { Bucket, bucketOf } from '../../../src/kube/reservations/bucket.js';
import { managedCertificate } from '../../../src/webhook/certificates/index.js';
import { NAMESPACE, projectRoot } from '../../e2e/support/index.js';
import { decode, SECRET } from '../../e2e/support/installation.js';
import { describeWithTools } from '../../e2e/support/suite.js';
import { dnsguard } from '../../support/cli.js';
import { stubApi } from '../../support/stub-api.js';
import { FIXTURES, observations } from './observe.js';

const recorded = (name) => JSON.parse(readFileSync(join(FIXTURES, name), 'utf8'));

describeWithTools('what was written against commit c5e1153', ['helm'], () => {
  test.each(Object.entries(recorded('facts.json')))('still holds: %s', async (name, facts) => {
    const today = new Set(await observations[name](projectRoot));
    expect(facts.filter((fact) => !today.has(fact))).toEqual([]);
  });
});

describe('a fatal Corefile, which commit c5e1153 did not read', () => {
  const check = async (...flags) => {
    const args = ['check', join(projectRoot, 'examples/corefile.yaml'), '-o', 'json', ...flags];
    const { code, json } = await dnsguard(args, { cwd: FIXTURES });
    return [code, ...json.findings.map(({ severity }) => severity)];
  };

  test('is denied with no flag, and under a policy of that time', async () => {
    expect(await check()).toEqual([1, 'error']);
    expect(await check('--policy', 'policies/default.yaml')).toEqual([1, 'error']);
  });

  test.each(readdirSync(join(FIXTURES, 'policies')))('still passes under %s with ruleset 1', async (policy) => {
    expect(await check('--policy', `policies/${policy}`, '--ruleset', '1')).toEqual([0, 'warning']);
  });
});

describe('what commit c5e1153 stored', () => {
  const { lease, secret } = recorded('stored.json');
  const reservedAt = Date.parse(lease.spec.renewTime);
  const address = '203.0.113.7';

  test('a reservation is found, and keeps other namespaces out', () => {
    expect(bucketOf(address)).toBe(lease.metadata.name);
    expect(new Bucket(lease, reservedAt).check('tenant', [address])).toEqual([
      { address, namespace: 'default', secondsLeft: 90 },
    ]);
  });

  test('a reservation is written just as it was, for the old replicas that run during an upgrade', () => {
    const { name, labels, annotations } = lease.metadata;
    const bucket = new Bucket({ metadata: { name } }, reservedAt);
    bucket.take('default', [address]);
    expect(bucket.toLease()).toMatchObject({ metadata: { name, labels, annotations }, spec: lease.spec });
  });

  test('the certificate is served, and its Secret left alone', async () => {
    vi.setSystemTime(reservedAt);
    onTestFinished(() => void vi.useRealTimers());
    const { client, calls } = await stubApi(({ path, reply }) =>
      path === SECRET ? reply(200, secret) : reply(404, { kind: 'Status', code: 404 }),
    );
    const certificate = await managedCertificate({ api: client, namespace: NAMESPACE, log: pino({ enabled: false }) });
    certificate.stop();
    expect(certificate.current().cert).toBe(decode(secret.data['tls.crt']));
    expect(calls.filter(({ method }) => method !== 'GET')).toEqual([]);
  });
});
