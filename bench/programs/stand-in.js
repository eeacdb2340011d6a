// Serves the synthetic cluster as an API server would: in pages, with watches. Usage: PORT PODS CERT KEY
// In place of PODS, a JSON file with a list of objects gives the whole cluster.
// POST /expire?delay=MS ends every watch with 410 Gone, and delays each page of pods from then on.
// POST /churn?rate=N changes N pods a second.
import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { collections, podAddress, podObject } from '../world.js';
import { servedFrom } from './stored.js';

const [port, podCount] = process.argv.slice(2, 4).map(Number);
const stored = Number.isNaN(podCount) && servedFrom(JSON.parse(readFileSync(process.argv[3], 'utf8')));
const PAGE = 500;
const watches = new Map();
let churning;
let changed = 0;
let listsEnded = 0;
let version = 1;
let delayMs = 0;

const list = (items, next) =>
  Buffer.from(JSON.stringify({ metadata: { resourceVersion: '1', continue: next }, items }));
const range = (from, to) => Array.from({ length: to - from }, (_, index) => from + index);
const pages = new Map(
  (stored ? [] : collections(podCount)).map(({ path, count, make }) => [
    path,
    range(0, Math.ceil(count / PAGE)).map((page) => {
      const end = Math.min((page + 1) * PAGE, count);
      return list(
        range(page * PAGE, end).map((index) => make(index)),
        end < count ? String(page + 1) : undefined,
      );
    }),
  ]),
);
pages.set('/api/v1/namespaces/team-0/pods', [list(range(0, 150).map((index) => podObject(index)))]);
// The one pod of another namespace that the benchmarks' denials are about.
pages.set('/api/v1/namespaces/team-6/pods', [list([podObject(1000)])]);
const event = (type, object) => `${JSON.stringify({ type, object })}\n`;

/** Each pod moves between two addresses, so that every change reaches the indexes. Its endpoints don't follow. */
function churn(rate) {
  clearInterval(churning);
  const [start, before] = [performance.now(), changed];
  churning = setInterval(() => {
    let events = '';
    for (; changed - before < ((performance.now() - start) * rate) / 1000; changed++) {
      const index = 150 + ((changed >> 1) % (podCount - 150));
      const moved = { ready: false, address: podAddress(index).replace(/\d+$/, (last) => Number(last) + 100) };
      const pod = podObject(index, changed % 2 ? {} : moved);
      pod.metadata.resourceVersion = String(++version);
      events += event('MODIFIED', pod);
    }
    for (const [response, path] of watches) if (path === '/api/v1/pods' && events) response.write(events);
  }, 20);
}

function watch(response, path, seconds) {
  response.flushHeaders();
  watches.set(response, path);
  const end = (last) => watches.delete(response) && response.end(last);
  const timer = setTimeout(() => end(event('BOOKMARK', { metadata: { resourceVersion: '1' } })), seconds * 1000);
  response.on('expire', () => end(event('ERROR', { code: 410, message: 'too old resource version' })));
  response.on('close', () => [clearTimeout(timer), watches.delete(response)]);
}

createServer(
  { cert: readFileSync(process.argv[4]), key: readFileSync(process.argv[5]), keepAliveTimeout: 120_000 },
  (request, response) => {
    const { pathname: path, searchParams: query } = new URL(request.url, 'https://127.0.0.1');
    response.setHeader('content-type', 'application/json');
    if (path === '/expire') for (const watching of watches.keys()) watching.emit('expire');
    if (path === '/expire') delayMs = Number(query.get('delay'));
    if (path === '/churn') churn(Number(query.get('rate')));
    if (path.endsWith('/subjectaccessreviews')) return response.end('{"status": {"allowed": false}}');
    if (request.method === 'POST')
      return response.end(
        JSON.stringify({
          changed,
          listsEnded,
          podWatches: [...watches.values()].filter((one) => one === '/api/v1/pods').length,
        }),
      );
    if (stored && !query.has('watch') && query.get('limit') !== '1') return response.end(stored(path, query));
    if (path === '/apis') return response.end('{"groups": []}');
    if (!stored && /cert-manager|externaldns/.test(path)) return response.writeHead(404).end();
    if (query.has('watch')) return watch(response, path, Number(query.get('timeoutSeconds')));
    if (query.get('limit') === '1') return response.end(list([], 'more'));
    const page = Number(query.get('continue') ?? 0);
    if (path === '/api/v1/pods' && page === pages.get(path).length - 1) listsEnded++;
    const send = () => response.end(pages.get(path)?.[page] ?? list([]));
    if (path === '/api/v1/pods' && delayMs > 0) setTimeout(send, delayMs);
    else send();
  },
).listen(port, '127.0.0.1', () => console.log('listening'));
