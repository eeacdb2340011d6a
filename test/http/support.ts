import { once } from 'node:events';
import { createServer } from 'node:http';
import { pino } from 'pino';
import supertest from 'supertest';
import { onTestFinished } from 'vitest';
import { partOfCatalog } from '../../src/engine/catalog.js';
import { FairQueue } from '../../src/fairness/fair-queue.js';
import { Admission } from '../../src/webhook/admission.js';
import { createApp } from '../../src/webhook/app.js';
import { Dispatcher } from '../../src/webhook/dispatcher.js';
import { LocalPart } from '../../src/webhook/part.js';
import { Metrics } from '../../src/telemetry/metrics.js';
import { Recorder } from '../../src/webhook/recorder.js';
import { reviewOf } from '../e2e/support/reviews.js';
import { caseCluster, world } from '../support/engine.js';

/**
 * The real routes over the cases' cluster, with both parts of the catalog in this process. `state` adds what a live cluster
 * would: staleness, reads, reservations.
 */
export async function webhook({ policy = {}, state = {}, objects = caseCluster(), access = undefined } = {}) {
  const { cache, context, put } = world(objects, policy);
  const logs = [];
  const metrics = new Metrics();
  const recorder = new Recorder(metrics, pino({}, { write: (line) => logs.push(JSON.parse(line)) }));
  const queue = new FairQueue();
  const parts = [true, false].map((failClosed) => {
    const cluster = {
      cache: () => cache,
      staleness: () => undefined,
      ...state,
      ...(!failClosed && { reservations: undefined }),
    };
    const setup = { catalog: partOfCatalog(failClosed), state: cluster, policy: () => context.policy, access };
    return new LocalPart(new Admission({ ...setup, ownNamespace: 'dnsguard-system' }), queue);
  });
  const server = createServer(
    createApp(new Dispatcher(parts, queue, () => context.policy, 'dnsguard-system'), recorder),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const http = supertest(server);
  return {
    http,
    cache,
    put,
    logs,
    parts,
    queue,
    metrics: () => metrics.registry.metrics(),
    /** Resolves to the review's `response`. */
    review: async (path, object, request = {}) =>
      (await http.post(path).send(reviewOf(object, request)).expect(200)).body.response,
  };
}
