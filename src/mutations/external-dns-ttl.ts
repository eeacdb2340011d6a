import { annotationsOf } from '../meta/object.js';
import { services } from '../resources/core/service.js';
import { EXTERNAL_DNS_PREFIXES } from '../resources/external-dns/requests.js';
import { defaultAnnotation, defineMutation } from './mutation.js';

export const externalDnsTtl = defineMutation({
  id: 'external-dns-ttl',
  docs: {
    summary: "Gives a new LoadBalancer Service with an external-dns hostname and no TTL the policy's.",
    why:
      "A load balancer's addresses change, and clients keep the old ones for as long as the provider's default TTL. " +
      'It acts only if the policy sets `externalDns.ttl`, since a provider may refuse a record whose TTL is too short ' +
      '(Gandi takes none under 300). The TTL goes under the annotation prefix that the hostname uses.',
  },
  subjects: [services],
  operations: ['CREATE'],
  inputs: { required: [] },
  edits({ record, object }, { policy }) {
    const { ttl } = policy.externalDns;
    if (ttl === undefined || record.type !== 'LoadBalancer') return [];
    const annotations = annotationsOf(object);
    if (EXTERNAL_DNS_PREFIXES.some((prefix) => `${prefix}ttl` in annotations)) return [];
    return EXTERNAL_DNS_PREFIXES.filter((prefix) => annotations[`${prefix}hostname`]).map((prefix) =>
      defaultAnnotation(`${prefix}ttl`, String(ttl)),
    );
  },
});
