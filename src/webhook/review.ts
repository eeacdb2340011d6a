import * as S from 'sury';
import { isDnsLabel } from '../dns/names.js';
import { resourcesOfKind } from '../engine/catalog.js';
import type { Request } from '../engine/request.js';
import { isMapping } from '../meta/schema.js';
import type { User } from '../policy/matching.js';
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
const text = (maxLength: number) => S.maxLength(S.string, maxLength);
const object = S.nullish(S.record(S.unknown));

const requestSchema = S.schema({
  uid: S.minLength(text(128), 1),
  kind: { group: S.optional(text(253)), version: text(63), kind: text(63) },
  operation: S.union(['CREATE', 'UPDATE', 'DELETE', 'CONNECT']),
  namespace: S.optional(text(253)),
  name: S.optional(S.string),
  subResource: S.optional(text(63)),
  userInfo: S.optional({
    username: S.optional(S.string),
    groups: S.optional(S.array(S.string)),
    uid: S.optional(S.string),
    extra: S.optional(S.record(S.unknown)),
  }),
  object,
  oldObject: object,
  dryRun: S.optional(S.boolean),
});

/** The parts of an AdmissionReview's request that dnsguard reads. */
export type ReviewRequest = S.Output<typeof requestSchema>;

const readReview = S.parseAsResult(S.schema({ ...ENVELOPE, request: requestSchema }));

/** Who writes what. It is enough to route, queue and answer a review. */
export type Head = Omit<ReviewRequest, 'object' | 'oldObject'>;

const decoder = new TextDecoder();

export function parseReview(body: Uint8Array): ReviewRequest {
  const { value, error } = readReview(parseJson(decoder.decode(body)));
  if (value) return value.request;
  throw notAReview(problemOf(error));
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw notAReview(`it is not JSON: ${messageOf(error)}`);
  }
}

export function headOf(body: Uint8Array): Head {
  const review = parseReview(body);
  review.object = review.oldObject = undefined;
  return review;
}

/** The API server writes the objects last, so its reviews show their head in their first bytes. Others may not. */
export function peekHead(start: Buffer): Head | undefined {
  const end = start.indexOf(',"object":');
  try {
    const head = end > 0 ? readReview(JSON.parse(`${start.toString('utf8', 0, end)}}}`)).value?.request : undefined;
    return head?.userInfo && head;
  } catch {
    return undefined;
  }
}

/** Sury's own message would quote the value, however long. */
function problemOf(error: S.Error): string {
  const field = S.pathToText(error.path) || 'it';
  if (error.code !== 'invalid_input' || error.input === undefined) return `'${field}' is missing`;
  const expected = S.toInputExpression(error.expected).replace(/ \| (undefined|null)|"/g, '');
  if (expected.startsWith('{')) return `${field} must be object`;
  if (!expected.includes('length')) return `${field} must be ${expected.replaceAll('|', 'or')}`;
  return typeof error.input === 'string' ? `${field} has the wrong length` : `${field} must be string`;
}

/** The write that a review asks about, or undefined where there is none that dnsguard judges. */
export function requestOf(review: ReviewRequest): Request | undefined {
  const { operation } = review;
  if (operation === 'CONNECT' || review.subResource) return undefined;
  const field = operation === 'DELETE' ? 'oldObject' : 'object';
  const object = review[field];
  if (!object) throw notAReview(`a ${operation} needs request.${field}`);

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
  return { operation, object, oldObject: review.oldObject ?? undefined, user: userIn(review) };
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
