import { Ajv } from 'ajv';
import { isDnsLabel } from '../dns/names.js';
import { resourcesOfKind } from '../engine/catalog.js';
import type { Request } from '../engine/request.js';
import { isMapping } from '../meta/schema.js';

/** The parts of an AdmissionReview's request that dnsguard reads. */
export interface ReviewRequest {
  readonly uid: string;
  readonly kind: { readonly group?: string; readonly version: string; readonly kind: string };
  readonly operation: 'CREATE' | 'UPDATE' | 'DELETE' | 'CONNECT';
  readonly namespace?: string;
  readonly name?: string;
  readonly subResource?: string;
  readonly userInfo?: { readonly username?: string; readonly groups?: string[] };
  readonly object?: Record<string, unknown> | null;
  readonly oldObject?: Record<string, unknown> | null;
  readonly dryRun?: boolean;
}

/** A request that the server will not judge, with the HTTP status that says why. */
export class BadRequest extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

export const ENVELOPE = { apiVersion: 'admission.k8s.io/v1', kind: 'AdmissionReview' } as const;

// Anyone who can reach the port can send a review, so what gets logged has a bounded size.
const text = (maxLength: number) => ({ type: 'string', maxLength });
const objectOrNull = { type: 'object', nullable: true };

const isReview = new Ajv().compile<{ request: ReviewRequest }>({
  type: 'object',
  required: ['apiVersion', 'kind', 'request'],
  properties: {
    apiVersion: { enum: [ENVELOPE.apiVersion] },
    kind: { enum: [ENVELOPE.kind] },
    request: {
      type: 'object',
      required: ['uid', 'kind', 'operation'],
      properties: {
        uid: { ...text(128), minLength: 1 },
        kind: {
          type: 'object',
          required: ['version', 'kind'],
          properties: { group: text(253), version: text(63), kind: text(63) },
        },
        operation: { enum: ['CREATE', 'UPDATE', 'DELETE', 'CONNECT'] },
        namespace: text(253),
        name: { type: 'string' },
        subResource: text(63),
        userInfo: {
          type: 'object',
          properties: { username: { type: 'string' }, groups: { type: 'array', items: { type: 'string' } } },
        },
        object: objectOrNull,
        oldObject: objectOrNull,
        dryRun: { type: 'boolean' },
      },
    },
  },
});

export function parseReview(review: unknown): ReviewRequest {
  if (isReview(review)) return review.request;

  const [error] = isReview.errors ?? [];
  const field = error?.instancePath ? error.instancePath.slice(1).replaceAll('/', '.') : 'it';
  const allowed = error?.params.allowedValues as string[] | undefined;
  const problem = allowed ? `must be ${allowed.join(' or ')}` : error?.message;
  throw notAReview(`${field} ${problem ?? 'is invalid'}`);
}

/** The write that a review asks about, or undefined where there is none that dnsguard judges. */
export function requestOf(review: ReviewRequest): Request | undefined {
  const { operation, userInfo } = review;
  if (operation === 'CONNECT' || review.subResource) return undefined;
  const field = operation === 'DELETE' ? 'oldObject' : 'object';
  const object = review[field];
  if (!object) throw notAReview(`a ${operation} needs request.${field}`);

  const { group, version } = review.kind;
  object.kind ??= review.kind.kind;
  object.apiVersion ??= group ? `${group}/${version}` : version;
  const resource = resourcesOfKind(object).find(({ checkOnly }) => !checkOnly);
  if (!resource) return undefined;

  const metadata = (object.metadata ??= {});
  if (resource.namespaced && isMapping(metadata)) {
    if (review.namespace) metadata.namespace = review.namespace;
    // It goes into the paths of API calls, and into Leases.
    if (typeof metadata.namespace !== 'string' || !isDnsLabel(metadata.namespace)) {
      throw notAReview('request.namespace must be the name of a namespace');
    }
  }
  const user = { username: userInfo?.username ?? '', groups: userInfo?.groups ?? [] };
  return { operation, object, oldObject: review.oldObject ?? undefined, user };
}

function notAReview(problem: string): BadRequest {
  return new BadRequest(400, `the body is not an AdmissionReview: ${problem}`);
}
