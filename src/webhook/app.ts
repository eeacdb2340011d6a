import type { IncomingMessage, RequestListener, ServerResponse } from 'node:http';
import express from 'express';
import type { ObjectRef } from '../meta/object.js';
import { type Webhook, WEBHOOKS } from '../telemetry/metrics.js';
import { Body, Discarder } from './body.js';
import type { Callers } from './callers.js';
import type { Call } from './connections.js';
import type { Dispatcher } from './dispatcher.js';
import { type RunningPolicy, UNTRUSTED_CALLER, withProbeAnswer } from './probe.js';
import type { Recorder } from './recorder.js';
import { renderResponse } from './response.js';
import { BadRequest } from './review.js';

interface Route {
  readonly path: string;
  readonly webhook: Webhook;
  readonly failClosed: boolean;
}

const ROUTES = WEBHOOKS.flatMap((webhook): Route[] => [
  { path: `/${webhook}`, webhook, failClosed: true },
  { path: `/${webhook}/fail-open`, webhook, failClosed: false },
]);

/** The admission routes. They are a bare router, since a whole express application costs more than a verdict does. */
export function createApp(
  dispatcher: Dispatcher,
  recorder: Recorder,
  callers?: Callers,
  running?: () => RunningPolicy,
): RequestListener {
  const discarder = new Discarder();

  async function answer({ webhook, failClosed }: Route, request: Call, response: ServerResponse) {
    const arrivedAt = performance.now();
    const ending = new AbortController();
    response.once('close', () => response.writableEnded || ending.abort());
    try {
      const checking = callers?.check(request.socket);
      const pod = checking && (await checking);
      if (pod) {
        refuse(pod, response);
        return;
      }
      const body = new Body(request, response);
      const calledAt = request.connectingSince ?? arrivedAt;
      const arrival = { webhook, failClosed, body, arrivedAt, calledAt, timeoutMs: timeoutOf(request), ending };
      const { head, outcome, dryRun, spareMs } = await dispatcher.review(arrival);
      if (!request.complete) await discarder.discard(body, spareMs);
      const review = { ...head, dryRun };
      send(
        response,
        200,
        'application/json',
        renderResponse(head.uid, withProbeAnswer(outcome, review, webhook, running)),
      );
      recorder.review(webhook, review, outcome, arrivedAt);
      body.release();
    } catch (error) {
      if (response.destroyed) return;
      ending.abort();
      request.resume();
      throw error;
    }
  }

  function refuse(pod: ObjectRef, response: ServerResponse): void {
    recorder.refusedCaller(pod);
    const fix = 'If an API server calls from there, add that namespace to trustedNamespaces in the policy.';
    response.setHeader('Connection', 'close');
    sendText(response, 403, `[${UNTRUSTED_CALLER}] This call comes from a pod of namespace ${pod.namespace}. ${fix}`);
  }

  function fail(response: ServerResponse, error: unknown): void {
    if (error instanceof BadRequest) return sendText(response, error.status, error.message);
    // The API server then applies the webhook's failure policy.
    recorder.crash(error);
    if (!response.headersSent) sendText(response, 500, 'internal error; the log has the details');
  }

  const router = express.Router();
  for (const route of ROUTES) {
    router
      .route(route.path)
      .post((request, response) => answer(route, request, response))
      .all((_request, response) =>
        sendText(response.setHeader('Allow', 'POST'), 405, 'send an AdmissionReview by POST'),
      );
  }
  const paths = ROUTES.map(({ path }) => path).join(', ');
  return (request, response) => {
    router(request as express.Request, response as express.Response, (error?: unknown) =>
      fail(response, error ?? new BadRequest(404, `the routes are POST ${paths}`)),
    );
  };
}

/** The API server sends its timeout in whole seconds, as `?timeout=10s`. */
function timeoutOf({ url = '' }: IncomingMessage): number | undefined {
  const seconds = /[?&]timeout=(\d+)s(?:&|$)/.exec(url)?.[1];
  return seconds === undefined ? undefined : Number(seconds) * 1000;
}

function sendText(response: ServerResponse, status: number, message: string): void {
  response.setHeader('X-Content-Type-Options', 'nosniff');
  send(response, status, 'text/plain; charset=utf-8', `dnsguard: ${message}\n`);
}

function send(response: ServerResponse, status: number, type: string, body: string): void {
  response.writeHead(status, { 'Content-Type': type, 'Content-Length': Buffer.byteLength(body) }).end(body);
}
