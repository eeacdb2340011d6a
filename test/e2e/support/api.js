import { Agent, request } from 'node:https';
import { text } from 'node:stream/consumers';

const CLUSTER_SCOPED =
  /^(Namespace|Node|ClusterRole(Binding)?|CustomResourceDefinition|\w+WebhookConfiguration|ValidatingAdmissionPolicy(Binding)?|\w*SubjectAccessReview)$/;

/** The REST path of an object's collection. */
export function collectionPath({ apiVersion, kind, metadata = {} }) {
  const root = apiVersion.includes('/') ? '/apis' : '/api';
  const scope = CLUSTER_SCOPED.test(kind) ? '' : `/namespaces/${metadata.namespace ?? 'default'}`;
  const plural = kind
    .toLowerCase()
    .replace(/(?<!a)y$/, 'ie')
    .replace(/ss$/, 'sse')
    .replace(/s?$/, 's');
  return `${root}/${apiVersion}${scope}/${plural}`;
}

export const objectPath = (object) => `${collectionPath(object)}/${object.metadata.name}`;

/**
 * A keep-alive API client, far cheaper than kubectl.
 *
 * `request` resolves to `{status, ok, body, message, warnings}` whatever the status. The other methods resolve to
 * the body and throw on failure, or with `{check: false}` resolve as `request` does. A target is a path or an object.
 * Options: `dryRun`, `as` (a user to impersonate), `contentType`, `headers`.
 */
export function apiClient({ url, ca, token }) {
  const agent = new Agent({ keepAlive: true, ca });

  async function send(method, path, body, { dryRun, as, contentType = 'application/json', headers } = {}) {
    const target = new URL(path, url);
    if (dryRun) target.searchParams.set('dryRun', 'All');
    const payload = body === undefined ? '' : JSON.stringify(body);
    const allHeaders = {
      authorization: `Bearer ${token}`,
      'content-type': contentType,
      'content-length': Buffer.byteLength(payload),
      ...(as && { 'impersonate-user': as }),
      ...headers,
    };
    const response = await new Promise((resolve, reject) => {
      request(target, { method, agent, headers: allHeaders }, resolve).on('error', reject).end(payload);
    });
    const content = await text(response);
    const parsed = response.headers['content-type']?.includes('json') ? JSON.parse(content) : content;
    const ok = response.statusCode < 300;
    return {
      status: response.statusCode,
      ok,
      body: parsed,
      message: ok ? '' : (parsed.message ?? content),
      warnings: (response.headersDistinct.warning ?? []).map(warningText),
    };
  }

  async function checked(method, target, body, { check = true, ...options } = {}) {
    const response = await send(method, pathOf(target), body, options);
    if (!check) return response;
    if (!response.ok) throw new Error(`${method} ${pathOf(target)}: ${response.status} ${response.message}`);
    return response.body;
  }

  const patch = (target, change, options) => {
    const contentType = Array.isArray(change) ? 'application/json-patch+json' : 'application/merge-patch+json';
    return checked('PATCH', target, change, { contentType, ...options });
  };

  return {
    request: send,
    get: (target, options) => checked('GET', target, undefined, options),
    create: (object, options) => checked('POST', collectionPath(object), object, options),
    replace: (object, options) => checked('PUT', object, object, options),
    /** A merge patch, or a JSON Patch if `change` is an array. */
    patch,
    patchStatus: (target, status, options) => patch(`${pathOf(target)}/status`, { status }, options),
    /** Server-side apply. */
    apply: (object, options) =>
      patch(`${objectPath(object)}?fieldManager=e2e&force=true`, object, {
        contentType: 'application/apply-patch+yaml',
        ...options,
      }),
    /** With no grace period, since no kubelet would confirm that a pod has stopped. */
    delete: (target, options) =>
      checked('DELETE', target, { gracePeriodSeconds: 0, ...(options?.dryRun && { dryRun: ['All'] }) }, options),
    close: () => agent.destroy(),
  };
}

const pathOf = (target) => (typeof target === 'string' ? target : objectPath(target));

function warningText(header) {
  const quoted = Buffer.from(header, 'latin1')
    .toString()
    .replace(/^299 - "|"$/g, '');
  return quoted.replace(/\\(.)/g, '$1');
}
