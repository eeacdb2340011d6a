import { once } from 'node:events';
import { get } from 'node:https';
import { connect } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { loopbackCertificate } from '../../src/webhook/certificates/index.js';
import { Listener } from '../../src/webhook/listener.js';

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
