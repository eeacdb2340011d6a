import { once } from 'node:events';
import type { RequestListener } from 'node:http';
import https from 'node:https';
import { type AddressInfo, createServer, type ListenOptions, type Server, type Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../text/error.js';
import type { ServedCertificate } from './certificates/source.js';
import { type Call, Connections } from './connections.js';

// The API server keeps a connection, used or not, for 90 s. If this side closed it first, a call could fail.
const IDLE_MS = 120_000;
const MAX_CONNECTIONS = 4096;
// Both fit, one after the other, in a pod's default 30 s to terminate.
const MAX_LINGER_MS = 15_000;
const MAX_FINISH_MS = 10_000;
const QUIET_MS = 1000;
/**
 * Node accepts one connection from each socket in a turn of its event loop. With a single one, the last of a hundred new
 * callers is late before it is seen. Sockets can share a port on Linux, with the image's Node.
 */
const SOCKETS = process.platform === 'linux' && parseInt(process.versions.node) >= 24 ? 16 : 1;

export async function listen(server: Server, options: ListenOptions & { reusePort?: boolean }): Promise<AddressInfo> {
  try {
    await once(server.listen(options), 'listening');
  } catch (error) {
    throw new Error(`cannot listen on port ${options.port ?? 0}: ${messageOf(error)}`, { cause: error });
  }
  return server.address() as AddressInfo;
}

const close = (server: Server): Promise<unknown> => new Promise((resolve) => server.close(resolve));

/** The HTTPS side: it follows its certificate, and stops without dropping a call. */
export class Listener {
  readonly #servers: readonly https.Server[];
  readonly #connections = new Connections();
  #draining = false;
  #lastCallAt = -Infinity;

  /** With `clientCa`, only callers with a certificate signed by it get through the handshake. */
  constructor(app: RequestListener, certificate: ServedCertificate, clientCa: string | undefined) {
    const options = {
      ...certificate.current(),
      ca: clientCa,
      requestCert: clientCa !== undefined,
      handshakeTimeout: 30_000,
      keepAliveTimeout: IDLE_MS,
      headersTimeout: IDLE_MS,
      requestTimeout: IDLE_MS,
    };
    const answer: RequestListener = (request: Call, response) => {
      request.connectingSince = this.#connections.connectingSince(request.socket);
      if (this.#draining) {
        this.#lastCallAt = performance.now();
        response.setHeader('Connection', 'close');
      }
      app(request, response);
    };
    this.#servers = Array.from({ length: SOCKETS }, () => https.createServer(options, answer));
    for (const server of this.#servers) {
      server.maxConnections = MAX_CONNECTIONS / SOCKETS;
      server.on('connection', (socket: Socket) => this.#connections.accept(socket));
      certificate.onChange((pair) => server.setSecureContext({ ...pair, ca: clientCa }));
    }
  }

  /** Returns the port. */
  async listen(wanted: number, host: string | undefined, onConnection: () => void): Promise<number> {
    // Sockets that share a port would share it with another dnsguard too, so one that doesn't shows that it is free.
    const probe = createServer((socket) => socket.destroy());
    const { address, port } = await listen(probe, { port: wanted, host });
    await close(probe);
    const options = { port, host: address, reusePort: SOCKETS > 1 };
    await Promise.all(this.#servers.map((server) => listen(server.on('connection', onConnection), options)));
    return port;
  }

  /**
   * Callers learn only gradually that a replica is leaving. So it answers for `lingerMs` more, and then until they
   * have gone quiet, each time asking them to reconnect. Then it finishes the calls under way.
   */
  async drain(lingerMs: number): Promise<void> {
    this.#draining = true;
    const latest = performance.now() + MAX_LINGER_MS;
    await sleep(lingerMs);
    while (performance.now() < Math.min(this.#lastCallAt + QUIET_MS, latest)) await sleep(100);

    const idle = setInterval(() => this.#servers.forEach((server) => server.closeIdleConnections()), 100);
    await Promise.race([Promise.all(this.#servers.map(close)), sleep(MAX_FINISH_MS, undefined, { ref: false })]);
    clearInterval(idle);
    for (const server of this.#servers) server.closeAllConnections();
  }
}
