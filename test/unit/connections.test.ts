// Time is made up here, so that nothing depends on the machine.
import { EventEmitter } from 'node:events';
import { beforeEach, expect, test, vi } from 'vitest';
import { Connections } from '../../src/webhook/connections.js';

let [now, connections, ports] = [0, undefined, 0];

beforeEach(() => {
  [now, connections] = [0, new Connections()];
  vi.spyOn(performance, 'now').mockImplementation(() => now);
});

const turn = () => new Promise(setImmediate);

async function acceptAt(time) {
  const socket = Object.assign(new EventEmitter(), { remoteAddress: '192.0.2.1', remotePort: ++ports });
  now = time;
  connections.accept(socket);
  await turn();
  return socket;
}

test('callers who are accepted turn after turn may all have waited since the first, however long a turn is', async () => {
  const sockets = [await acceptAt(100), await acceptAt(140), await acceptAt(900)];
  expect(sockets.map((one) => connections.connectingSince(one))).toEqual([100, 100, 100]);
});

test("a later caller has not waited, and doesn't shorten the wait of those whose handshake is under way", async () => {
  const burst = [await acceptAt(100), await acceptAt(140)];
  await turn();
  const later = await acceptAt(150);
  expect([...burst, later].map((one) => connections.connectingSince(one))).toEqual([100, 100, 150]);
});

test('only the first request on a connection has waited for it, and only if it comes soon', async () => {
  const [used, idle, closed] = [await acceptAt(100), await acceptAt(100), await acceptAt(100)];
  closed.emit('close');
  now = 1099;
  expect([used, used, closed].map((one) => connections.connectingSince(one))).toEqual([100, undefined, undefined]);
  now = 1100;
  expect(connections.connectingSince(idle)).toBeUndefined();
});
