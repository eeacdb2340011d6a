import { once } from 'node:events';
import type { IncomingMessage, RequestListener, Server, ServerResponse } from 'node:http';
import https from 'node:https';
import type { AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../text/error.js';
import type { ServedCertificate } from './certificates/source.js';

// The API server keeps a connection, used or not, for 90 s. If this side closed it first, a call could fail.
const IDLE_MS = 120_000;
const MAX_CONNECTIONS = 4096;
// Both fit, one after the other, in a pod's default 30 s to terminate.
const MAX_LINGER_MS = 15_000;
const MAX_FINISH_MS = 10_000;
const QUIET_MS = 1000;

/** Starts listening, and returns the port. */
export async function listen(server: Server, port: number, host: string | undefined): Promise<number> {
  try {
    await once(server.listen(port, host), 'listening');
  } catch (error) {
    throw new Error(`cannot listen on port ${port}: ${messageOf(error)}`, { cause: error });
  }
  return (server.address() as AddressInfo).port;
}

/** The HTTPS side: it follows its certificate, and stops without dropping a call. */
export class Listener {
  readonly server: https.Server;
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
    this.server = https.createServer(options, (request: IncomingMessage, response: ServerResponse) => {
      if (this.#draining) {
        this.#lastCallAt = performance.now();
        response.setHeader('Connection', 'close');
      }
      app(request, response);
    });
    this.server.maxConnections = MAX_CONNECTIONS;
    certificate.onChange((pair) => this.server.setSecureContext({ ...pair, ca: clientCa }));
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

    const idle = setInterval(() => this.server.closeIdleConnections(), 100);
    const closed = new Promise((resolve) => this.server.close(resolve));
    await Promise.race([closed, sleep(MAX_FINISH_MS, undefined, { ref: false })]);
    clearInterval(idle);
    this.server.closeAllConnections();
  }
}
