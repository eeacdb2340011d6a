import { randomInt } from 'node:crypto';
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { createServer } from 'node:net';

// Below the ephemeral range, so that no outgoing connection takes a port while its server restarts.
const FIRST_PORT = 21_000;
const PORT_COUNT = 10_000;

/**
 * A loopback port, free for TCP and UDP, that no other test process will be given while this one lives.
 * The lock is a listener on a twin port: the kernel arbitrates, and releases it however the process ends.
 */
export async function freePort() {
  for (let attempt = 0; attempt < 1000; attempt++) {
    const port = FIRST_PORT + randomInt(PORT_COUNT);
    const lock = await listening(createServer().listen(port - PORT_COUNT, '127.0.0.1'));
    if (!lock) continue;
    lock.unref();
    if (await isFree(port)) return port;
    lock.close();
  }
  throw new Error('found no free port on 127.0.0.1');
}

async function isFree(port) {
  const sockets = await Promise.all([
    listening(createServer().listen(port, '127.0.0.1')),
    listening(createSocket('udp4').bind(port, '127.0.0.1')),
  ]);
  await Promise.all(sockets.map((socket) => socket && once(socket.close(), 'close')));
  return sockets.every(Boolean);
}

function listening(socket) {
  return once(socket, 'listening').then(
    () => socket,
    () => undefined,
  );
}
