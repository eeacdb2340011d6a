import { once } from 'node:events';
import { createServer as createHttpServer } from 'node:http';
import { connect, createServer } from 'node:net';

// Each proxy notes in `asked` the hosts that it is asked for, and whatever they are, leads to `port` on loopback.

export function startConnectProxy(port) {
  const server = createHttpServer().on('connect', (request, socket) => {
    const login = Buffer.from(request.headers['proxy-authorization']?.split(' ')[1] ?? '', 'base64').toString();
    server.emit('tunnel', socket, (login && `${login}@`) + request.url.replace(/:\d+$/, ''));
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
  });
  return start(server, port);
}

/** SOCKS 5 without a login, for names and IPv4 addresses. */
export function startSocksProxy(port) {
  const server = createServer((socket) => {
    socket.once('data', () => {
      socket.write(Buffer.of(5, 0));
      socket.once('data', (request) => {
        const isName = request[3] === 3;
        server.emit('tunnel', socket, isName ? request.subarray(5, -2).toString() : request.subarray(4, 8).join('.'));
        socket.write(Buffer.of(5, 0, 0, 1, 0, 0, 0, 0, 0, 0));
      });
    });
  });
  return start(server, port);
}

async function start(server, port) {
  const asked = new Set();
  server.on('tunnel', (socket, host) => {
    asked.add(host);
    const upstream = connect(port, '127.0.0.1').on('error', () => socket.destroy());
    socket.on('error', () => {}).on('close', () => upstream.destroy());
    socket.pipe(upstream).pipe(socket);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { address: `127.0.0.1:${server.address().port}`, asked, stop: () => server.close() };
}
