import { request as send } from 'node:https';
import { json } from 'node:stream/consumers';

/** The AdmissionReview that the API server would send for a CREATE of the object, with `request` laid over it. */
export function reviewOf(object, request = {}) {
  const [version, group = ''] = object.apiVersion.split('/').reverse();
  return {
    apiVersion: 'admission.k8s.io/v1',
    kind: 'AdmissionReview',
    request: {
      uid: '4f1c2a9e-7b1d-4c58-9a53-0d6e8f2b7c41',
      kind: { group, version, kind: object.kind },
      operation: request.oldObject ? 'UPDATE' : 'CREATE',
      namespace: object.metadata.namespace,
      name: object.metadata.name,
      userInfo: { username: 'developer', groups: ['developers', 'system:authenticated'] },
      object,
      ...request,
    },
  };
}

/** Posts a review over HTTPS, and resolves to its `response`. `options` are those of https.request, such as `ca`. */
export async function postReview(url, review, options) {
  const answer = await new Promise((resolve, reject) => {
    const headers = { 'content-type': 'application/json' };
    send(url, { method: 'POST', headers, ...options }, resolve)
      .on('error', reject)
      .end(JSON.stringify(review));
  });
  return (await json(answer)).response;
}

export const patchOf = ({ patch }) => (patch ? JSON.parse(Buffer.from(patch, 'base64').toString()) : []);
