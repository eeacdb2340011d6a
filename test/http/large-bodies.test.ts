import { once } from 'node:events';
import { request } from 'node:http';
import { connect } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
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
])('large reviews that %s share a budget, which ordinary ones do not need', async (_, headers) => {
  const { http, review } = await webhook();
  const { url } = http.post('/validate');
  const open = Array.from({ length: 5 }, () => begin(url, headers));
  const [refused] = await Promise.any(open.map((outgoing) => once(outgoing, 'response')));
  expect(refused).toMatchObject({ statusCode: 429, headers: { 'retry-after': '1' } });
  expect((await review('/validate', harmless)).allowed).toBe(true);

  for (const outgoing of open) outgoing.destroy();
  await expect
    .poll(() => review('/validate', { ...harmless, padding: 'x'.repeat(MIB) }))
    .toMatchObject({ allowed: true });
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
