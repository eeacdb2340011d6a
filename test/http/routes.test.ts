import fc from 'fast-check';
import jsonPatch from 'fast-json-patch';
import { describe, expect, test } from 'vitest';
import { patchOf, reviewOf } from '../e2e/support/reviews.js';
import { cases } from '../support/engine.js';
import {
  certificate,
  controlPlane,
  endpoints,
  kubeadmConfigMap,
  loadBalancer,
  peerService,
} from '../support/objects.js';
import { webhook } from './support.js';

const MIB = 1024 * 1024;
const takeover = endpoints('tenant/x', ['10.244.1.10=evil']);
const harmless = endpoints('tenant/x', ['10.244.1.40']);

describe('/validate', () => {
  test("denies a takeover, and logs and counts it under the request's uid", async () => {
    const { review, logs, metrics } = await webhook();
    expect(await review('/validate', takeover, { uid: 'u1' })).toMatchObject({
      uid: 'u1',
      allowed: false,
      status: {
        code: 403,
        message: expect.stringMatching(/^dnsguard: \[ptr-takeover] subsets\[0]\.addresses\[0]: .* Pod shop\/db-0/),
      },
    });
    expect(logs).toMatchObject([
      { uid: 'u1', result: 'denied', user: 'developer', findings: [{ rule: 'ptr-takeover' }] },
    ]);
    expect(await metrics()).toContain('dnsguard_findings_total{rule="ptr-takeover",action="deny"} 1');
    expect(await metrics()).toContain('dnsguard_reviews_total{webhook="validate",result="denied"} 1');
  });

  test('allows a clean write with nothing more to say', async () => {
    const { review, logs, metrics } = await webhook();
    expect(await review('/validate', harmless, { uid: 'u"2' })).toEqual({ uid: 'u"2', allowed: true });
    expect(logs).toEqual([]);
    expect(await metrics()).toContain('dnsguard_reviews_total{webhook="validate",result="allowed"} 1');
    expect(await metrics()).toContain('dnsguard_review_duration_seconds_count 1');
  });

  test('warns in warn mode, and only annotates in audit mode', async () => {
    const answer = async (mode) => (await webhook({ policy: { mode } })).review('/validate', takeover);
    expect(await answer('warn')).toMatchObject({
      allowed: true,
      warnings: [expect.stringContaining('[ptr-takeover]')],
    });
    const audited = await answer('audit');
    expect(audited).toMatchObject({
      allowed: true,
      auditAnnotations: { findings: expect.stringContaining('[ptr-takeover]') },
    });
    expect(audited.warnings).toBeUndefined();
  });

  test('counts an exemption, and records its reason', async () => {
    const { review, metrics } = await webhook({
      policy: { exemptions: [{ groups: ['developers'], reason: 'A restore.' }] },
    });
    expect(await review('/validate', takeover)).toMatchObject({
      allowed: true,
      auditAnnotations: { exemptions: 'ptr-takeover: A restore.' },
    });
    expect(await metrics()).toContain('dnsguard_exemptions_used_total{rule="ptr-takeover"} 1');
  });

  test('can hide the other tenant from the writer, but not from the log', async () => {
    const { review, logs } = await webhook({ policy: { hideOtherTenants: true } });
    expect(JSON.stringify(await review('/validate', takeover))).not.toMatch(/shop|db-0/);
    expect(logs[0].findings[0].other).toBe('Pod shop/db-0');
  });

  test('keeps a long denial short, and its text printable', async () => {
    const { review } = await webhook();
    const { status } = await review('/validate', endpoints('tenant/x', Array(500).fill('10.244.1.10=\x1b[31m')));
    expect(status.message.length).toBeLessThanOrEqual(4096);
    expect(status.message).toMatch(/\\u001b\[31m.*and \d+ more$/s);
  });
});

test('/mutate answers with a JSON Patch, and with none the second time', async () => {
  const { review } = await webhook({ policy: { externalDns: { ttl: 60 } } });
  const written = loadBalancer('tenant/x', { hostname: 'a.example.com' });
  const response = await review('/mutate', written);
  expect(response.patchType).toBe('JSONPatch');
  expect(patchOf(response)).toEqual([
    { op: 'add', path: '/metadata/annotations/external-dns.kubernetes.io~1ttl', value: '60' },
  ]);
  const again = await review('/mutate', jsonPatch.applyPatch(written, patchOf(response)).newDocument);
  expect(again).toEqual({ uid: response.uid, allowed: true });
});

describe('what is no AdmissionReview', () => {
  const withRequest = (request) => JSON.stringify(reviewOf(harmless, request));

  test.each([
    ['', 'AdmissionReview'],
    ['{"a":', 'not JSON'],
    ['[]', 'must be object'],
    ['{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview"}', "'request'"],
    [withRequest({}).replace('k8s.io/v1', 'k8s.io/v1beta1'), 'apiVersion must be admission.k8s.io/v1'],
    [withRequest({ uid: 7 }), 'request.uid must be string'],
    [withRequest({ object: null }), 'needs request.object'],
    [withRequest({ namespace: '../secrets' }), 'name of a namespace'],
  ])('gets a 400 with the reason, and the server carries on (%#)', async (body, reason) => {
    const { http, review } = await webhook();
    expect((await http.post('/validate').type('json').send(body).expect(400)).text).toContain(reason);
    expect((await review('/validate', harmless)).allowed).toBe(true);
  });

  test('gets a 413 past 7 MiB, while two objects of 3 MiB are judged', async () => {
    const { http, review } = await webhook();
    await http
      .post('/validate')
      .type('json')
      .send(' '.repeat(7 * MIB + 1))
      .expect(413, /7 MiB/);
    const padding = 'x'.repeat(3 * MIB);
    expect((await review('/validate', { ...takeover, padding }, { oldObject: { ...harmless, padding } })).allowed).toBe(
      false,
    );
  });

  test('gets a 404 or a 405 elsewhere', async () => {
    const { http } = await webhook();
    await http.get('/validate').expect(405).expect('Allow', 'POST');
    await http.post('/other').expect(404, /the routes are/);
    await http.post('/validate/fail-open/more').expect(404);
    await http.post('/other?/validate').expect(404);
  });
});

test.each(['/validate/', '/Validate', '/validate?timeout=10s', '/validate/fail-open/?timeout=10s&next=/a/'])(
  '%s is a route',
  async (path) => {
    const { review } = await webhook();
    expect((await review(path, takeover)).allowed).toBe(false);
  },
);

test('reviews that arrive together each get their own verdict', async () => {
  const { review } = await webhook();
  const expected = Array.from({ length: 40 }, (_, i) => ({ uid: `u${i}`, allowed: i % 3 > 0 }));
  const answers = expected.map(({ uid, allowed }) => review('/validate', allowed ? harmless : takeover, { uid }));
  expect(await Promise.all(answers)).toMatchObject(expected);
});

test('arbitrary JSON, alone or anywhere in a review, gets a verdict or a 400, and trips no bug', async () => {
  const { http, logs } = await webhook();
  const objects = [
    ...cases.flatMap((one) => one.objects),
    peerService('tenant/etcd'),
    certificate('tenant/x', { dnsNames: ['a'], usages: ['server auth'] }),
    controlPlane('tenant/x', { local: { peerCertSANs: ['a'] } }),
    kubeadmConfigMap('etcd: {}'),
  ];
  const spoil = (value, steps, junk) => {
    const keys = typeof value === 'object' && value !== null ? Object.keys(value) : [];
    if (steps.length === 0 || keys.length === 0) return junk;
    const key = keys[steps[0] % keys.length];
    return Object.assign(structuredClone(value), { [key]: spoil(value[key], steps.slice(1), junk) });
  };
  const steps = fc.array(fc.nat(20), { maxLength: 6 });
  const body = fc.oneof(
    fc.tuple(steps, fc.jsonValue()).map(([path, junk]) => spoil(reviewOf(takeover), path, junk)),
    ...['object', 'object', 'oldObject'].map((field) =>
      fc
        .tuple(fc.constantFrom(...objects), steps, fc.jsonValue())
        .map(([object, path, junk]) => reviewOf(object, { [field]: spoil(object, path, junk) })),
    ),
  );
  await fc.assert(
    fc.asyncProperty(fc.constantFrom('/validate', '/mutate'), body, async (path, value) => {
      const { status, body: answer } = await http.post(path).type('json').send(JSON.stringify(value));
      if (status !== 400)
        expect(answer.response).toMatchObject({ uid: value.request.uid, allowed: expect.any(Boolean) });
      expect(logs.filter(({ msg }) => msg === 'review failed')).toEqual([]);
    }),
    { numRuns: 1500, seed: 400 },
  );
});
