import http from 'node:http';
import https from 'node:https';
import { messageOf } from '../text/error.js';
import { createAgent, Credentials } from './credentials.js';
import { ApiError, hasStatus } from './error.js';
import { type ConnectOptions, findTarget, type Target } from './kubeconfig.js';

export interface CallOptions {
  /** Query parameters; an undefined one is left out. */
  readonly query?: Readonly<Record<string, string | number | boolean | undefined>>;
  /** For the whole call, from connecting to the last byte. */
  readonly timeoutMs?: number;
  readonly signal?: AbortSignal | undefined;
}

interface Call extends CallOptions {
  readonly method: string;
  readonly path: string;
  readonly body?: object;
  readonly contentType?: string;
}

const DEFAULT_TIMEOUT_MS = 30_000;
const FIELD_MANAGER = 'dnsguard';

/** Connects as kubectl would, or as the pod's ServiceAccount. It makes no call yet. */
export async function connect(options: ConnectOptions = {}): Promise<ApiClient> {
  return clientFor(findTarget(options));
}

export async function clientFor(target: Target): Promise<ApiClient> {
  const { name, server } = target.cluster;
  if (!/^https?:/.test(server) || !URL.canParse(server)) {
    throw new Error(`the server of cluster "${name}" is not an http or https URL: ${server}`);
  }
  return new ApiClient(target, await createAgent(target));
}

/** Calls the API server by path, such as `/api/v1/namespaces/shop/pods/db-0`. A refusal throws an ApiError. */
export class ApiClient {
  readonly server: string;
  /** The context's namespace, or the pod's own. */
  readonly namespace: string | undefined;
  readonly #credentials: Credentials;
  readonly #agent: http.Agent;
  #closed = false;
  #clockOffsetMs = Date.now() - performance.now();

  constructor(target: Target, agent: http.Agent) {
    this.server = target.cluster.server;
    this.namespace = target.namespace;
    this.#credentials = new Credentials(target);
    this.#agent = agent;
  }

  get<T>(path: string, options?: CallOptions): Promise<T> {
    return this.#json({ ...options, method: 'GET', path });
  }

  /** As get, but undefined where there is no such object. */
  async find<T>(path: string, options?: CallOptions): Promise<T | undefined> {
    try {
      return await this.get<T>(path, options);
    } catch (error) {
      if (hasStatus(error, 404)) return undefined;
      throw error;
    }
  }

  /** The path is the collection's. */
  create<T>(path: string, body: object, options?: CallOptions): Promise<T> {
    return this.#json({ ...options, method: 'POST', path, body });
  }

  /** A compare-and-swap if the body has `metadata.resourceVersion`: the loser gets a 409. */
  update<T>(path: string, body: object, options?: CallOptions): Promise<T> {
    return this.#json({ ...options, method: 'PUT', path, body });
  }

  async delete(
    path: string,
    { preconditions, ...options }: CallOptions & { preconditions?: { resourceVersion?: string; uid?: string } } = {},
  ): Promise<void> {
    await this.#json({ ...options, method: 'DELETE', path, body: { preconditions } });
  }

  mergePatch<T>(path: string, body: object, options?: CallOptions): Promise<T> {
    return this.#json({ ...options, method: 'PATCH', path, body, contentType: 'application/merge-patch+json' });
  }

  jsonPatch<T>(path: string, body: readonly object[], options?: CallOptions): Promise<T> {
    return this.#json({ ...options, method: 'PATCH', path, body, contentType: 'application/json-patch+json' });
  }

  /** Server-side apply, forced, as the field manager `dnsguard`. The query can override both. */
  apply<T>(path: string, body: object, options?: CallOptions): Promise<T> {
    const query = { fieldManager: FIELD_MANAGER, force: true, ...options?.query };
    return this.#json({ ...options, query, method: 'PATCH', path, body, contentType: 'application/apply-patch+yaml' });
  }

  /** A successful response, with its body still to be read. */
  stream(path: string, options?: CallOptions): Promise<http.IncomingMessage> {
    return this.#open({ ...options, method: 'GET', path });
  }

