import type { IncomingMessage } from 'node:http';
import type { Socket } from 'node:net';

export type Call = IncomingMessage & { connectingSince?: number | undefined };

/** A connection that was idle for longer was opened for another call. */
const HANDSHAKE_MS = 1000;

// A request comes on the TLS socket, which is another object than the one that was accepted.
const peerOf = ({ remoteAddress, remotePort }: Socket): string => `${remoteAddress ?? ''} ${remotePort ?? ''}`;

/** Tells for how long a new caller may have waited. The API server's timeout runs while it connects. */
export class Connections {
  readonly #unused = new Map<string, { readonly since: number; readonly acceptedAt: number }>();
  /** Nothing shows who waits to be accepted. But nobody does after a turn of the event loop that accepts none. */
  #acceptingSince: number | undefined;
  #hasAccepted = false;

  accept(socket: Socket): void {
    const [peer, acceptedAt] = [peerOf(socket), performance.now()];
    if (this.#acceptingSince === undefined) setImmediate(() => this.#endTurn());
    this.#hasAccepted = true;
    this.#unused.set(peer, { since: (this.#acceptingSince ??= acceptedAt), acceptedAt });
    socket.once('close', () => this.#unused.delete(peer));
  }

  /** The earliest that the caller may have begun to connect, for the first request on a socket. */
  connectingSince(socket: Socket): number | undefined {
    if (this.#unused.size === 0) return undefined;
    const peer = peerOf(socket);
    const connection = this.#unused.get(peer);
    this.#unused.delete(peer);
    return connection && performance.now() - connection.acceptedAt < HANDSHAKE_MS ? connection.since : undefined;
  }

  #endTurn(): void {
    if (this.#hasAccepted) setImmediate(() => this.#endTurn());
    else this.#acceptingSince = undefined;
    this.#hasAccepted = false;
  }
}
