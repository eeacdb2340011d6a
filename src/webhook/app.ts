import type { IncomingMessage, RequestListener, ServerResponse } from 'node:http';
import express, { type Request, type Response } from 'express';
import type { Admission } from './admission.js';
import { jsonBody } from './body.js';
import { type Webhook, WEBHOOKS } from '../telemetry/metrics.js';
import { CLEAN } from './outcome.js';
import { withProbeAnswer } from './probe.js';
import type { Recorder } from './recorder.js';
import { renderResponse } from './response.js';
import { BadRequest, parseReview, requestOf } from './review.js';

type Incoming = IncomingMessage & { readonly body?: unknown };

/**
 * The admission routes, which are the hot path. They use express's router without its application, which swaps the
 * prototypes of every request and response: that costs more than the verdict does.
 */
export function createApp(admission: Pick<Admission, Webhook>, recorder: Recorder): RequestListener {
  function fail(response: ServerResponse, error: unknown): void {
    if (error instanceof BadRequest) return sendText(response, error.status, error.message);
    // The API server then applies the webhook's failure policy.
    recorder.crash(error);
    if (!response.headersSent) sendText(response, 500, 'internal error; the log has the details');
  }

  const readBody = jsonBody();
  const handler = (webhook: Webhook, failClosed: boolean) => (incoming: Incoming, response: ServerResponse) => {
    const arrivedAt = performance.now();
    async function answer(): Promise<void> {
      const review = parseReview(incoming.body);
      const request = requestOf(review);
      const call = { failClosed, dryRun: review.dryRun === true, timeoutMs: timeLeft(incoming, arrivedAt) };
      const outcome = request ? await admission[webhook](request, call) : CLEAN;
      send(response, 200, 'application/json', renderResponse(review.uid, withProbeAnswer(outcome, review, webhook)));
      recorder.review(webhook, review, outcome, arrivedAt);
    }
    readBody(incoming, response, (refusal) => {
      if (refusal) fail(response, refusal);
      else answer().catch((error: unknown) => fail(response, error));
    });
  };

  const router = express.Router();
  const paths: string[] = [];
  for (const webhook of WEBHOOKS) {
    router.post(`/${webhook}`, handler(webhook, true));
    router.post(`/${webhook}/fail-open`, handler(webhook, false));
    paths.push(`/${webhook}`, `/${webhook}/fail-open`);
  }
  router.all(paths, (_request, response) =>
    sendText(response.setHeader('Allow', 'POST'), 405, 'send an AdmissionReview by POST'),
  );
  return (request, response) => {
    router(request as Request, response as Response, () =>
      sendText(response, 404, `the routes are POST ${paths.join(', ')}`),
    );
  };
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
