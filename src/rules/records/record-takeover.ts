import { type Context, describeParty } from '../../model/context.js';
import { publicationsBy, publicationsOf, type Publisher } from '../../model/public-names/public-records.js';
import { isOlder, refOf } from '../../meta/object.js';
import { isRecordGranted } from '../../policy/grants.js';
import { excusingInherited } from '../inherited.js';
import { type Problem, type Rule, WRITES_AND_AUDIT } from '../rule.js';

export const recordTakeover: Rule<'Service' | 'DNSEndpoint'> = {
  id: 'record-takeover',
  summary: 'Another namespace already publishes this public name.',
  why:
    "To external-dns a name has no owner. It merges two namespaces' A records, and a newcomer's A record displaces a " +
    "CNAME, so either takes some or all of the other's traffic. It is a warning, because migrations and " +
    'split-horizon zones do this on purpose. An audit reports the younger object.',
  fix: 'Choose another name, set a `set-identifier` on both objects, or list the name under `recordGrants`.',
  matches: { Service: WRITES_AND_AUDIT, DNSEndpoint: WRITES_AND_AUDIT },
  needs: ({ record }) => (record.recordSets.length > 0 ? ['Service', 'DNSEndpoint'] : []),
  check: (change, context) =>
    excusingInherited<Publisher>(change, (publisher) => takeovers(publisher, change.operation === 'AUDIT', context)),
};

function takeovers(publisher: Publisher, audit: boolean, { view, policy, now }: Context): Problem[] {
  return [...publicationsBy(publisher)].flatMap(([name, own]): Problem | [] => {
    const identified = own.every(({ set }) => set.identifier !== '');
    const rival = publicationsOf(name, view).find(
      (other) =>
        other.publisher.namespace !== publisher.namespace &&
        !(identified && other.set.identifier !== '') &&
        (!audit || isOlder(other.publisher, publisher)),
    );
    if (!rival || !own[0] || isRecordGranted(policy, name, publisher.namespace, now)) return [];
    return {
      severity: 'warning',
      field: own[0].field,
      harm: `${name} is already published by ${describeParty(rival.publisher, publisher, policy)}; its traffic would be split or taken over.`,
      fix: 'Choose another name, set a set-identifier on both, or ask for a record grant in the policy.',
      other: refOf(rival.publisher),
    };
  });
}
