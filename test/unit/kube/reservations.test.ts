import { describe, expect, it } from 'vitest';
import { Bucket, bucketOf, CapacityError, HOLD_SECONDS } from '../../../src/kube/reservations/bucket.js';
import { Reservations } from '../../../src/kube/reservations/index.js';
import { stubApi } from '../../support/stub-api.js';

const START = Date.parse('2030-01-01T00:00:00Z');
const after = (seconds) => START + seconds * 1000;
const ANNOTATION = 'dnsguard.io/reservations';

function leaseWith(namespace, addresses, lease = { metadata: { name: 'b' } }, now = START) {
  const bucket = new Bucket(lease, now);
  expect(bucket.take(namespace, addresses)).toEqual([]);
  return bucket.toLease();
}

describe('a bucket', () => {
  it('keeps the stored format that other versions read', () => {
    expect(['203.0.113.9', '2001:db8::1'].map(bucketOf)).toMatchInlineSnapshot(`
      [
        "dnsguard-reservations-8",
        "dnsguard-reservations-a",
      ]
    `);
    expect(leaseWith('shop', ['203.0.113.9'])).toEqual({
      apiVersion: 'coordination.k8s.io/v1',
      kind: 'Lease',
      metadata: {
        name: 'b',
        labels: { 'dnsguard.io/reservations': 'true' },
        annotations: { [ANNOTATION]: '{"version":1,"held":{"shop":{"203.0.113.9":1893456090}}}' },
      },
      spec: { renewTime: '2030-01-01T00:00:00.000000Z', leaseDurationSeconds: 90 },
    });
  });

  it('holds an address against others until it expires, and afresh after each retry', () => {
    const lease = leaseWith('constructor', ['x']);
    expect(new Bucket(lease, after(HOLD_SECONDS - 1)).check('tenant', ['x', 'y'])).toEqual([
      { address: 'x', namespace: 'constructor', secondsLeft: 1 },
    ]);
    expect(new Bucket(lease, after(HOLD_SECONDS)).check('tenant', ['x'])).toEqual([]);
    const retried = leaseWith('constructor', ['x'], lease, after(60));
    expect(new Bucket(retried, after(HOLD_SECONDS)).check('tenant', ['x'])).toHaveLength(1);
  });

  it('drops expired entries when it is written', () => {
    const lease = leaseWith('b', ['y'], leaseWith('a', ['x']), after(60));
    const { held } = JSON.parse(leaseWith('c', ['z'], lease, after(100)).metadata.annotations[ANNOTATION]);
    expect(Object.keys(held)).toEqual(['b', 'c']);
  });

  it('refuses a format that it does not know, until that Lease lapses', () => {
    const lease = leaseWith('shop', ['x']);
    lease.metadata.annotations[ANNOTATION] = '{"version":2,"held":{}}';
    expect(() => new Bucket(lease, after(1))).toThrow('not in version 1');
    expect(new Bucket(lease, after(HOLD_SECONDS)).check('tenant', ['x'])).toEqual([]);
  });

  it('gives one namespace only a share, and fits an annotation when full', () => {
    const address = (index) => `2001:1111:2222:3333:4444:5555:6666:${(0x1000 + index).toString(16)}`;
    const bucket = new Bucket({ metadata: { name: 'b' } }, START);
    const tooMany = Array.from({ length: 401 }, (_, index) => address(index));
    expect(() => bucket.take('greedy', tooMany)).toThrow(CapacityError);
    for (let index = 0; index < 2000; index++) bucket.take(String(index).padStart(63, 'n'), [address(index)]);
    expect(() => bucket.take('late', ['x'])).toThrow(CapacityError);
    expect(bucket.toLease().metadata.annotations[ANNOTATION].length).toBeLessThan(255 * 1024);
  });
});

describe('reserving', () => {
  const { signal } = new AbortController();

  it("goes by the API server's clock, not its own", async () => {
    const { client, calls } = await stubApi(({ method, reply }) =>
      reply(method === 'GET' ? 404 : 201, {}, { Date: new Date(START).toUTCString() }),
    );
    await new Reservations(client, 'own').reserve('shop', ['x'], signal);
    expect(calls[1].body.spec.renewTime).toMatch(/^2030-01-01T00:00/);
  });

  it('settles simultaneous claims in one bucket with a few writes', async () => {
    let stored;
    const { client, calls } = await stubApi(({ body, reply }) => {
      stored = body ?? stored;
      reply(stored ? 200 : 404, stored);
    });
    const reservations = new Reservations(client, 'own');
    const claims = Array.from({ length: 100 }, (_, index) => reservations.reserve(`n${index}`, ['x'], signal));
    expect((await Promise.all(claims)).filter((conflicts) => conflicts.length === 0)).toHaveLength(1);
    expect(calls.map((call) => call.method)).toEqual(['GET', 'POST', 'GET']);
  });

  it('never reports success for a write that failed, and stops retrying when its caller gives up', async () => {
    let status = 500;
    const { client, calls } = await stubApi(({ method, reply }) => reply(method === 'GET' ? 404 : status, {}));
    const reservations = new Reservations(client, 'own');
    await expect(reservations.reserve('shop', ['x'], signal)).rejects.toMatchObject({ status: 500 });

    status = 409;
    const caller = new AbortController();
    const outcome = reservations.reserve('shop', ['x'], caller.signal).catch((error) => error);
    await expect.poll(() => calls.length).toBeGreaterThan(6);
    caller.abort();
    expect(await outcome).toBeInstanceOf(Error);
  });
});
