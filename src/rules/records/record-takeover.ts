import { isOlder, refOf } from '../../meta/object.js';
import { type Context, describeParty } from '../../model/context.js';
import { publicationsBy, publicationsOf, type Publisher } from '../../model/public-names/public-records.js';
import { isRecordGranted } from '../../policy/grants.js';
import { services } from '../../resources/core/service.js';
import { dnsEndpoints } from '../../resources/external-dns/dns-endpoint.js';
import { defineRule, type Violation, WRITES_AND_AUDIT } from '../rule.js';

type Inputs = typeof services | typeof dnsEndpoints;

export const recordTakeover = defineRule({
  id: 'record-takeover',
  ruleset: 1,
  docs: {
    summary: 'Another namespace already publishes this public name.',
    why:
      "To external-dns a name has no owner. It merges two namespaces' A records, and a newcomer's A record displaces a " +
      "CNAME, so either takes some or all of the other's traffic. It is a warning, because migrations and " +
      'split-horizon zones do this on purpose. An audit reports the younger object.',
    fix: 'Choose another name, set a `set-identifier` on both objects, or list the name under `recordGrants`.',
  },
  subjects: [services, dnsEndpoints],
  operations: WRITES_AND_AUDIT,
  inputs: { required: [services, dnsEndpoints] },
  check: ({ record, operation }, context) => takeovers(record, operation === 'AUDIT', context),
});

function takeovers(publisher: Publisher, audit: boolean, { cache, policy, now }: Context<Inputs>): Violation[] {
  return [...publicationsBy(publisher)].flatMap(([name, own]): Violation | [] => {
    const identified = own.every(({ set }) => set.identifier !== '');
    const rival = publicationsOf(name, cache).find(
      (other) =>
        other.publisher.namespace !== publisher.namespace &&
        !(identified && other.set.identifier !== '') &&
        (!audit || isOlder(other.publisher, publisher)),
    );
    if (!rival || !own[0] || isRecordGranted(policy, name, publisher.namespace, now)) return [];
    return {
      key: name,
      severity: 'warning',
      field: own[0].field,
      message: `${name} is already published by ${describeParty(rival.publisher, publisher, policy)}; its traffic would be split or taken over.`,
      fix: 'Choose another name, set a set-identifier on both, or ask for a record grant in the policy.',
      other: refOf(rival.publisher),
    };
  });
}
