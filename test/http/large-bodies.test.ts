import { once } from 'node:events';
import { request } from 'node:http';
import { connect } from 'node:net';
import { PassThrough, Readable } from 'node:stream';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Body, Discarder } from '../../src/webhook/body.js';
import { LocalPart } from '../../src/webhook/part.js';
import { reviewOf } from '../e2e/support/reviews.js';
import { endpoints } from '../support/objects.js';
import { webhook } from './support.js';

const MIB = 1024 * 1024;
const harmless = endpoints('tenant/x', ['10.244.1.40']);

/** Starts a review, sends 300 KiB of it, and leaves it open. */
function begin(url, headers) {
  const outgoing = request(url, { method: 'POST', headers }).on('error', () => {});
  onTestFinished(() => outgoing.destroy());
  outgoing.write(' '.repeat(300 * 1024));
  return outgoing;
}

test.each([
  ['declare their length', { 'Content-Length': 7 * MIB }],
  ['come in chunks', {}],
])("large reviews that %s and never end hold up no namespace's", async (_, headers) => {
  const { http, review } = await webhook();
  const { url } = http.post('/validate');
  await Promise.all(Array.from({ length: 5 }, () => once(begin(url, headers), 'socket')));
  expect((await review('/validate', harmless)).allowed).toBe(true);
  expect((await review('/validate', { ...harmless, padding: 'x'.repeat(MIB) })).allowed).toBe(true);
});

test('a large review is judged in whatever order it has its keys', async () => {
  const { http } = await webhook();
  const { request: asked, ...envelope } = reviewOf({
    ...endpoints('tenant/x', ['10.244.1.10']),
    padding: 'x'.repeat(MIB),
  });
  const { body } = await http.post('/validate').send({ request: { object: asked.object, ...asked }, ...envelope });
  expect(body.response).toMatchObject({ uid: asked.uid, allowed: false });
});

test('a body that is not there in time gets an error, since nothing says whose it is', async () => {
  const { http } = await webhook();
  const [response] = await once(begin(http.post('/validate?timeout=1s').url, {}), 'response');
  expect(response.statusCode).toBe(408);
});

test("an answer waits for other reviews' bodies to be dropped only as long as it can spare", async () => {
  const discarder = new Discarder();
  const bodies = Array.from({ length: 50 }, () => new PassThrough());
  const answers = bodies.map((body) => discarder.discard({ drop: () => body.resume() }, 0));
  await answers.at(-1);
  expect(bodies.at(-1).readableFlowing).toBe(null);
  await expect.poll(() => bodies.at(-1).readableFlowing).toBe(true);
});

/** A body of two chunks. The second is a slice of a buffer that something else may be using. */
function twoChunks() {
  const [own, shared] = [Buffer.alloc(100_000, 'a'), Buffer.alloc(200_000, 'b')];
  const request = Object.assign(Readable.from([own, shared.subarray(100_000)]), {
    headers: { 'content-length': '200000' },
    socket: { readable: true },
  });
  return { own, shared, body: new Body(request, {}) };
}

test('a body that is dropped unread gives its memory back without a garbage collection', async () => {
  const { own, shared, body } = twoChunks();
  await once(body.drop(), 'end');
  expect([own.length, shared.length]).toEqual([0, 200_000]);
});

test('a body that is read whole keeps none of its chunks', async () => {
  const { own, shared, body } = twoChunks();
  const whole = await body.whole();
  expect([own.length, shared.length, whole.length]).toEqual([0, 200_000, 200_000]);
});

test('nothing keeps the chunks of a body that goes on past the limit', async () => {
  const headers = { 'transfer-encoding': 'chunked' };
  const request = Object.assign(new PassThrough(), { headers, socket: new PassThrough() });
  const whole = new Body(request, {}).whole();
  await new Promise((resolve) => request.write(Buffer.alloc(8 * MIB), resolve));
  await expect.poll(() => request.readableLength).toBe(0);
  expect(request.listenerCount('data')).toBe(0);
  request.end();
  await expect(whole).rejects.toThrow('larger than 7 MiB');
});

test('a large review gives its memory back once it is answered', async () => {
  const { review } = await webhook();
  const judge = vi.spyOn(LocalPart.prototype, 'judge');
  const takeover = { ...endpoints('tenant/x', ['10.244.1.10']), padding: 'x'.repeat(MIB) };
  expect(await review('/validate', takeover)).toMatchObject({ allowed: false, status: { code: 403 } });
  expect(judge.mock.lastCall[0].body).toHaveLength(0);
});

test('a body that is dropped while it is being read still arrives whole', async () => {
  const { body } = twoChunks();
  const whole = body.whole();
  body.drop();
  expect(String(await whole)).toBe('a'.repeat(100_000) + 'b'.repeat(100_000));
});

test('callers that leave at once keep none of the budget', async () => {
  const { http, review } = await webhook();
  const { hostname: host, port } = new URL(http.post('/validate').url);
  for (let count = 0; count < 8; count++) {
    const socket = connect({ host, port });
    socket.write(`POST /validate HTTP/1.1\r\nHost: a\r\nContent-Length: ${7 * MIB}\r\n\r\n`, () => socket.destroy());
    await once(socket, 'close');
  }
  await expect
    .poll(() => review('/validate', { ...harmless, padding: 'x'.repeat(MIB) }))
    .toMatchObject({ allowed: true });
});

test('a body that declares too much is refused before it is sent', async () => {
  const { http } = await webhook();
  const [response] = await once(begin(http.post('/validate').url, { 'Content-Length': 1024 * MIB }), 'response');
  expect(response.statusCode).toBe(413);
});

test('a compressed body is refused, as its size says nothing', async () => {
  const { http } = await webhook();
  await http
    .post('/validate')
    .set('Content-Encoding', 'gzip')
    .send('{}')
    .expect(415, /content encoding unsupported/);
});
