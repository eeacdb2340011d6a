import { once } from 'node:events';
import { createServer } from 'node:http';
import { pino } from 'pino';
import supertest from 'supertest';
import { onTestFinished } from 'vitest';
import { Admission } from '../../src/webhook/admission.js';
import { createApp } from '../../src/webhook/app.js';
import { Metrics } from '../../src/telemetry/metrics.js';
import { Recorder } from '../../src/webhook/recorder.js';
import { reviewOf } from '../e2e/support/reviews.js';
import { caseCluster, world } from '../support/engine.js';

/** The real routes over the cases' cluster. `state` adds what a live cluster would: staleness, reads, reservations. */
export async function webhook({ policy = {}, state = {}, objects = caseCluster() } = {}) {
  const { cache, context, put } = world(objects, policy);
  const logs = [];
  const metrics = new Metrics();
  const recorder = new Recorder(metrics, pino({}, { write: (line) => logs.push(JSON.parse(line)) }));
  const admission = new Admission(
    { cache: () => cache, staleness: () => undefined, ...state },
    () => context.policy,
    'dnsguard-system',
  );
  const server = createServer(createApp(admission, recorder));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const http = supertest(server);
  return {
    http,
    cache,
    put,
    logs,
    metrics: () => metrics.registry.metrics(),
    /** Resolves to the review's `response`. */
    review: async (path, object, request = {}) =>
      (await http.post(path).send(reviewOf(object, request)).expect(200)).body.response,
  };
}
