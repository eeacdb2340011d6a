import express, { type Express } from 'express';
import type { Registry } from 'prom-client';

/** Probes and metrics, over plain HTTP. `whyNotReady` gives undefined while the server can judge. */
export function createOpsApp(registry: Registry, whyNotReady: () => string | undefined): Express {
  const app = express().disable('x-powered-by').disable('etag');
  // A stale cache is no reason to restart: that would only add a full list to a struggling API server's load.
  app.get('/healthz', (_request, response) => {
    response.type('text').send('ok\n');
  });
  app.get('/readyz', (_request, response) => {
    const reason = whyNotReady();
    response.status(reason ? 503 : 200);
    response.type('text').send(`${reason ?? 'ok'}\n`);
  });
  app.get('/metrics', async (_request, response) => {
    response.set('Content-Type', registry.contentType).end(await registry.metrics());
  });
  return app;
}
