import { isDnsLabel } from '../dns/names.js';
import { resources, resourcesOfKind } from '../engine/catalog.js';
import type { Request } from '../engine/request.js';
import {
  compiled,
  type Fault,
  flag,
  isMapping,
  keys,
  list,
  nullable,
  oneOf,
  optional,
  type Parsed,
  read,
  type Schema,
  text,
} from '../meta/schema.js';
import type { User } from '../policy/matching.js';
import type { Resource } from '../resources/resource.js';
import { messageOf } from '../text/error.js';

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
const short = (maxLength: number): Schema<string> => ({ ...text, maxLength });
const anyMapping: Schema<Record<string, unknown>> = { type: 'object' };

const requestSchema = keys({
  uid: { ...short(128), minLength: 1 },
  kind: keys({ group: optional(short(253)), version: short(63), kind: short(63) }),
  resource: optional(keys({ group: optional(short(253)), resource: short(63) })),
  operation: oneOf(['CREATE', 'UPDATE', 'DELETE', 'CONNECT']),
  namespace: optional(short(253)),
  name: optional(text),
  subResource: optional(short(63)),
  userInfo: optional(
    keys({ username: optional(text), groups: optional(list(text)), uid: optional(text), extra: optional(anyMapping) }),
  ),
  object: nullable(anyMapping),
  oldObject: nullable(anyMapping),
  dryRun: optional(flag),
});
const schema = compiled(
  keys({ apiVersion: oneOf([ENVELOPE.apiVersion]), kind: oneOf([ENVELOPE.kind]), request: requestSchema }),
);

/** The parts of an AdmissionReview's request that dnsguard reads. */
export type ReviewRequest = Parsed<typeof requestSchema>;

/** A write to a workload's `scale` counts as one to the workload. */
function readReview(json: string): ReviewRequest {
  const { request } = read(parseJson(json), schema, (fault) => notAReview(problemOf(fault)));
  const scaled = scaledBy(request);
  return scaled
    ? { ...request, kind: { group: scaled.group, version: scaled.versions[0], kind: scaled.kind } }
    : request;
}

function scaledBy({ subResource, resource }: Head): Resource | undefined {
  if (subResource !== 'scale') return undefined;
  return resources.find(
    ({ scale, group, plural }) => scale && group === resource?.group && plural === resource.resource,
  );
}

/** Who writes what. It is enough to route, queue and answer a review. */
export type Head = Omit<ReviewRequest, 'object' | 'oldObject'>;

const decoder = new TextDecoder();

export function parseReview(body: Uint8Array): ReviewRequest {
  return readReview(decoder.decode(body));
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw notAReview(`it is not JSON: ${messageOf(error)}`);
  }
}

export function headOf(body: Uint8Array): Head {
  return Object.assign(parseReview(body), { object: undefined, oldObject: undefined });
}

/** The API server writes the objects last, so its reviews show their head in their first bytes. Others may not. */
export function peekHead(start: Buffer): Head | undefined {
  const end = start.indexOf(',"object":');
  try {
    const head = end > 0 ? readReview(`${start.toString('utf8', 0, end)}}}`) : undefined;
    return head?.userInfo && head;
  } catch {
    return undefined;
  }
}

function problemOf({ path, keyword, params }: Fault): string {
  const field = path.join('.') || 'it';
  if (keyword === 'required') return `'${field}' is missing`;
  if (keyword === 'enum') return `${field} must be ${params.allowedValues.join(' or ')}`;
  return keyword === 'type' ? `${field} must be ${params.type}` : `${field} has the wrong length`;
}

/** The write that a review asks about, or undefined where there is none that dnsguard judges. */
export function requestOf(review: ReviewRequest): Request | undefined {
  const { operation } = review;
  const isScale = scaledBy(review) !== undefined;
  if (operation === 'CONNECT' || (review.subResource && !isScale)) return undefined;
  const field = operation === 'DELETE' ? 'oldObject' : 'object';
  const object = review[field];
  if (!object) throw notAReview(`a ${operation} needs request.${field}`);

  if (isScale) object.kind = object.apiVersion = undefined;
  object.kind ??= review.kind.kind;
  object.apiVersion ??= apiVersionIn(review);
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
  return { operation, object, oldObject: review.oldObject, isScale, user: userIn(review) };
}

export function apiVersionIn({ kind: { group, version } }: Head): string {
  return group ? `${group}/${version}` : version;
}

export function userIn({ userInfo }: Head): User {
  return { ...userInfo, username: userInfo?.username ?? '', groups: userInfo?.groups ?? [] };
}

function notAReview(problem: string): BadRequest {
  return new BadRequest(400, `the body is not an AdmissionReview: ${problem}`);
}
