import type { IncomingMessage, RequestListener, ServerResponse } from 'node:http';
import type { Admission } from './admission.js';
import { nextBatch } from './batch.js';
import { jsonBody } from './body.js';
import { type Webhook, WEBHOOKS } from '../telemetry/metrics.js';
import { CLEAN } from './outcome.js';
import { withProbeAnswer } from './probe.js';
import type { Recorder } from './recorder.js';
import { renderResponse } from './response.js';
import { BadRequest, parseReview, requestOf } from './review.js';

interface Route {
  readonly webhook: Webhook;
  readonly failClosed: boolean;
}

const ROUTES = new Map(
  WEBHOOKS.flatMap((webhook): [string, Route][] => [
    [`/${webhook}`, { webhook, failClosed: true }],
    [`/${webhook}/fail-open`, { webhook, failClosed: false }],
  ]),
);

/** The admission routes, which are the hot path. An express application would cost more than the verdict does. */
export function createApp(admission: Pick<Admission, Webhook>, recorder: Recorder): RequestListener {
  function fail(response: ServerResponse, error: unknown): void {
    if (error instanceof BadRequest) return sendText(response, error.status, error.message);
    // The API server then applies the webhook's failure policy.
    recorder.crash(error);
    if (!response.headersSent) sendText(response, 500, 'internal error; the log has the details');
  }

  const readBody = jsonBody();
  async function answer(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const arrivedAt = performance.now();
    const { webhook, failClosed } = routeOf(incoming, response);
    await nextBatch(arrivedAt);
    // The caller has left, and nothing would free what its body takes of the budget.
    if (response.destroyed) return;
    const review = parseReview(await readBody(incoming, response));
    const request = requestOf(review);
    const call = { failClosed, dryRun: review.dryRun === true, timeoutMs: timeLeft(incoming, arrivedAt) };
    const outcome = request ? await admission[webhook](request, call) : CLEAN;
    send(response, 200, 'application/json', renderResponse(review.uid, withProbeAnswer(outcome, review, webhook)));
    recorder.review(webhook, review, outcome, arrivedAt);
  }
  return (incoming, response) => void answer(incoming, response).catch((error: unknown) => fail(response, error));
}

function routeOf({ url = '', method }: IncomingMessage, response: ServerResponse): Route {
  const route = ROUTES.get(url.replace(/\/?(\?.*)?$/, '').toLowerCase());
  if (!route) throw new BadRequest(404, `the routes are POST ${[...ROUTES.keys()].join(', ')}`);
  if (method === 'POST') return route;
  response.setHeader('Allow', 'POST');
  throw new BadRequest(405, 'send an AdmissionReview by POST');
}

/** The API server sends its timeout in whole seconds, as `?timeout=10s`. Reading a large body has used some of it. */
function timeLeft({ url = '' }: IncomingMessage, arrivedAt: number): number | undefined {
  const seconds = /[?&]timeout=(\d+)s(?:&|$)/.exec(url)?.[1];
  return seconds === undefined
    ? undefined
    : Math.max(Math.round(Number(seconds) * 1000 - (performance.now() - arrivedAt)), 0);
}

function sendText(response: ServerResponse, status: number, message: string): void {
  response.setHeader('X-Content-Type-Options', 'nosniff');
  send(response, status, 'text/plain; charset=utf-8', `dnsguard: ${message}\n`);
}

function send(response: ServerResponse, status: number, type: string, body: string): void {
  response.writeHead(status, { 'Content-Type': type, 'Content-Length': Buffer.byteLength(body) }).end(body);
}