  /** The time by the API server's clock as of its last answer, to the second. Replicas share it, unlike their own. */
  now(): number {
    return performance.now() + this.#clockOffsetMs;
  }

  /** Ends every connection, and with it any call under way. */
  close(): void {
    this.#closed = true;
    this.#agent.destroy();
  }

  async #json<T>(call: Call): Promise<T> {
    const response = await this.#open(call);
    try {
      return JSON.parse(await readText(response)) as T;
    } catch (error) {
      throw this.#failure(call, error);
    }
  }

  async #open(call: Call, firstTry = true): Promise<http.IncomingMessage> {
    const credentials = await this.#credentials.get();
    let response: http.IncomingMessage;
    let text: string;
    try {
      response = await this.#send(call, credentials);
      const date = Date.parse(response.headers.date ?? '');
      // A watch's headers may have been held up on the way.
      if (date && !call.query?.watch) this.#clockOffsetMs = date - performance.now();
      if (response.statusCode !== undefined && response.statusCode < 300) return response;
      text = await readText(response);
    } catch (error) {
      throw this.#failure(call, error);
    }
    if (response.statusCode === 401 && firstTry) {
      this.#credentials.forget();
      return this.#open(call, false);
    }
    const retryAfterMs = Number(response.headers['retry-after']) * 1000 || undefined;
    const detail = statusMessage(text) || (response.statusMessage ?? '');
    throw new ApiError(response.statusCode ?? 0, detail, `${call.method} ${call.path}`, retryAfterMs);
  }

  #send(call: Call, credentials: Awaited<ReturnType<Credentials['get']>>): Promise<http.IncomingMessage> {
    const { method, signal, timeoutMs = DEFAULT_TIMEOUT_MS } = call;
    const url = new URL(this.server + call.path);
    for (const [name, value] of Object.entries(call.query ?? {})) {
      if (value !== undefined) url.searchParams.set(name, String(value));
    }
    const body = call.body && Buffer.from(JSON.stringify(call.body));
    const headers = {
      ...credentials.headers,
      ...(body && { 'Content-Type': call.contentType ?? 'application/json', 'Content-Length': body.length }),
      Accept: 'application/json',
      'User-Agent': FIELD_MANAGER,
    };

    return new Promise((resolve, reject) => {
      let response: http.IncomingMessage | undefined;
      const transport = url.protocol === 'http:' ? http : https;
      const request = transport.request(url, { ...credentials, method, headers, signal, agent: this.#agent });
      const timer = setTimeout(() => {
        (response ?? request).destroy(new Error(`timed out after ${timeoutMs / 1000} s`));
        // Whatever silenced this connection has probably silenced the idle ones too.
        for (const socket of Object.values(this.#agent.freeSockets).flat()) socket?.destroy();
      }, timeoutMs);
      request.on('close', () => clearTimeout(timer));
      request.on('response', (incoming) => resolve((response = incoming)));
      request.on('error', (error: NodeJS.ErrnoException) => {
        // The server may close an idle connection just as it is reused. Only a read is safe to repeat.
        const lostRace = !response && request.reusedSocket && error.code === 'ECONNRESET' && method === 'GET';
        if (lostRace && !this.#closed) resolve(this.#send(call, credentials));
        else reject(error);
      });
      request.end(body);
    });
  }

  #failure({ method, path }: Call, cause: unknown): Error {
    return new Error(`${method} ${path}: no usable answer from ${this.server}: ${messageOf(cause)}`, { cause });
  }
}

async function readText(response: http.IncomingMessage): Promise<string> {
  const chunks: Buffer[] = [];
  for await (const chunk of response) chunks.push(chunk as Buffer);
  return Buffer.concat(chunks).toString();
}

// The API server sends a Status object; a proxy in front of it sends anything.
function statusMessage(text: string): string {
  try {
    const { message } = JSON.parse(text) as { message?: unknown };
    if (typeof message === 'string') return message;
  } catch {
    // Not JSON: the text itself is the message.
  }
  return text.trim().slice(0, 200);
}
