import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { Agent, request as send } from 'node:https';

/**
 * A plain-HTTP proxy on loopback in front of a test cluster's API server, for the faults that it won't produce itself.
 *
 * - `calls` lists `{method, path, query, watch, byWorker}` for each request. A server's two processes each keep a cache.
 * - `intercept(handler)` offers each request to `handler(call, response)`, which returns true if it has dealt with it.
 * - `hold(which)` stops passing on what watches send (all, or those that `which(call)` picks), and `release()` lets it all through.
 * - `reset()` breaks every connection. `abandon()` leaves those of today's watches open and silent for ever.
 */
export async function startApiProxy(cluster) {
  const agent = new Agent({ keepAlive: true, ca: readFileSync(cluster.apiServer.caFile) });
  const watches = new Map();
  const calls = [];
  let handler;
  let isHeld = () => false;

  const server = createServer({ keepAliveTimeout: 120_000 }, (request, response) => {
    const url = new URL(request.url, cluster.apiServer.url);
    const query = Object.fromEntries(url.searchParams);
    const byWorker = request.headers['user-agent'] === 'dnsguard/worker';
    const call = { method: request.method, path: url.pathname, query, watch: 'watch' in query, byWorker };
    calls.push(call);
    if (handler?.(call, response)) return;

    const outgoing = send(url, { method: request.method, headers: request.headers, agent }, (answer) => {
      response.writeHead(answer.statusCode, answer.headers).flushHeaders();
      answer.on('error', () => response.destroy());
      if (call.watch) watches.set(response, { answer, call });
      if (!(call.watch && isHeld(call))) answer.pipe(response);
    });
    outgoing.on('error', () => response.destroy());
    response.on('close', () => {
      watches.delete(response);
      if (!response.writableFinished) outgoing.destroy();
    });
    request.pipe(outgoing);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  cluster.onStop(() => {
    server.close().closeAllConnections();
    agent.destroy();
  });

  return {
    url: `http://127.0.0.1:${server.address().port}`,
    calls,
    intercept(next) {
      handler = next;
    },
    hold(which = () => true) {
      isHeld = which;
      watches.forEach(({ answer, call }, response) => isHeld(call) && answer.unpipe(response));
    },
    release() {
      watches.forEach(({ answer, call }, response) => isHeld(call) && answer.pipe(response));
      isHeld = () => false;
    },
    abandon() {
      watches.forEach(({ answer }, response) => answer.unpipe(response));
      watches.clear();
    },
    reset: () => server.closeAllConnections(),
  };
}
