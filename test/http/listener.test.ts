import { once } from 'node:events';
import { Agent, get, request } from 'node:https';
import { connect } from 'node:net';
import { expect, onTestFinished, test, vi } from 'vitest';
import { createApp } from '../../src/webhook/app.js';
import { loopbackCertificate } from '../../src/webhook/certificates/index.js';
import { Listener } from '../../src/webhook/listener.js';
import { BadRequest } from '../../src/webhook/review.js';

const host = '127.0.0.1';
const certificate = await loopbackCertificate();

async function listening(port, address, onConnection = () => {}) {
  const listener = new Listener((_, response) => response.end(), certificate, undefined);
  onTestFinished(() => listener.drain(0));
  return { listener, port: await listener.listen(port, address, onConnection) };
}

test('a port that another dnsguard has is refused, and not shared', async () => {
  const { port } = await listening(0, host);
  await expect(listening(port, host)).rejects.toThrow(`cannot listen on port ${port}: listen EADDRINUSE`);
});

test.each([host, undefined])(
  'on host %s, a burst is noted and answered, and nobody gets in after the drain',
  async (address) => {
    let connections = 0;
    const { listener, port } = await listening(0, address, () => connections++);
    const call = async () => (await once(get({ host, port, ca: certificate.ca }), 'response'))[0].resume().statusCode;
    expect(await Promise.all(Array.from({ length: 64 }, call))).toEqual(Array(64).fill(200));
    expect(connections).toBe(64);

    await listener.drain(0);
    await expect(once(connect({ host, port }), 'connect')).rejects.toThrow('ECONNREFUSED');
  },
);

test("only a connection's first review can have waited to be accepted", async () => {
  const waits = [];
  async function review({ arrivedAt, calledAt }) {
    waits.push(arrivedAt - calledAt);
    throw new BadRequest(400, 'not a review');
  }
  const listener = new Listener(createApp({ review }), certificate, undefined);
  onTestFinished(() => listener.drain(0));
  const clock = vi.spyOn(performance, 'now').mockReturnValue(100);
  const port = await listener.listen(0, host, () => clock.mockReturnValue(130));
  const agent = new Agent({ keepAlive: true, maxSockets: 1, ca: certificate.ca });
  const post = () => request({ host, port, agent, method: 'POST', path: '/validate' }).end();
  await Promise.all([post(), post()].map(async (call) => (await once(call, 'response'))[0].resume()));
  expect(waits).toEqual([30, 0]);
});
